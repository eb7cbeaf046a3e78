// What a job's copy costs in time and space. `--project DIR` adds an installed pnpm project that has `claudor.proof` set.
// COPIES=tracked,builds runs only those parts.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { diskUsage } from "../src/store/disk.ts";
import { BINARY, type Sandbox, sandbox } from "../tests/support/sandbox.ts";
import { TOOLCHAIN_PATH } from "../tests/support/toolchains.ts";
import { checkpoint, dropAfter, instantAgent, quiet, timeClaudor, writeFiles } from "./fixtures.ts";
import { type Bench, type Sample, timed, timeProcess } from "./measure.ts";

/** Time for the proof's run on the base, which a real agent's work always leaves. */
const AGENT_WORKS_MS = 2000;

export default async function copies(bench: Bench) {
  const parts = { dependencies, tracked, included, builds, project };
  const chosen = process.env.COPIES?.split(",") ?? Object.keys(parts);
  for (const name of chosen) await parts[name](bench);
}

const shell = (repo: Sandbox, script: string) => timeProcess(repo, ["sh", "-ec", script]).ms;

/** Times `delegate` until its agent is running. Once the job has ended, `then` runs with its id as `$id`. */
async function starts(repo: Sandbox, then: string): Promise<Sample> {
  const start = await checkpoint(repo, `start-${crypto.randomUUID()}`);
  return async () => {
    instantAgent(repo, `${start.announce}; echo more >> README.md`);
    shell(repo, "sync");
    const began = performance.now();
    const { stdout: id } = timeClaudor(repo, "delegate", "work");
    await start.announced();
    const ms = performance.now() - began;
    timeClaudor(repo, "wait", id);
    await quiet(repo);
    shell(repo, `id=${id}; ${then}`);
    await quiet(repo);
    return ms;
  };
}

/** Times from the agent's end, after `edit`, until the proof has run `command`. */
async function proofAfter(
  repo: Sandbox,
  edit: string,
  command: string,
  worksMs = AGENT_WORKS_MS,
): Promise<Sample> {
  const [end, proved] = await Promise.all(["end", "proved"].map((name) => checkpoint(repo, name)));
  const proof = `${command} && if [ -e edited ]; then ${proved.announce}; sleep 60; fi`;
  return async () => {
    instantAgent(repo, `${edit}; touch edited; ${end.hold}`);
    const { stdout: id } = timeClaudor(repo, "delegate", "work", "--proof", proof);
    const release = await end.held();
    await Bun.sleep(worksMs);
    shell(repo, "sync");
    return dropAfter(repo, id, await timed(() => Promise.all([release(), proved.announced()])));
  };
}

async function dependencies({ row, fact }: Bench) {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\n", "README.md": "# Project\n" } });
  writeFiles(repo.root, 20_000, { prefix: "node_modules" });
  const against = {
    name: "cp -R",
    sample() {
      shell(repo, "rm -rf ../copy; sync");
      return shell(repo, "cp -R node_modules ../copy");
    },
  };
  const options = { against, runs: 5 };
  const forget = `claudor discard $id; claudor prune --all; rm -rf "${repo.state}/cache/relocation"`;
  await row("20,000 dependency files: first job starts", await starts(repo, forget), {
    ...options,
    target: 1.5,
  });
  const later = { ...options, target: 0.33 };
  await row("  after a copy was freed", await starts(repo, "claudor discard $id"), later);
  await row("  after an unapplied job", await starts(repo, ""), later);
  await row("  agent's end until the proof starts", await proofAfter(repo, "true", "true"), later);
  await sixJobs(repo, fact, "true");
}

async function sixJobs(repo: Sandbox, fact: Bench["fact"], proof: string) {
  shell(repo, `rm -rf "${repo.state}"`);
  instantAgent(repo, "echo more >> README.md");
  for (let job = 0; job < 6; job++) timeClaudor(repo, "delegate", "work", "--wait", "--proof", proof);
  await quiet(repo);
  const one = diskUsage(repo.root) - diskUsage(join(repo.root, ".git"));
  fact("  disk for six unapplied jobs", diskUsage(repo.state) / one, "copies", { most: 2.5 });
}

async function tracked({ row }: Bench) {
  await using repo = await sandbox();
  await repo.git("config", "gc.auto", "0");
  writeFiles(repo.root, 50_000);
  await repo.commit();
  await repo.git("gc", "-q");
  repo.write("notes.txt", "new\n");
  const sample = () => {
    shell(repo, "rm -rf ../tree; git worktree prune; sync");
    return shell(repo, "git worktree add -q --detach ../tree");
  };
  await row("50,000 tracked files: after a copy was freed", await starts(repo, "claudor discard $id"), {
    against: { name: "git worktree add", sample },
    target: 0.3,
    runs: 5,
  });
}

async function included({ row }: Bench) {
  const make = async (folders: number) => {
    const repo = await sandbox({
      files: { ".gitignore": "out/\n", ".worktreeinclude": "*.env\n", "README.md": "" },
    });
    for (let at = 0; at < folders; at++)
      for (const name of ["index.ts", "out/a.env", "out/b.env", "out/c.js"])
        repo.write(`p${at}/${name}`, "1\n");
    await repo.commit();
    return repo;
  };
  await using few = await make(500);
  await using many = await make(2000);
  const forget = "claudor discard $id; claudor prune --all";
  await row("2,000 ignored folders with included files", await starts(many, forget), {
    against: { name: "a quarter of both", sample: await starts(few, forget) },
    target: 4,
    runs: 3,
  });
}

const numbers = (count: number) => Array.from({ length: count }, (_, at) => at);
const sources = (count: number, file: (at: number) => [string, string]) =>
  Object.fromEntries(numbers(count).map(file));
const body = (write: (at: number) => string) => numbers(400).map(write).join("\n");

const CMAKE = {
  files: {
    "CMakeLists.txt": `cmake_minimum_required(VERSION 3.13)\nproject(p C)\nfile(GLOB all *.c)\nadd_library(p \${all})\n`,
    ...sources(20, (n) => [
      `f${n}.c`,
      body((at) => `int f${n}_${at}(int x) { int y = 0; while (x--) y += x * ${at} % 7; return y; }`),
    ]),
  },
  edit: "echo 'int added(void) { return 1; }' >> f0.c",
  worksMs: 6000,
  build: "cmake --build build",
};

const BUILDS = {
  "CMake with Make": { ...CMAKE, first: "cmake -B build -DCMAKE_BUILD_TYPE=Release" },
  "CMake with Ninja": { ...CMAKE, first: "cmake -B build -DCMAKE_BUILD_TYPE=Release -GNinja" },
  Cargo: {
    files: {
      "Cargo.toml": '[workspace]\nmembers = ["c*"]\n',
      ...sources(8, (n) => [`c${n}/Cargo.toml`, `[package]\nname = "c${n}"\nversion = "0.1.0"\n`]),
      ...sources(8, (n) => [
        `c${n}/src/lib.rs`,
        body((at) => `pub fn f${at}(x: u32) -> u32 { (0..x).map(|y| y * ${at} % 7).sum() }`),
      ]),
    },
    first: "true",
    edit: "echo 'pub fn added() {}' >> c0/src/lib.rs",
    build: "cargo build --offline",
    // And for the proving copy to fill rustc's cache, as it does once a day.
    worksMs: 6000,
  },
  "tsc -b": {
    files: {
      "tsconfig.json": JSON.stringify({ files: [], references: numbers(8).map((n) => ({ path: `p${n}` })) }),
      ...sources(8, (n) => [
        `p${n}/tsconfig.json`,
        '{ "compilerOptions": { "composite": true, "outDir": "build" } }',
      ]),
      ...sources(160, (n) => [
        `p${n % 8}/f${n}.ts`,
        body((at) => `export const f${at} = (x: number[]) => x.map((y) => ({ y, z: y * ${at} }));`),
      ]),
    },
    first: "true",
    edit: "echo 'export const added = 1;' >> p0/f0.ts",
    build: `${join(import.meta.dir, "../node_modules/.bin/tsc")} -b`,
  },
};

async function builds({ row }: Bench) {
  for (const [name, { files, first, edit, build, worksMs }] of Object.entries(BUILDS)) {
    await using repo = await sandbox({ files: { ".gitignore": "build\ntarget\nCargo.lock\n", ...files } });
    repo.env.PATH = `${repo.binDir}:${TOOLCHAIN_PATH}`;
    shell(repo, `${first}; ${build}`);
    const sample = () => {
      const ms = shell(repo, `${edit}; ${build}`);
      shell(repo, `git checkout -q .; ${build}`);
      return ms;
    };
    await row(`agent's end until a proof has built: ${name}`, await proofAfter(repo, edit, build, worksMs), {
      against: { name: "the checkout's build", sample },
      target: 1.3,
      runs: 3,
    });
  }
}

async function project({ row, fact, peers }: Bench) {
  const root = peers.project;
  if (!root) return;
  await using box = await sandbox({ git: false });
  const repo = { ...box, root, sh: (script: string) => box.sh(script, { cwd: root }) };
  repo.env.PATH = `${repo.binDir}:${TOOLCHAIN_PATH}`;
  const output = (...argv: string[]) => timeProcess(repo, argv).stdout;
  const proof = output("git", "config", "claudor.proof");
  // The file that is changed most often is one that the proof reads.
  const changes = output("git", "log", "--format=", "--name-only", "--", "*src/*.[jt]s").split(/\n+/);
  const [[source]] = Map.groupBy(changes, (path) => path)
    .values()
    .toArray()
    .sort((a, b) => b.length - a.length);

  const proved = async () => {
    instantAgent(repo, `echo "// ${crypto.randomUUID()}" >> ${source}`);
    const { ms, stdout } = timeProcess(repo, [BINARY, "delegate", "work", "--wait", "--json"]);
    const { id, proof } = JSON.parse(stdout);
    if (!proof?.passed) throw new Error(`The proof did not pass: ${stdout}`);
    return dropAfter(repo, id, ms);
  };
  await row("real project: delegate until a proved result", proved, {
    against: { name: "its proof alone", sample: () => shell(repo, proof) },
    runs: 3,
  });

  const store = dirname(
    readFileSync(join(root, "node_modules/.modules.yaml"), "utf8").match(/storeDir"?: "?([^"\n]+)/)[1],
  );
  const tree = join(box.top, "tree");
  // Offline, pnpm cannot check the lock file against the registry.
  const flags = `--offline --frozen-lockfile --trust-lockfile --store-dir "${store}"`;
  const install = () => {
    shell(repo, "sync");
    try {
      return shell(repo, `git worktree add -q --detach ${tree}; cd ${tree}; HUSKY=0 pnpm install ${flags}`);
    } finally {
      shell(repo, `rm -rf ${tree}; git worktree prune`);
    }
  };
  // The rows below need not wait for the real proof.
  repo.env.CLAUDOR_PROOF = "true";
  const options = { against: { name: "worktree and pnpm install", sample: install }, target: 0.125, runs: 3 };
  await row("  agent starts, after a copy was freed", await starts(repo, "claudor discard $id"), options);
  await row("  agent starts, after an unapplied job", await starts(repo, ""), options);
  await sixJobs(repo, fact, "true");
}
