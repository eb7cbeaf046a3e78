// The user's commit hooks, run in a proving copy that holds the commit's files and the checkout's environment.
// In the checkout they would judge uncommitted work too, and some stash or rewrite it.
import {
  accessSync,
  appendFileSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, relative, resolve } from "node:path";
import { ClaudorError, EXIT } from "../../errors.ts";
import { gitAsUser } from "../../git/as-user.ts";
import { decode, encode, latin1 } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import type { Setting } from "../../git/overrides.ts";
import { findRepo, type Repo } from "../../git/repo.ts";
import { prepareSurroundings } from "../../jobs/surroundings/surroundings.ts";
import { ensureProject } from "../../store/projects.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { takeProvingCopy } from "../../verify/proof/queue.ts";
import { provingCopyOf, takeOver } from "../../verify/proof/ready-copy.ts";
import { changedEntries, type TreeEntryChange } from "../../workspace/changes.ts";
import { editTree, setIndexEntries } from "../../workspace/edit-tree.ts";
import { formatSettings } from "../../workspace/git-dir/config.ts";
import { type Draft, filesOf, takeObjects } from "./commit-tree.ts";

const MESSAGE_HOOKS = ["prepare-commit-msg", "commit-msg"];
const COMMIT_HOOKS = ["pre-commit", ...MESSAGE_HOOKS, "post-commit", "reference-transaction"];

/** What describes one git directory, or signs in. Hooks get every other setting, as some keep their rules there. */
const NOT_FOR_HOOKS =
  /^(core\.(bare|worktree|repositoryformatversion|sparse\w+|fsmonitor|untrackedcache|splitindex|hookspath)$|(extensions|include|includeif|index|remote|branch|submodule|url|http|credential)\.)/;

export interface Hooks {
  /** Those that a commit runs. */
  names: string[];
  folder: string;
  settings: Setting[];
}

export async function findHooks(repo: Repo): Promise<Hooks> {
  const [path, settings] = await Promise.all([
    gitAsUser(repo.cwd, ["rev-parse", "--git-path", "hooks"]),
    settingsAt(repo.cwd),
  ]);
  const folder = resolve(repo.cwd, path);
  const configured = settings.filter(([key]) => /^hook\..*\.event$/.test(key)).map(([, event]) => event);
  const names = COMMIT_HOOKS.filter((name) => configured.includes(name) || isRunnable(join(folder, name)));
  return { names, folder, settings };
}

function isRunnable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

async function settingsAt(cwd: string): Promise<Setting[]> {
  const listing = latin1(encode(await gitAsUser(cwd, ["config", "--list", "-z"])));
  return Array.from(listing.matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g), ([, key = "", value = "true"]) => [
    key,
    value,
  ]);
}

/** `branch` is the one that the commit is for, which hooks often ask about. */
export interface HookRequest {
  repo: Repo;
  hooks: Hooks;
  draft: Draft;
  branch: string | null;
}

/** The tree that the hook leaves staged. */
export async function runPreCommit(request: HookRequest): Promise<string> {
  const { repo, hooks, draft } = request;
  if (!hooks.names.includes("pre-commit")) return draft.tree;
  return inCopy(request, async (cwd, runHook, presentTree) => {
    await runHook("pre-commit");
    const staged = (await git({ cwd }, ["write-tree"])).trim();
    const entries = await changedEntries(await findRepo(cwd), draft.tree, staged);
    if (entries.length > 0)
      refuseUnstaged(
        entries,
        await changedEntries(repo, draft.parentTree, draft.tree),
        await changedEntries(repo, await filesOf(repo, draft.tree), await presentTree()),
      );
    await takeObjects(repo, { cwd }, entries);
    return editTree(repo, draft.tree, entries);
  });
}

/** With `git commit`, what a hook only unstages stays in the files. Here it would be in neither them nor the commit. */
function refuseUnstaged(
  restaged: TreeEntryChange[],
  change: TreeEntryChange[],
  rewritten: TreeEntryChange[],
): void {
  const edited = new Set(rewritten.map(({ path }) => path));
  const unwritten = restaged.filter(
    ({ path, object, oldObject }) => object !== oldObject && !edited.has(path),
  );
  if (unwritten.length === 0) return;
  const own = new Set(change.map(({ path }) => path));
  const ignored = unwritten.filter(({ path }) => !own.has(path));
  const files = (ignored.length > 0 ? ignored : unwritten).map(({ path }) => decode(path));
  const names = listSome(files.map(showPath), 20);
  const [what, way] =
    ignored.length > 0
      ? [`stages ${names}, which the change does not hold`, "Commit the rule that ignores it"]
      : [`keeps ${names} out of the commit`, "Commit the other files with --only"];
  throw new ClaudorError("hook_refused", `Your pre-commit hook ${what}. Nothing was changed.`, {
    fix: `${way}, or apply the change and commit it yourself.`,
    exit: EXIT.no,
    extra: { files },
  });
}

/** The message as the hooks leave it. */
export async function runMessageHooks(request: HookRequest, message: string): Promise<string> {
  if (!MESSAGE_HOOKS.some((name) => request.hooks.names.includes(name))) return message;
  return inCopy(request, async (cwd, runHook) => {
    const file = ".git/COMMIT_EDITMSG";
    writeFileSync(join(cwd, file), message);
    await runHook("prepare-commit-msg", file, "message");
    await runHook("commit-msg", file);
    return readFileSync(join(cwd, file), "utf8");
  });
}

/**
 * The hooks stay the user's, and not the job's. But many find the project from their own path, so links to them stand
 * as deep in the copy as they do in the checkout. Returns the folder that git is to look in.
 */
function linkHooks(repo: Repo, { folder }: Hooks, copy: string): string {
  const link = (from: string, to: string, [next, ...rest]: string[]): string => {
    mkdirSync(to, { recursive: true });
    for (const name of existsSync(from) ? readdirSync(from) : [])
      if (name !== next && name !== ".gitignore") symlinkSync(join(from, name), join(to, name));
    return next ? link(join(from, next), join(to, next), rest) : to;
  };
  const usual = link(join(repo.commonDir, "hooks"), join(copy, ".git/hooks"), []);
  if (folder === join(repo.commonDir, "hooks")) return usual;
  const [top = "", ...below] = relative(repo.cwd, folder).split("/");
  if (["", "..", ".git"].includes(top)) return folder;
  const twin = link(join(repo.cwd, top), join(copy, ".claudor-hooks"), below);
  writeFileSync(join(copy, ".claudor-hooks/.gitignore"), "*\n");
  return twin;
}

type RunHook = (name: string, ...args: string[]) => Promise<unknown>;

async function inCopy<T>(
  { repo, hooks, draft, branch }: HookRequest,
  work: (cwd: string, runHook: RunHook, presentTree: () => Promise<string>) => Promise<T>,
): Promise<T> {
  const { signal } = new AbortController();
  const project = ensureProject(repo.cwd);
  using lease = await takeProvingCopy(project, {
    rank: "proof",
    copies: 1,
    signal,
    onWait() {},
  });
  const mark = `hooks-${crypto.randomUUID()}`;
  using _user = await takeOver(lease.folder, mark);
  const { path: cwd, bringTo, presentTree } = provingCopyOf(project, repo, lease.folder);
  await bringTo({ tree: await filesOf(repo, draft.tree), head: draft.parent, branch }, signal);
  await setIndexEntries({ cwd }, await changedEntries(repo, draft.parentTree, draft.tree));
  await git({ cwd }, ["update-index", "-q", "--refresh"], { accept: [1] });

  const known = new Set((await settingsAt(cwd)).map(String));
  const lacking = hooks.settings.filter((each) => !NOT_FOR_HOOKS.test(each[0]) && !known.has(String(each)));
  const settings = formatSettings([
    ...lacking,
    ["core.hookspath", latin1(encode(linkHooks(repo, hooks, cwd)))],
  ]);
  appendFileSync(join(cwd, ".git/config"), settings, "latin1");

  const { variables } = await prepareSurroundings(repo.cwd, cwd);
  const asGitSets = { GIT_INDEX_FILE: join(cwd, ".git/index"), GIT_EDITOR: ":" };
  const env = { ...variables, ...asGitSets, CLAUDOR_JOB: mark, CLAUDOR_HOOK_FOR: repo.cwd };
  const runHook: RunHook = (name, ...args) =>
    gitAsUser(cwd, ["hook", "run", "--ignore-missing", name, "--", ...args], {
      env,
      refusal: (said) =>
        new ClaudorError(
          "hook_refused",
          `Your ${name} hook refused the commit. Nothing was changed.\n${said}`,
          {
            fix: MESSAGE_HOOKS.includes(name)
              ? "Give a subject that it accepts, with --message."
              : "Resume the job with what the hook said, or apply the change and commit it yourself.",
            exit: EXIT.no,
          },
        ),
    });
  return await work(cwd, runHook, presentTree);
}
