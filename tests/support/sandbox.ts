import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { installStandIn, type StandInTurn, type Step } from "./stand-in.ts";

export const BINARY = join(import.meta.dir, "../../dist/claudor");

export interface RunOptions {
  /** Relative to the checkout. */
  cwd?: string;
  env?: Record<string, string | undefined>;
  stdin?: string | Uint8Array;
}

export interface SandboxOptions {
  /** The stand-in Cursor's script. */
  cursor?: StandInTurn[];
  /** Committed at the start. Null leaves the repository without a commit. */
  files?: Record<string, string> | null;
  /** False for a plain folder. */
  git?: boolean;
  /** The checkout's folder name. */
  name?: string;
  /** Where to make it all, in place of the temporary folder. */
  parent?: string;
  env?: Record<string, string>;
}

export type Sandbox = Awaited<ReturnType<typeof sandbox>>;

/** Waits for a condition, never for a duration. */
export async function eventually<T>(
  look: () => T | Promise<T>,
  what = String(look),
): Promise<NonNullable<T>> {
  const giveUp = Date.now() + 45_000;
  for (;;) {
    const found = await look();
    if (found) return found;
    if (Date.now() > giveUp) throw new Error(`Never happened: ${what}`);
    await Bun.sleep(20);
  }
}

export function isAlive(pid: number): boolean {
  const state = Bun.spawnSync(["ps", "-o", "state=", "-p", String(pid)])
    .stdout.toString()
    .trim();
  return state !== "" && !state.startsWith("Z");
}

/** A throwaway home and git repository, with the compiled claudor and a scripted Cursor on PATH. */
export async function sandbox({
  cursor: script = [],
  files = { "README.md": "# Project\n" },
  ...options
}: SandboxOptions = {}) {
  const top = realpathSync(mkdtempSync(join(options.parent ?? tmpdir(), "claudor-test-")));
  const [home, binDir, temp, root] = ["home", "bin", "tmp", options.name ?? "project"].map((name) =>
    join(top, name),
  );
  for (const folder of [home, binDir, temp, root]) mkdirSync(folder);
  const state = join(home, ".local/state/claudor");
  const cursor = installStandIn({ binDir, home });
  cursor.script(script);
  symlinkSync(BINARY, join(binDir, "claudor"));
  writeFileSync(
    join(home, ".gitconfig"),
    "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
  );
  const env: Record<string, string> = {
    HOME: home,
    PATH: `${binDir}:${dirname(Bun.which("git"))}:/usr/bin:/bin`,
    TMPDIR: temp,
    GIT_CONFIG_NOSYSTEM: "1",
    CLAUDOR_NOTIFY_DESKTOP: "0",
    ...options.env,
  };

  const spawn = (argv: string[], { cwd = ".", env: more, stdin }: RunOptions = {}) =>
    Bun.spawn(argv, {
      cwd: resolve(root, cwd),
      env: { ...env, ...more },
      stdin: stdin === undefined ? "ignore" : new Blob([stdin]),
      stdout: "pipe",
      stderr: "pipe",
    });
  const exec = async (argv: string[], runOptions?: RunOptions) => {
    const child = spawn(argv, runOptions);
    const [stdout, stderr, code] = await Promise.all([
      child.stdout.text(),
      child.stderr.text(),
      child.exited,
    ]);
    return { stdout, stderr, code };
  };
  const succeed = async (argv: string[], runOptions?: RunOptions) => {
    const { stdout, stderr, code } = await exec(argv, runOptions);
    if (code !== 0) throw new Error(`${argv.join(" ")} exited with ${code}: ${stderr}${stdout}`);
    return stdout.trimEnd();
  };
  const split = (args: (string | RunOptions)[]): [string[], RunOptions | undefined] => [
    args.filter((arg) => typeof arg === "string"),
    args.find((arg) => typeof arg !== "string"),
  ];
  const gates = [];

  const repo = {
    top,
    home,
    binDir,
    root,
    state,
    env,
    cursor,
    exec,
    path: (path: string) => resolve(root, path),
    /** claudor with these arguments; an object among them is RunOptions. */
    run(...args: (string | RunOptions)[]) {
      const [words, runOptions] = split(args);
      return exec([BINARY, ...words], runOptions);
    },
    start(...args: (string | RunOptions)[]) {
      const [words, runOptions] = split(args);
      return spawn([BINARY, ...words], runOptions);
    },
    /** The `--json` value, whatever the exit code. */
    async json(...args: (string | RunOptions)[]) {
      const { stdout, stderr } = await repo.run("--json", ...args);
      if (stdout === "") throw new Error(`claudor ${args.join(" ")} printed no JSON: ${stderr}`);
      return JSON.parse(stdout);
    },
    /** Delegates and waits. */
    job: (...args: (string | RunOptions)[]) => repo.json("delegate", "--wait", ...args),
    /** A job in which Cursor runs this shell script, to its end. */
    jobRunning(script: string, ...args: (string | RunOptions)[]) {
      cursor.script([{ steps: [{ shell: `set -e; ${script}` }] }]);
      return repo.job("do it", ...args);
    },
    /** A job whose agent has taken `steps` and now waits, until `open`. */
    async pausedJob(steps: Step[] = [], ...args: (string | RunOptions)[]) {
      const gate = repo.gate();
      cursor.script([{ steps: [...steps, ...gate.steps] }]);
      const { id } = await repo.json("delegate", "do it", ...args);
      await gate.reached();
      return { id, open: gate.open, agent: cursor.calls().at(-1).pid };
    },
    git(...args: (string | RunOptions)[]) {
      const [words, runOptions] = split(args);
      return succeed(["git", ...words], runOptions);
    },
    sh: (script: string, runOptions?: RunOptions) => succeed(["/bin/sh", "-ec", script], runOptions),
    write(path: string, content: string | Uint8Array) {
      mkdirSync(dirname(repo.path(path)), { recursive: true });
      writeFileSync(repo.path(path), content);
    },
    read: (path: string) => readFileSync(repo.path(path), "utf8"),
    has: (path: string) => existsSync(repo.path(path)),
    async commit(message = "work") {
      await repo.git("add", "-A");
      await repo.git("commit", "-qm", message, "--allow-empty");
    },
    /** Every file below a folder, except git's own, with its content and run bit. */
    listing: (folder = root) => listFiles(folder),
    /** A point in the stand-in's script: spread `steps` into it, await `reached`, then `open` it. */
    gate() {
      const [arrived, opened] = ["arrived", "opened"].map((name) =>
        join(top, `gate-${gates.length}-${name}`),
      );
      const gate = {
        steps: [{ touch: arrived }, { waitFor: opened }],
        /** The same, as a shell command. */
        command: `touch ${arrived}; until [ -e ${opened} ]; do sleep 0.02; done`,
        reached: () => eventually(() => existsSync(arrived), "the gate was reached"),
        isReached: () => existsSync(arrived),
        open: () => writeFileSync(opened, ""),
      };
      gates.push(gate);
      return gate;
    },
    async [Symbol.asyncDispose]() {
      const jobs = existsSync(state) ? await repo.json("status", "--all", "--limit", "0", { cwd: top }) : [];
      if (Array.isArray(jobs)) await Promise.all(jobs.map(({ id }) => repo.run("cancel", id, { cwd: top })));
      // A supervisor may still be tidying up.
      await eventually(() => {
        try {
          rmSync(top, { recursive: true, force: true });
          return !existsSync(top);
        } catch {
          return false;
        }
      });
    },
  };

  for (const [path, content] of Object.entries(files ?? {})) repo.write(path, content);
  if (options.git !== false) await repo.git("init", "-q");
  if (options.git !== false && files) await repo.commit("start");
  return repo;
}

function listFiles(folder: string, prefix = ""): Record<string, string> {
  const found = {};
  for (const name of readdirSync(folder).filter((name) => name !== ".git")) {
    const path = join(folder, name);
    const stats = lstatSync(path);
    if (stats.isDirectory()) Object.assign(found, listFiles(path, `${prefix}${name}/`));
    else if (stats.isSymbolicLink()) found[prefix + name] = `→ ${readlinkSync(path)}`;
    else found[prefix + name] = (stats.mode & 0o100 ? "* " : "") + readFileSync(path, "latin1");
  }
  return found;
}
