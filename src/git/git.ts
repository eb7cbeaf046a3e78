import { statfsSync } from "node:fs";
import { ClaudorError } from "../errors.ts";
import { childEnv } from "../process/child-env.ts";
import { oneLine } from "../text/printable.ts";
import { type Bytes, decode, encode, fromLatin1, latin1, splitNul, toBuffer } from "./bytes.ts";
import { asParameters, MISLEADING_VARIABLE, NAMED_BY_USER, overrides, type Setting } from "./overrides.ts";
import { storeAccess } from "./snapshot-store.ts";

/** Where git runs. With `gitDir`, `cwd` is the work tree and its own `.git` is never read. */
export interface GitPlace {
  cwd: string;
  gitDir?: string;
  /** A private index, in place of the repository's. */
  index?: string;
  /** For files that nobody has vouched for: their attributes start no filter, which could be a script among them. */
  inert?: boolean;
}

export interface GitOptions<Input = string> {
  input?: Input;
  /** Exit codes other than 0 that are answers rather than failures. */
  accept?: number[];
  /** A file to receive the output. */
  outputFile?: string;
  env?: Record<string, string>;
  settings?: Setting[];
  /** Reads and writes the user's objects alone. */
  withoutStore?: boolean;
}

/** The first git whose `merge-tree` writes a tree, which `apply` needs. */
export const OLDEST_GIT = "2.38.0";

/** Commands that can run the user's hooks or filters. */
const RUNS_PROGRAMS =
  /^(init|update-index|update-ref|read-tree|write-tree|checkout-index|status|add|diff|diff-files)$/;
const READS_NO_OBJECT = /^(config|remote|check-ignore)$/;

/** The directory that a repository's checkouts share, by each checkout's top and by its own git directory. */
const commonDirs = new Map<string, string>();

/** Each checkout's own git directory, by its top. */
const ownDirs = new Map<string, string>();

/** From now on, every git in this checkout, or with its git directory, writes its objects to the snapshot store. */
export function writeToStore({
  cwd,
  ownDir,
  commonDir,
}: Record<"cwd" | "ownDir" | "commonDir", string>): void {
  for (const place of [cwd, ownDir]) commonDirs.set(place, commonDir);
  ownDirs.set(cwd, ownDir);
}

export interface ScopedSetting {
  scope: string;
  key: string;
  value: string;
}

const settingsRead = new Map<string, { at: number; settings: Promise<ScopedSetting[]> }>();
const settingsKey = ({ cwd, gitDir }: GitPlace): string => gitDir ?? ownDirs.get(cwd) ?? cwd;

/** Those under `claudor.`, always read afresh. The same git finds the named settings, which a command often needs next. */
export async function ownSettings(place: GitPlace): Promise<ScopedSetting[]> {
  return (await readUsersSettings(place)).filter(isOwn);
}

/** The user's hooks, filters, merge drivers and LFS storage. One read serves a burst of commands. */
export async function namedSettings(place: GitPlace): Promise<Setting[]> {
  const earlier = settingsRead.get(settingsKey(place));
  const all = await (earlier && performance.now() - earlier.at < 1000
    ? earlier.settings
    : readUsersSettings(place));
  return all.filter((setting) => !isOwn(setting)).map(({ key, value }) => [key, value]);
}

const isOwn = ({ key }: ScopedSetting): boolean => key.startsWith("claudor.");

function readUsersSettings({ cwd, gitDir }: GitPlace): Promise<ScopedSetting[]> {
  const args = ["config", "-z", "--show-scope", "--get-regexp", `^claudor\\.|${NAMED_BY_USER}`];
  const settings = git({ cwd, gitDir }, args, { accept: [1] }).then((listing) => {
    const fields = splitNul(listing);
    return Array.from({ length: fields.length / 2 }, (_, at) => {
      const [key, value] = settingIn(fields[2 * at + 1] ?? "");
      return { scope: fields[2 * at] ?? "", key, value };
    });
  });
  settingsRead.set(settingsKey({ cwd, gitDir }), { at: performance.now(), settings });
  return settings;
}

/** The settings whose keys match `pattern`, from the file that the `source` flags name, as Latin-1. */
export async function readSettings(place: GitPlace, source: string[], pattern: string): Promise<Setting[]> {
  const listing = await gitBytes(place, ["config", ...source, "-z", "--get-regexp", pattern], {
    accept: [1],
  });
  return splitNul(latin1(listing)).map(settingIn);
}

/** Git reads a key without a value as true. */
function settingIn(entry: string): Setting {
  const [key = "", ...lines] = entry.split("\n");
  return [key, lines.length > 0 ? lines.join("\n") : "true"];
}

/** The settings that turn off each program which the user's config lets a file's attributes name. */
export async function filtersOff({ cwd, gitDir }: GitPlace): Promise<Setting[]> {
  const pattern = "^(filter\\..*\\.(clean|smudge|process|required)|diff\\..*\\.textconv)$";
  const settings = await readSettings({ cwd, gitDir }, [], pattern);
  return settings.map(([key]) => [decode(fromLatin1(key)), key.startsWith("diff.") ? "cat" : ""]);
}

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
  const command = args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith("-")) ?? "";
  const isStoreless = options.withoutStore || READS_NO_OBJECT.test(command);
  const commonDir = isStoreless ? undefined : commonDirs.get(place.gitDir ?? place.cwd);
  const named =
    RUNS_PROGRAMS.test(command) && !(isStoreless && command === "status") ? await namedSettings(place) : [];
  const off = place.inert ? await filtersOff(place) : [];
  const settings = [...overrides(place.cwd, named), ...off, ...(options.settings ?? [])];
  const store = commonDir ? storeAccess(commonDir, new Map(named).get("lfs.storage")) : undefined;
  const child = spawnGit(place, args, {
    ...options,
    settings: [...settings, ...(store?.settings ?? [])],
    env: { ...store?.variables, ...options.env },
  });
  const [output, complaint, code] = await Promise.all([
    options.outputFile ? new ArrayBuffer(0) : new Response(child.stdout as ReadableStream).arrayBuffer(),
    child.stderr.text(),
    child.exited,
  ]);
  if (code !== 0 && !options.accept?.includes(code)) {
    // Git does not always say why it could not write, and a parallel checkout removes the file that did not fit.
    const full =
      /No space left|unable to write file '/.test(complaint) ||
      (complaint.includes("unable to write") &&
        [place.cwd, store?.variables.GIT_OBJECT_DIRECTORY].some(
          (folder) => folder && statfsSync(folder).bavail === 0,
        ));
    throw new ClaudorError(
      full ? "disk_full" : "git",
      `git ${command} failed: ${oneLine(complaint, 500) || (child.signalCode ?? `exit code ${code}`)}`,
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
  { input, outputFile, env, settings = [] }: GitOptions<Bytes>,
) {
  const executable = Bun.which("git");
  if (!executable)
    throw new ClaudorError("git_missing", "git is not on PATH.", {
      fix: `Install git ${OLDEST_GIT} or later.`,
    });
  const inherited = Object.entries(childEnv()).filter(([name]) => !MISLEADING_VARIABLE.test(name));
  return Bun.spawn([executable, ...args], {
    cwd,
    env: {
      ...Object.fromEntries(inherited),
      GIT_CONFIG_PARAMETERS: asParameters(settings),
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
