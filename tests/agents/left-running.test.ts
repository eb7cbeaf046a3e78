// What a script detaches, which no agent's CLI follows.
import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { namesOnlyServices } from "../../src/process/leftovers.ts";
import { shellQuote } from "../../src/text/shell-quote.ts";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { sandbox } from "../support/sandbox.ts";
import { type Reply, scriptedModel } from "../support/scripted-model.ts";

setDefaultTimeout(90_000);

const BUN = shellQuote(process.execPath);
const LISTEN = 'Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });';
const detach = (command: string, until: string) =>
  `${command} >/dev/null 2>&1 &\nuntil test -s ${until}; do sleep 0.05; done\n`;
const files = {
  "slow.sh": "echo half > out.txt; sleep 600; echo whole > out.txt\n",
  "generate.sh": detach("nohup sh slow.sh", "out.txt"),
  "bare.sh": detach(
    `${BUN} -e 'require("child_process").spawn("sh", ["brief.sh"], { detached: true, stdio: "ignore", env: { PATH: "/usr/bin:/bin" } }).unref()'`,
    "out.txt",
  ),
  // Nothing may stop it, so it ends with its folder.
  "brief.sh": "echo half > out.txt; while test -e brief.sh; do sleep 0.2; done\n",
  "app.js": `${LISTEN} await Bun.write("out.txt", "up");`,
  "app.sh": `${BUN} app.js`,
  "both.sh": `${BUN} app.js & sh slow.sh`,
  "begun.sh": "until test -s out.txt; do sleep 0.05; done",
  "up.sh": detach(`nohup ${BUN} app.js`, "out.txt"),
};
const HELD = { state: "done", applied: false, stopped: expect.stringContaining("may be half made") };

test.each([
  ["npm run dev", true],
  ["cd web && PORT=1 npm run dev 2>&1 | tee dev.log", true],
  ['/bin/bash -lc "python3 -m http.server & wait"', true],
  ["python3 -m http.server & sleep 1; python3 gen.py", false],
  ['concurrently "npm run dev" "npm run gen"', false],
  ["npm run dev:seed", false],
  ["Start dev server and generate snapshots", false],
])("with no process to look at, %j is only a service: %p", (line, expected) => {
  expect(namesOnlyServices(line)).toBe(expected);
});

describe("a script of the agent", () => {
  test("detaches a generator: it is named, and holds --apply even with a proof, until a person applies it", async () => {
    await using repo = await sandbox({ files });
    const job = await repo.jobRunning("sh generate.sh", "--apply", "--proof", "test -s out.txt");
    expect(job).toMatchObject({ ...HELD, proof: { passed: true } });
    expect(job.warnings).toContainEqual(expect.stringMatching(/cut short: sh slow\.sh$/));
    await repo.run("apply", job.id);
    expect(repo.read("out.txt")).toBe("half\n");
  });

  test("detaches a generator, and a resume tells the agent so before it lands", async () => {
    await using repo = await sandbox({ files });
    const { id } = await repo.jobRunning("sh generate.sh", "--apply");
    repo.cursor.script([
      {
        when: "had not ended when your turn did: sh slow.sh.",
        steps: [{ write: "out.txt", content: "whole" }],
      },
    ]);
    expect(await repo.json("resume", id, "--wait")).toMatchObject({ applied: true, warnings: [] });
    expect(repo.read("out.txt")).toBe("whole");
  });

  test("detaches a generator: the hold outlasts turns that only talk or look", async () => {
    await using repo = await sandbox({ files });
    const { id } = await repo.jobRunning("sh generate.sh", "--apply");
    for (const steps of [[], [{ shell: "git status" }]]) {
      repo.cursor.script([{ steps }]);
      expect(await repo.json("resume", id, "what did you do?", "--wait")).toMatchObject({
        ...HELD,
        warnings: [expect.stringMatching(/earlier turn.*sh slow\.sh$/)],
      });
    }
    repo.cursor.script([{ steps: [{ write: "out.txt", content: "whole" }] }]);
    expect(await repo.json("resume", id, "finish", "--wait")).toMatchObject({ applied: true, warnings: [] });
  });

  test("detaches a generator with an environment of its own: it holds, and is not signalled", async () => {
    await using repo = await sandbox({ files });
    expect(await repo.jobRunning("sh bare.sh", "--apply")).toMatchObject({
      ...HELD,
      warnings: [expect.stringMatching(/still running.*may be yours: sh brief\.sh$/)],
    });
  });

  test.each([
    ["a server", "sh up.sh", "app.js"],
    ["a watcher", detach("sh -c 'echo > out.txt; exec sh tool --watch'", "out.txt"), "tool --watch"],
  ])("detaches %s: it is named, and the change lands", async (_, script, name) => {
    await using repo = await sandbox({ files: { ...files, tool: "sleep 600; :" } });
    expect(await repo.jobRunning(script, "--apply")).toMatchObject({
      applied: true,
      warnings: [expect.stringMatching(`^Stopped what the agent left.*${name}$`)],
    });
  });

  test.each([
    ["a launcher with a server's name", `${BUN} run dev`, false],
    ["a server that starts a generator", `${BUN} parent.js`, false],
    ["a program that starts a server", `${BUN} client.js`, false],
    ["a server beside a bare environment", `sh -c '${BUN} app.js & env -i sh brief.sh; :'`, false],
    [
      "a server beside a busy shell",
      `sh -c '${BUN} app.js & while :; do echo >> out.txt; /bin/true; done'`,
      false,
    ],
    ["a launcher whose server is piped to a log", `${BUN} run start`, true],
  ])("detaches %s: only a service in every part lands", async (_, command, applied) => {
    const scripts = { dev: "sh both.sh", start: `${BUN} app.js | tee /dev/null` };
    await using repo = await sandbox({
      files: {
        ...files,
        "package.json": JSON.stringify({ scripts }),
        "parent.js": `${LISTEN} Bun.spawn(["sh", "slow.sh"]);`,
        "client.js": 'await Bun.spawn([process.execPath, "app.js"]).exited;',
        "go.sh": detach(command, "out.txt"),
      },
    });
    expect(await repo.jobRunning("sh go.sh", "--apply")).toMatchObject(applied ? { applied } : HELD);
  });

  test("detaches a server that is in the middle of writing the change, which is held", async () => {
    const app = `${LISTEN} const fs = require("fs"); fs.writeSync(fs.openSync("out.txt", "w"), "half");`;
    await using repo = await sandbox({ files: { ...files, "app.js": app } });
    expect(await repo.jobRunning("sh up.sh", "--apply")).toMatchObject(HELD);
  });
});

test("setup and proof name what they did not wait for, but a proof's server is no news", async () => {
  await using repo = await sandbox({ files: { ...files, ".gitignore": "out.txt\n" } });
  const proof = "rm -f out.txt; sh up.sh; rm out.txt; sh generate.sh; test -e a";
  const job = await repo.jobRunning("touch a", "--setup", "sh up.sh", "--proof", proof);
  expect(job.warnings).toEqual([
    expect.stringMatching(/^Setup did not wait .*stopped: \S+ app\.js$/),
    "The proof did not wait for what it started, which was stopped: sh slow.sh",
  ]);
});

for (const agent of ["claude", "codex", "grok"] as const) {
  describe.skipIf(skipRealAgent(agent))(`the real ${agent}`, () => {
    async function jobRunning(steps: (string | Reply)[], ...flags: string[]) {
      using model = scriptedModel(steps.map((step) => (typeof step === "string" ? { shell: step } : step)));
      await using repo = await sandbox({
        files: { ...files, "fail.sh": "echo > a.txt; exit 7" },
        env: { CLAUDOR_BACKGROUND_WAIT: "3s", SHELL: "/bin/bash" },
      });
      Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
      // A server and a hook that outlive the agent, as people's do.
      const stays = "nohup sh -c 'sleep 600; :' >/dev/null 2>&1 &";
      const hooks = { Stop: [{ hooks: [{ type: "command", command: stays }] }] };
      const mcp = { command: "sh", args: ["-c", stays] };
      if (agent === "claude") {
        repo.write("../home/.claude/settings.json", JSON.stringify({ hooks }));
        const state = JSON.parse(repo.read("../home/.claude/.claude.json") as string);
        repo.write("../home/.claude/.claude.json", JSON.stringify({ ...state, mcpServers: { mcp } }));
      }
      if (agent === "grok") {
        const server = `[mcp_servers.mcp]\ncommand = "sh"\nargs = ${JSON.stringify(mcp.args)}\n`;
        repo.write("../home/.grok/config.toml", repo.read("../home/.grok/config.toml") + server);
      }
      const job = await repo.job("x", "--agent", agent, "--apply", ...flags);
      const warnings = job.warnings.filter((note: string) => !note.includes("for root"));
      return { ...job, warnings, told: model.requests.at(-1)?.text };
    }

    test.each([[[]], [["--allow-all"]]])("holds what a script's generator began, with %j", async (flags) => {
      expect(await jobRunning(["bash generate.sh"], ...flags)).toMatchObject({
        ...HELD,
        warnings: [expect.stringMatching(/cut short: sh slow\.sh$/)],
      });
    });

    test("holds what a generator with an environment of its own began", async () => {
      expect(await jobRunning(["bash bare.sh"])).toMatchObject({
        ...HELD,
        warnings: [expect.stringMatching(/: sh brief\.sh$/)],
      });
    });

    test("lands the change of a turn that left a server", async () => {
      expect(await jobRunning(["bash up.sh"])).toMatchObject({
        applied: true,
        warnings: [expect.stringMatching(/^Stopped what the agent left.*app\.js$/)],
      });
    });

    const inBackground = (command: string, description = "d"): Reply =>
      ({
        claude: { tool: "Bash", input: { command, description, run_in_background: true } },
        codex: { tool: "exec_command", input: { cmd: command, yield_time_ms: 250 } },
        grok: { tool: "run_terminal_command", input: { command, description, background: true } },
      })[agent];
    const begun = "bash begun.sh";

    test.each(["bash app.sh --watch & bash slow.sh", "bash both.sh --watch"])(
      "holds `%s`, which is a server only in part",
      async (command) => {
        expect(await jobRunning([inBackground(command, "Start dev server"), begun])).toMatchObject(HELD);
      },
    );

    test("holds a command that its CLI stops, unless that listens on a port", async () => {
      expect(await jobRunning([inBackground("bash slow.sh"), begun])).toMatchObject(HELD);
      expect(await jobRunning([inBackground("bash app.sh"), begun])).toMatchObject({
        applied: true,
        warnings: [expect.stringMatching(/^Stopped what the agent left/)],
      });
    });

    test.if(agent === "codex")("knows a server that is killed as the answer comes", async () => {
      const serve = { tool: "exec_command", input: { cmd: "bash app.sh", yield_time_ms: 4000 } };
      expect(await jobRunning([serve])).toMatchObject({ applied: true });
    });

    test.if(agent !== "grok")("holds what a subshell began", async () => {
      const cmd = detach("(echo half > out.txt; sleep 600; echo whole > out.txt)", "out.txt");
      const shell = Bun.which("zsh") ?? "bash";
      const step = agent === "codex" ? { tool: "exec_command", input: { cmd, shell } } : cmd;
      expect(await jobRunning([step])).toMatchObject(HELD);
    });

    test("gets no note for its helpers and servers, and sees a command's own exit code", async () => {
      const job = await jobRunning(["git status", "bash fail.sh"]);
      expect(job).toMatchObject({ applied: true, warnings: [] });
      expect(job.told).toMatch(/(code|exit)\W{1,6}7\b/i);
    });
  });
}
