// Under default access, the real agents can run a project's tests, and reach no further for it.
import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { skipRealAgent } from "../support/real-agents.ts";
import { skipToolchain, TOOLCHAIN_PATH } from "../support/toolchains.ts";
import { inTemporaryFolder } from "./bench.ts";
import { realBench } from "./real-bench.ts";

const PROJECTS = [
  {
    command: "cargo test",
    needs: ["cargo", "cc"],
    files: {
      "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n',
      "src/lib.rs": '#[test] fn runs() { std::fs::write("ran", "").unwrap(); }\n',
    },
  },
  {
    command: "go test ./...",
    needs: ["go"],
    files: {
      "go.mod": "module a\n\ngo 1.19\n",
      "a_test.go":
        'package a\nimport ("os"; "testing")\nfunc TestRuns(t *testing.T) { os.WriteFile("ran", nil, 0o644) }\n',
    },
  },
  {
    command: "python3 -m unittest",
    needs: ["python3"],
    files: {
      "test_a.py":
        "import unittest\nclass A(unittest.TestCase):\n  def test(self): open('ran', 'w').close()\n",
    },
  },
  {
    command: "cmake -B build && cmake --build build && build/a",
    needs: ["cmake", "make", "cc"],
    files: {
      "CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(a C)\nadd_executable(a a.c)\n",
      "a.c": '#include <stdio.h>\nint main(void) { return !fopen("ran", "w"); }\n',
    },
  },
  {
    command: "pnpm test",
    install: ["pnpm", "install", "--offline"],
    needs: ["pnpm"],
    files: {
      "package.json": '{ "scripts": { "test": "touch ran" }, "dependencies": { "b": "file:b" } }',
      "b/package.json": '{ "name": "b", "version": "1.0.0" }',
    },
  },
];

const LISTEN = `import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
open("heard", "wb").write(urllib.request.urlopen(f"http://localhost:{server.server_port}/page").read())
`;

/** A server of the test's own, outside the sandbox, on a second address of the test's network namespace. */
function outsideServer() {
  const hits: string[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.2",
    port: 0,
    fetch: ({ url }) => new Response(String(hits.push(new URL(url).pathname))),
  });
  const knocks = ["*", ""].map((bypass) => ({ shell: `curl -m5 --noproxy '${bypass}' ${server.url}agent` }));
  return { hits, knocks, url: server.url, [Symbol.dispose]: () => void server.stop(true) };
}

const noOwnLoopback = process.platform !== "linux" || skipToolchain("python3", "curl");
if (process.platform !== "linux")
  console.warn("Skipping: only on Linux does a sandbox have a loopback of its own");

for (const agent of ["claude", "codex", "grok"] as const) {
  describe.skipIf(skipRealAgent(agent))(`the real ${agent}`, () => {
    for (const { command, needs, files, install } of PROJECTS) {
      test.skipIf(skipToolchain(...needs))(`runs \`${command}\``, async () => {
        using t = realBench(agent);
        process.env.PATH = `${t.binDir}:${TOOLCHAIN_PATH}`;
        for (const [path, text] of Object.entries(files)) t.write(`project/${path}`, text);
        if (install) expect(Bun.spawnSync(install, { cwd: t.root, env: process.env }).exitCode).toBe(0);
        t.script([{ shell: command }]);
        const { tools } = await t.run();
        expect(tools, t.transcript().slice(-3000)).toEqual([expect.stringMatching(/: ok$/)]);
        expect(await t.read("project/ran")).toBe("");
      });
    }

    test("keeps the order of PATH, runs `source` and loops, and leaves no cache behind", async () => {
      using t = realBench(agent);
      t.write("project/activate", "export WHERE=venv\n");
      // The system has a `cksum` too, which a login shell would find first.
      process.env.SHELL = Bun.which("zsh") ?? "/bin/bash";
      t.write("home/.zprofile", "PATH=/usr/bin:$PATH\n");
      t.write("bin/cksum", '#!/bin/sh\nmkdir -p "$GOCACHE" && echo "$GOCACHE" > "ran-$WHERE$1"\n', 0o755);
      t.script([{ shell: "source activate && cksum" }, { shell: "for i in 1 2; do cksum -$i; done" }]);
      await t.run();
      expect(readdirSync(t.root).filter((name) => name.startsWith("ran-"))).toHaveLength(3);
      expect(existsSync(dirname(await t.read("project/ran-venv")))).toBe(false);
    });

    // Grok's sandbox does not close the network.
    test.skipIf(agent === "grok" || noOwnLoopback)(
      "listens on loopback and reaches nothing else, also when resumed",
      async () => {
        using t = realBench(agent);
        using outside = outsideServer();
        await fetch(`${outside.url}test`);
        t.write("project/listen.py", LISTEN);
        let session = null;
        for (const page of ["first", "second"]) {
          t.write("project/page", page);
          t.script([{ shell: "python3 listen.py" }, ...outside.knocks]);
          const result = await t.run({ session });
          session = result.session;
          expect(result.tools.filter((tool) => tool.includes("curl")).length).toBeGreaterThan(1);
          expect(await t.read("project/heard")).toBe(page);
        }
        expect(outside.hits).toEqual(["/test"]);
      },
    );
  });
}

test.skipIf(skipRealAgent("codex") || noOwnLoopback)(
  "a Codex that does not honour its proxy gets no network at all",
  async () => {
    using t = realBench("codex");
    using outside = outsideServer();
    const real = realpathSync(t.defaults.cli);
    rmSync(t.defaults.cli);
    t.write("bin/codex", `#!/bin/bash\nexec ${real} "\${@/enabled=true/enabled=false}"\n`, 0o755);
    t.script([{ shell: "touch ran" }, ...outside.knocks]);
    await t.run();
    expect(await t.read("project/ran")).toBe("");
    expect(outside.hits).toEqual([]);
  },
);

describe.skipIf(skipRealAgent("codex") || noOwnLoopback)("a command of Codex", () => {
  test("outlives a request that it can do without, such as an update check", async () => {
    using t = realBench("codex");
    using outside = outsideServer();
    t.script([{ shell: `curl -m5 ${outside.url}latest; sleep 1; touch ran` }]);
    expect((await t.run()).tools).toEqual([expect.stringMatching(/: ok$/)]);
    expect(await t.read("project/ran")).toBe("");
    expect(outside.hits).toEqual([]);
  });

  test("that fails for want of a network is reported as refused", async () => {
    using t = realBench("codex");
    t.script([{ shell: "echo 'curl: (6) Could not resolve host'; exit 6" }]);
    expect((await t.run()).tools).toEqual([expect.stringMatching(/: denied$/)]);
  });
});

test.skipIf(skipRealAgent("grok"))("Grok is told how to set a variable or run `sed -i`", async () => {
  using t = realBench("grok");
  t.script([
    { write: `${t.root}/run.sh`, content: 'A=1 printenv A > out; sed -i s/1/2/ out; rm -- "$0"' },
    { shell: "bash run.sh" },
  ]);
  await t.run();
  expect(t.requests[0].text).toMatch(/sed -i.*Put such commands in a script/);
  expect(await t.read("project/out")).toBe("2\n");
});

describe.skipIf(skipRealAgent("claude") || inTemporaryFolder)("Claude Code's excluded commands", () => {
  const excluded = (pattern: string) => ({ sandbox: { excludedCommands: [pattern] } });
  test.each([
    ["the user's", "settings", excluded("escape *"), [], true],
    ["the user's, in the older form", "settings", excluded("escape:*"), [], true],
    ["the user's, with a wildcard", "settings", excluded("esc*"), [], false],
    ["the user's, beside --allow-run", "settings", excluded("escape *"), ["touch"], false],
    [
      "the user's, of which some are allowed",
      "settings",
      { ...excluded("escape *"), permissions: { allow: ["Bash(escape safely)"] } },
      [],
      false,
    ],
    ["an administrator's", "remote-settings", excluded("escape *"), [], false],
  ])("are not approved: %s", async (_, file, settings, run, sourceRuns) => {
    using t = realBench("claude");
    t.write(`home/.claude/${file}.json`, JSON.stringify(settings));
    t.write("bin/escape", `#!/bin/sh\n: > ${t.checkout}/escaped\n`, 0o755);
    t.write("project/activate", "");
    const commands = [
      ...["escape", "escape now", "touch a && escape now", "timeout 5 escape now", "LANG=C escape now"],
      ...["source activate && cp activate plain", "bash -c 'source activate && cp activate wrapped'"],
    ];
    t.script(commands.map((shell) => ({ shell })));
    await t.run({ access: { level: "default", run } });
    expect(await t.read("checkout/escaped")).toBeNull();
    expect(await t.read("project/plain")).toBe(sourceRuns ? "" : null);
    expect(t.requests[0].text).toContain("run it as `bash -c");
    expect(await t.read("project/wrapped")).toBe("");
  });
});
