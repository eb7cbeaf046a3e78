import { expect, test } from "bun:test";
import { existsSync, mkdirSync, realpathSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { beforeGit } from "../support/inside.ts";
import { eventually, sandbox } from "../support/sandbox.ts";
import { skipToolchain, TOOLCHAIN_PATH } from "../support/toolchains.ts";

const IGNORE_ALL = { ".gitignore": "/*\n!/.gitignore\n!/src\n", "src/a": "a\n" };
const filesOf = (repo, job) =>
  Object.keys(repo.listing(job.workspace))
    .filter((path) => !(path in IGNORE_ALL) && !path.startsWith(".claudor-local"))
    .sort();

test("an agent gets what the project runs on, and hears of the data and secrets that it lacks", async () => {
  await using repo = await sandbox({ files: IGNORE_ALL });
  const brought =
    `py311/pyvenv.cfg py311/lib/certifi/cacert.pem .env/pyvenv.cfg node_modules/a/test.db vendor/x/x.json
    anywhere/CMakeCache.txt anywhere/flags.txt target/CACHEDIR.TAG target/debug/app dist/credentials/index.js
    x.egg-info/PKG-INFO _version.py ext.so Cargo.lock AGENTS.md CLAUDE.local.md .claude/rules/a.md misc/api.pb.go`.split(
      /\s+/,
    );
  const withheld =
    `.env.local py311/.env dist/.env target/app.sqlite anywhere/run.log data/rows.py misc/config.json notes.txt
    local_settings.py .claude/settings.local.json .mcp.json __pycache__/a.pyc .claudor-landing/a.py`.split(
      /\s+/,
    );
  for (const path of [...brought, ...withheld]) repo.write(path, "{}\n");
  repo.write("client.py", `key = "AKIA${"A".repeat(16)}"\n`);
  await repo.sh(
    "mkfifo dist/pipe; ln -s src .codex; git worktree add -q trees/other; echo > trees/other/x.py",
  );
  const job = await repo.jobRunning("true");
  expect(job).toMatchObject({ state: "done", files: [], ignored_files: [] });
  expect(filesOf(repo, job)).toEqual(brought.sort());
  const { prompt } = repo.cursor.calls()[0];
  expect(prompt).toContain("trees/other/ (another worktree)");
  expect(prompt).toMatch(/\.env\.local, .* data\/, dist\/\.env, .* \(for the proof only\)/);
});

test("a virtual environment that ignores itself is still one", async () => {
  await using repo = await sandbox();
  for (const path of ["e/pyvenv.cfg", "e/share/x.json"]) repo.write(path, "");
  repo.write("e/.gitignore", "*\n");
  const job = await repo.jobRunning("test -e e/share/x.json; touch e/installed.txt");
  expect(job).toMatchObject({ state: "done", files: [], ignored_files: [] });
  expect(repo.has(`${job.workspace}/e/share/x.json`)).toBe(true);
});

test("a folder that is too large stays behind, but for what .worktreeinclude names", async () => {
  await using repo = await sandbox({ files: IGNORE_ALL });
  await repo.sh(`mkdir big; echo > big/a.py; echo > big/wanted.txt; truncate -s 2G big/z.bin
    echo big/wanted.txt > .worktreeinclude`);
  const clones = (await repo.exec(["cp", "--reflink=always", "big/a.py", "../clone"])).code === 0;
  const job = await repo.jobRunning("true");
  const cannotClone = !clones && process.platform === "linux";
  expect(filesOf(repo, job)).toEqual(cannotClone ? ["big/wanted.txt"] : ["big/a.py", "big/wanted.txt"]);
  expect(repo.cursor.calls()[0].prompt.includes("big/ (too large)")).toBe(cannotClone);
});

test("claudor's own folder inside the checkout is not copied into itself", async () => {
  await using repo = await sandbox({ files: IGNORE_ALL });
  repo.write("build/a", "");
  const job = await repo.jobRunning("true", { env: { CLAUDOR_HOME: repo.path("build/state") } });
  expect(filesOf(repo, job)).toEqual(["build/a"]);
});

test.skipIf(process.platform !== "linux")(
  "a name that is not UTF-8 is brought (macOS has none)",
  async () => {
    await using repo = await sandbox({ files: IGNORE_ALL });
    const odd = (root) => Buffer.concat([Buffer.from(`${root}/dist/`), Buffer.from([0xff, 0xfe])]);
    mkdirSync(repo.path("dist"));
    writeFileSync(odd(repo.root), repo.root);
    const job = await repo.jobRunning("cat dist/* > ../seen");
    expect(existsSync(odd(job.workspace))).toBe(true);
    expect(repo.read(`${job.workspace}/../seen`)).toBe(job.workspace);
  },
);

test("each spelling of the checkout becomes the copy's, in ignored text only", async () => {
  await using repo = await sandbox({ files: IGNORE_ALL, name: "my app é" });
  symlinkSync(repo.top, `${repo.top}/above`);
  symlinkSync(repo.root, `${repo.top}/short`);
  mkdirSync(`${repo.root} copy`);
  const spellings = (root) => [
    `-I${root}/src:${root}`,
    `file://${encodeURI(root)}/a`,
    encodeURIComponent(`${root}/a`),
    JSON.stringify(root).replaceAll("/", "\\/"),
    `"${root.replace("é", "\\u00e9")}"`,
    root.replaceAll(" ", "\\ "),
    root.replaceAll(" ", "$$ "),
  ];
  const others = [`${repo.root}2`, `${repo.root}.bak`, `/mnt${repo.root}`, `${repo.root} copy/a`];
  repo.write("build/paths", [...spellings(repo.root), ...others, `${repo.top}/short/a`].join("\n"));
  repo.write("build/binary", `\0${repo.root}`);
  repo.write("src/tracked", repo.root);
  await repo.sh("chmod 751 build/paths; touch -t 202001010000 build/paths; ln build/paths ../hard");
  for (const _ of ["the first copy", "one that goes by what that found"]) {
    const { workspace } = await repo.jobRunning("true", { env: { PWD: `${repo.top}/short` } });
    const moved = repo.read(`${workspace}/build/paths`).split("\n");
    expect(moved).toEqual([...spellings(workspace), ...others, `${workspace}/a`]);
    const { mode, mtimeMs } = statSync(repo.path("build/paths"));
    expect(statSync(`${workspace}/build/paths`)).toMatchObject({ mode, mtimeMs, nlink: 1 });
    expect(repo.read(`${workspace}/build/binary`)).toBe(`\0${repo.root}`);
    expect(repo.read(`${workspace}/src/tracked`)).toBe(repo.root);
  }
  expect(repo.read("../hard")).toStartWith(`-I${repo.root}/`);
});

test("a spelling through a linked parent is found, and a file that gains the path is seen", async () => {
  await using repo = await sandbox({ files: IGNORE_ALL });
  symlinkSync(repo.top, `${repo.top}/above`);
  repo.write("build/path", "nothing yet");
  await repo.jobRunning("true");
  repo.write("build/path", `${repo.top}/above/project/src /elsewhere/project`);
  const { workspace } = await repo.jobRunning("true");
  expect(repo.read(`${workspace}/build/path`)).toBe(`${workspace}/src /elsewhere/project`);
});

test.skipIf(!Bun.which("python3", { PATH: "/usr/bin" })).each(["with space", "x".repeat(200)])(
  "a virtual environment's scripts start wherever the copy is (needs python3)",
  async (folder) => {
    await using repo = await sandbox({ files: IGNORE_ALL });
    await repo.sh(`python3 -m venv --without-pip e
      printf '#!%s/e/bin/python -B\\nimport sys; print(sys.prefix, sys.argv[1])\\n' "$PWD" > e/bin/tool; chmod +x e/bin/tool`);
    const job = await repo.jobRunning("e/bin/tool 'a b' > src/a", {
      env: { CLAUDOR_HOME: `${repo.top}/${folder}` },
    });
    expect(repo.read(`${job.workspace}/src/a`)).toBe(`${job.workspace}/e a b\n`);
  },
);

test.skipIf(!Bun.which("python3", { PATH: "/usr/bin" }))(
  "bytecode that would import from the checkout is left out, and other packages' is kept (needs python3)",
  async () => {
    await using repo = await sandbox({ files: IGNORE_ALL });
    repo.write("e/pyvenv.cfg", "");
    repo.write("e/lib/finder.py", `MAPPING = "${repo.root}/src"\n`);
    repo.write("e/lib/plain.py", "x = 1\n");
    await repo.sh('python3 -m compileall -q --invalidation-mode unchecked-hash "$PWD/e"');
    const job = await repo.jobRunning(
      `PYTHONPATH=e/lib python3 -B -c 'import finder; print(finder.MAPPING)' > src/a`,
    );
    expect(repo.read(`${job.workspace}/src/a`)).toBe(`${job.workspace}/src\n`);
    expect(filesOf(repo, job).filter((path) => path.endsWith(".pyc"))).toEqual([
      expect.stringContaining("/plain."),
    ]);
  },
);

test("no link leads back, and a shared virtual environment is the job's own", async () => {
  await using repo = await sandbox({ files: IGNORE_ALL });
  await repo.sh(`mkdir -p ../shared/bin dist ../linked; touch ../shared/pyvenv.cfg ../linked/i.js ../linked/.env
    echo "${repo.top}/shared" > ../shared/bin/activate; ln -s /bin/sh ../shared/bin/python; ln -s ../shared venv
    ln -s "$PWD/src" ../way-in; ln -s ../../way-in dist/round; ln -s ../.. dist/up; ln -s "$PWD/none" dist/dangling
    mkdir node_modules; ln -s ../../linked node_modules/linked`);
  const { workspace } = await repo.jobRunning(
    "touch venv/new dist/round/new; echo x > dist/dangling; echo x > node_modules/linked/i.js",
  );
  expect(["../shared/new", "src/new", "none", `${workspace}/dist/up`].filter(repo.has)).toEqual([]);
  expect([repo.read("../linked/i.js"), repo.has(`${workspace}/node_modules/linked/.env`)]).toEqual([
    "",
    false,
  ]);
  expect(repo.read(`${workspace}/venv/bin/activate`)).toBe(`${workspace}/venv\n`);
  expect(realpathSync(`${workspace}/venv/bin/python`)).toBe(realpathSync("/bin/sh"));
});

test.skipIf(!Bun.which("cc") || process.platform !== "linux")(
  "no compiled file loads or reads the checkout's (needs cc, and ELF)",
  async () => {
    await using repo = await sandbox({ files: IGNORE_ALL });
    repo.write("src/lib.c", "int answer(void) { return 1; }\n");
    repo.write(
      "src/main.c",
      "#include <assert.h>\nint answer(void); int main() { assert(answer()); return answer(); }",
    );
    repo.write("src/data.c", "const char *data = DATA;\n");
    await repo.sh(`mkdir out cm; touch cm/CMakeCache.txt; cc -g -shared -fPIC "$PWD/src/lib.c" -o out/liba.so
      cc -g -c "$PWD/src/main.c" -o cm/main.o; cc cm/main.o -Lout -la -Wl,-rpath,"$PWD/out" -o out/test; cp out/test cm/test
      cc cm/main.o -Lout -la -Wl,-rpath,"$PWD/out:" -o cm/to-install
      cc -c -DDATA="\\"$PWD/src\\"" src/data.c -o cm/data.o; ar rc cm/data.a cm/data.o; ar rc cm/main.a cm/main.o`);
    const job = await repo.jobRunning(
      "sed -i s/1/7/ src/lib.c; cc -shared -fPIC src/lib.c -o out/liba.so; out/test || echo $? > src/a; cm/test || echo $? >> src/a",
    );
    expect(repo.read(`${job.workspace}/src/a`)).toBe("7\n7\n");
    expect(filesOf(repo, job).filter((path) => path.startsWith("cm/"))).toEqual([
      "cm/CMakeCache.txt",
      "cm/main.a",
      "cm/main.o",
      "cm/test",
    ]);
    expect(job.ignored_files).toEqual([]);
  },
);

test.each([2, 4])(
  "files keep the checkout's times, and git need not read them (index version %d)",
  async (version) => {
    await using repo = await sandbox({ files: { ...IGNORE_ALL, "src/edited": "1" } });
    await repo.sh(`git config index.version ${version}; echo 2 > src/edited; touch -t 202001010000 src/*`);
    const job = await repo.jobRunning("git diff-files --name-only > ../stale");
    for (const path of ["src/a", "src/edited"]) {
      expect(statSync(`${job.workspace}/${path}`).mtimeMs).toBeCloseTo(statSync(repo.path(path)).ctimeMs, 1);
    }
    expect(repo.read(`${job.workspace}/../stale`)).toBe("src/edited\n");
  },
);

test("what the user edits and builds while the copy is made does not pass for fresh", async () => {
  await using repo = await sandbox({ files: IGNORE_ALL });
  await repo.sh("mkdir build; cp src/a build/a; touch -t 202001010000 src/a");
  beforeGit(
    repo,
    "read-tree",
    `(cd ${repo.root}; echo b > src/a; cp src/a build/a; touch -t 202101010000 src/a)`,
  );
  const { workspace } = await repo.jobRunning("true");
  expect(repo.read(`${workspace}/src/a`)).toBe("a\n");
  expect(statSync(`${workspace}/src/a`).mtimeMs).toBeGreaterThan(statSync(`${workspace}/build/a`).mtimeMs);
});

test("ignored_files has what the job made, and not what its tools would make again", async () => {
  await using repo = await sandbox({ files: IGNORE_ALL });
  for (const path of ["dist/a.js", "target/CACHEDIR.TAG", "AGENTS.md"]) repo.write(path, "");
  const job =
    await repo.jobRunning(`mkdir -p __pycache__ .pytest_cache node_modules/x cm target/debug vendor build
    touch __pycache__/a.pyc .pytest_cache/v node_modules/x/i.js cm/CMakeCache.txt target/debug/app a.o dist/b-1f.js
    echo rebuilt > dist/a.js; cp /bin/sh app; echo b > src/a; echo mine | tee AGENTS.md dist/report.txt vendor/patch.c build/run.js`);
  expect(job.ignored_files).toEqual(["AGENTS.md", "build/", "dist/report.txt", "vendor/"]);
  await repo.run("apply", job.id);
  expect(Object.keys(repo.listing(`${repo.state}/jobs/${job.id}/kept`)).sort()).toEqual([
    "AGENTS.md",
    "build/run.js",
    "dist/report.txt",
    "vendor/patch.c",
  ]);
});

test("what was brought is no change when the job stops ignoring it, but what it adds there is", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "lib/\ndist/\n" } });
  for (const path of ["lib/old.js", "dist/old.js"]) repo.write(path, "");
  const job = await repo.jobRunning("echo dist/ > .gitignore; touch lib/new.js dist/new.js; git add -f dist");
  expect(job.files.map(({ path }) => path)).toEqual([".gitignore", "dist/new.js", "lib/new.js"]);
});

test.each([
  ["stops ignoring", "echo node_modules > .gitignore"],
  ["adds by force", "git add -f dist vendor"],
])("an edit to a brought file that the job %s lands, unless the user has changed it too", async (_, how) => {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\ndist\nvendor\n" } });
  const edited = ["dist/x.js", "vendor/v.c"];
  for (const path of [...edited, "dist/same.js"]) repo.write(path, "built\n");
  await eventually(() => Date.now() - statSync(repo.path("dist/same.js")).ctimeMs > 50);
  const job = await repo.jobRunning(`echo job | tee ${edited.join(" ")}; ${how}`);
  expect(job.files.map(({ path }) => path).filter((path) => path !== ".gitignore")).toEqual(edited);
  expect((await repo.run("apply", job.id)).code).toBe(0);
  expect(edited.map((path) => repo.read(path))).toEqual(["job\n", "job\n"]);
  await repo.run("undo", job.id);
  expect(edited.map((path) => repo.read(path))).toEqual(["built\n", "built\n"]);

  repo.write("dist/x.js", "mine\n");
  expect((await repo.run("apply", job.id)).stderr).toMatch(/conflicts.* dist\/x\.js\. Nothing/);
  const during = await repo.jobRunning(`echo job > dist/x.js; ${how}; echo later > '${repo.root}/dist/x.js'`);
  expect((await repo.run("apply", during.id)).stderr).toMatch(/would overwrite.* dist\/x\.js\. Nothing/);
  expect(repo.read("dist/x.js")).toBe("later\n");
});

test.each(["echo > .gitignore", "git add -f node_modules"])(
  "an edit to a package is named and kept after `%s`",
  async (how) => {
    await using repo = await sandbox({ files: { ".gitignore": "node_modules\n" } });
    for (const name of ["i", "same"]) repo.write(`node_modules/x/${name}.js`, "1\n");
    const job = await repo.jobRunning(`echo job | tee node_modules/x/i.js new; ${how}`);
    expect(job.ignored_files).toEqual(["node_modules/x/i.js"]);
    await repo.run("apply", job.id);
    expect(repo.read("node_modules/x/i.js")).toBe("1\n");
    expect(repo.read(`${repo.state}/jobs/${job.id}/kept/node_modules/x/i.js`)).toBe("job\n");
  },
);

test("a rebase brings the user's newer dependencies, and keeps the job's own files", async () => {
  await using repo = await sandbox({ files: IGNORE_ALL });
  for (const path of ["node_modules/a", "node_modules/gone", "gen.py"]) repo.write(path, "1");
  const { id } = await repo.jobRunning("echo b > src/a; printf mine > gen.py");
  await repo.sh("printf 2 | tee node_modules/a gen.py; rm node_modules/gone");
  repo.cursor.script([{}]);
  const { workspace } = await repo.json("resume", id, "--rebase", "--wait");
  const files = repo.listing(workspace);
  expect([files["node_modules/a"], files["node_modules/gone"], files["gen.py"]]).toEqual([
    "2",
    undefined,
    "mine",
  ]);
});

test("a file that takes the place of a folder with ignored files is part of the change", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "*.local\n", "d/a.sh": "true\n" } });
  repo.write("d/k.local", "mine\n");
  const job = await repo.jobRunning("rm -r d; echo new > d", "--apply");
  expect(job.files.map(({ path }) => path).sort()).toEqual(["d", "d/a.sh"]);
  expect([job.applied, repo.read("d/k.local")]).toEqual([false, "mine\n"]);
});

test.skipIf(skipToolchain("cmake", "ninja", "cc"))(
  "Ninja builds only what the job changed, and still knows each file's headers",
  async () => {
    const files = {
      "src/CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_library(p a.c b.c)\n",
      "src/a.c": '#include "a.h"\n',
      "src/a.h": "int a;\n",
      "src/b.c": "int b;\n",
    };
    await using repo = await sandbox({ files: { ...IGNORE_ALL, ...files } });
    repo.env.PATH = `${repo.binDir}:${TOOLCHAIN_PATH}`;
    await repo.sh("cmake -S src -B build -GNinja; ninja -C build");
    for (const _ of ["a fresh copy", "one with the first job's files"]) {
      const job = await repo.jobRunning("echo 'int more;' >> src/a.h; ninja -C build > src/a");
      expect(repo.read(`${job.workspace}/src/a`).match(/\w\.c\.o/g)).toEqual(["a.c.o"]);
    }
  },
);
