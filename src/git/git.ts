import { statfsSync } from "node:fs";
import { ClaudorError } from "../errors.ts";
import { childEnv } from "../process/child-env.ts";
import { oneLine } from "../text/printable.ts";
import { type Bytes, decode, encode, fromLatin1, toBuffer } from "./bytes.ts";

/** Where git runs. With `gitDir`, `cwd` is the work tree and its own `.git` is never read. */
export interface GitPlace {
  cwd: string;
  gitDir?: string;
  /** A private index, in place of the repository's. */
  index?: string;
}

export interface GitOptions<Input = string> {
  input?: Input;
  /** Exit codes other than 0 that are answers rather than failures. */
  accept?: number[];
  /** A file to receive the output. */
  outputFile?: string;
  env?: Record<string, string>;
}

// The user's hooks must not fire for our plumbing, and our indexes must stand alone.
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.splitIndex=false",
  "index.sparse=false",
  "core.safecrlf=false",
];
const FOREIGN_TREE_SETTINGS = ["core.fsmonitor=false", "core.untrackedCache=false", "core.ignoreStat=false"];

let mark: string | undefined;

/** Marks every later git of this process, with the filters that it runs, so that `stopProcesses` finds them. */
export function markGit(name: string): void {
  mark = name;
}

/** Runs git with text in and text out. */
export async function git(place: GitPlace, args: string[], options: GitOptions = {}): Promise<string> {
  return decode(await gitBytes(place, args, { ...options, input: encode(options.input ?? "") }));
}

/** Runs git with bytes in and bytes out, so that any file name survives the trip back into git or the file system. */
export async function gitBytes(
  place: GitPlace,
  args: string[],
  options: GitOptions<Bytes> = {},
): Promise<Bytes> {
  const child = spawnGit(place, args, options);
  const [output, complaint, code] = await Promise.all([
    options.outputFile ? new ArrayBuffer(0) : new Response(child.stdout as ReadableStream).arrayBuffer(),
    child.stderr.text(),
    child.exited,
  ]);
  if (code !== 0 && !options.accept?.includes(code)) {
    // Git does not always say why it could not write.
    const full =
      complaint.includes("No space left") ||
      (complaint.includes("unable to write") && statfsSync(place.cwd).bavail === 0);
    throw new ClaudorError(
      full ? "disk_full" : "git",
      `git ${args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith("-"))} failed: ${oneLine(complaint, 500) || (child.signalCode ?? `exit code ${code}`)}`,
      {
        fix: full ? "Free some space and try again." : "Fix what git reports, then try again.",
      },
    );
  }
  return fromLatin1(Buffer.from(output).toString("latin1"));
}

function spawnGit(
  { cwd, gitDir, index }: GitPlace,
  args: string[],
  { input, outputFile, env }: GitOptions<Bytes>,
) {
  const executable = Bun.which("git");
  if (!executable)
    throw new ClaudorError("git_missing", "git is not on PATH.", { fix: "Install git 2.38 or later." });
  const settings = gitDir ? [...SETTINGS, ...FOREIGN_TREE_SETTINGS] : SETTINGS;
  return Bun.spawn([executable, ...settings.flatMap((setting) => ["-c", setting]), ...args], {
    cwd,
    env: {
      ...childEnv(),
      GIT_OPTIONAL_LOCKS: "0",
      GIT_TERMINAL_PROMPT: "0",
      LC_ALL: "C",
      ...(mark && { CLAUDOR_JOB: mark }),
      ...(gitDir && { GIT_DIR: gitDir, GIT_WORK_TREE: cwd }),
      ...(index && { GIT_INDEX_FILE: index }),
      ...env,
    },
    stdin: input?.length ? toBuffer(input) : "ignore",
    stdout: outputFile ? Bun.file(outputFile) : "pipe",
    stderr: "pipe",
  });
}
