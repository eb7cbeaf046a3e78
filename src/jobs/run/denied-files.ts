// Few agents' rules bind their commands. So what any agent's settings deny is kept out of the copy for the turn.
import { join } from "node:path";
import { AGENTS, readsBy } from "../../agents/registry.ts";
import { sandboxPaths } from "../../agents/restrictions/claude-settings.ts";
import { deniedReads, ownReads } from "../../agents/restrictions/denied-reads.ts";
import { below, matchAny, partsOf } from "../../agents/restrictions/path-rules.ts";
import { toolFolders } from "../../agents/restrictions/tool-folders.ts";
import type { Whereabouts } from "../../agents/types.ts";
import { decode, splitNul } from "../../git/bytes.ts";
import { gitBytes } from "../../git/git.ts";
import { threadFile } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { type DeniedVersions, deniedVersions } from "../../workspace/git-dir/denied-versions.ts";
import { headFiles, maskHistory } from "../../workspace/git-dir/mask-history.ts";
import { listWithheld, withhold } from "../../workspace/withhold.ts";
import { overlookWithheld } from "../../workspace/workspace.ts";
import { projectConfigPaths, repoOf, workspaceOf } from "../change/job-workspace.ts";
import { agentOf, type Job, writes } from "../job.ts";
import type { JobContext } from "./context.ts";

export interface Denied {
  /** The patterns that are to be enforced. */
  patterns: string[];
  /** The files of the tree that those match. */
  files: string[];
  /** The patterns that commands are spared, each with its folder. */
  spared: Map<string, string>;
}

export function whereaboutsOf({ repo, workspace, spec }: Job): Whereabouts {
  const root = workspace ?? repo;
  return { root, protect: workspace && repo, cwd: join(root, spec.folder) };
}

/** What the user's settings deny reading, for a job with these files. */
export async function deniedIn(job: Job, tree: string | undefined, { spare = true } = {}): Promise<Denied> {
  const where = whereaboutsOf(job);
  const all = deniedReads(where);
  if (all.length === 0 || !tree) return { patterns: all, files: [], spared: new Map() };
  const listing = await gitBytes(await repoOf(job), ["ls-tree", "-r", "-z", "--name-only", tree]);
  const paths = splitNul(listing).map((path) => decode(path));
  const spared = toolFolders(spare ? all : [], where, paths);
  const patterns = all.filter((pattern) => !spared.has(pattern));
  const isDenied = matchAny(patterns);
  const files = paths.filter((path) => isDenied(`${job.repo}/${path}`));
  return { patterns, files, spared };
}

export interface Withheld {
  keptOut: string[];
  spared: string[];
  gitHeads: string[];
  /** What the agent must be told of it. */
  briefing: string;
}

/** Takes the denied files and the agent's project settings out of the copy, until the change is next captured. */
export async function withholdForTurn({ job, warn }: JobContext): Promise<Withheld> {
  const tree = job.tree ?? job.spec.snapshot?.tree;
  const { patterns, files, spared } = await deniedIn(job, tree, { spare: writes(job) });
  const keptOut = job.workspace ? files : [];
  if (job.workspace) {
    const place = { path: job.workspace, folder: threadFile(job.thread) };
    withhold(place, [...keptOut, ...projectConfigPaths(job, job.spec.folder)]);
    if (listWithheld(place).length > 0) await overlookWithheld(workspaceOf(job, await repoOf(job)));
  }
  const inGit = tree ? await deniedInGit(job, tree, patterns) : [];
  if (job.workspace && inGit.length > 0 && !job.spec.snapshot?.sealed)
    await maskHistory(workspaceOf(job, await repoOf(job)), inGit);

  const { label, program } = AGENTS[agentOf(job)];
  const { access } = job;
  const letsOut = job.agent === "claude" && access.level === "default" && access.run.length > 0;
  const isUnbound = access.level === "all" || letsOut || (writes(job) && program?.sandbox.readsAll);
  const hidden = hiddenByOwnSandbox(job, spared);
  const folders = [...new Set(spared.values())].filter((folder) => !hidden.includes(folder));
  if (hidden.length > 0)
    warn(`${label}'s own settings hide from its commands what builds and tests may need: ${listed(hidden)}.`);
  if (keptOut.length > 0)
    warn(
      `Kept out of the agent's copy, since your settings deny reading: ${listed(keptOut)}.${isUnbound ? " Its commands could still find them in your checkout." : ""}`,
    );
  const recorded = [...new Set(inGit.flatMap(({ versions }) => [...versions.values()]))].sort();
  const tracked = files.filter((path) => recorded.includes(path));
  const unsaid = job.workspace ? recorded.filter((path) => isUnbound && !keptOut.includes(path)) : recorded;
  if (unsaid.length > 0)
    warn(`Git in your checkout could show the agent what your settings deny reading: ${listed(unsaid)}.`);
  if (
    !job.workspace &&
    access.level === "default" &&
    (job.agent === "claude" || job.agent === "codex") &&
    tracked.length > 0
  )
    warn(
      `${label}'s sandbox hides tracked files that your settings deny reading, so its \`git diff\` or \`git add\` can fail, or take them for deleted: ${listed(tracked)}. That does not happen in a copy.`,
    );
  if (folders.length > 0)
    warn(
      `The agent was told not to read, but not kept from, what builds and tests need: ${listed(folders)}.`,
    );
  if (job.agent !== "claude")
    for (const { tool, path, name, isWide } of sandboxPaths(whereaboutsOf(job)))
      if (isWide && tool === "Read")
        warn(`${label} ran without the sandbox's rule against reading ${path} from ${name}.`);
  const briefing = [
    keptOut.length > 0 &&
      writes(job) &&
      `The user's settings deny reading these files, so they are out of your copy until your turn ends: ${listed(keptOut, 20)}. They are not deleted, and what a merge or a checkout does to them is not in your change (end a conflict in one with \`git add --sparse\`). Do not look for them, or write or generate anything in their place. \`git mv\` refuses a folder that holds one, with a message about sparse checkout: move the other files, and say which you had to leave.`,
    folders.length > 0 &&
      `The user's settings deny reading these folders: ${listed(folders, 20)}. Builds and tests may use them, but do not open, print or search their files.`,
  ];
  return {
    keptOut,
    spared: [...spared.keys()],
    gitHeads: job.workspace ? inGit.flatMap(({ repo }) => headFiles(repo)) : [],
    briefing: briefing.filter(Boolean).join("\n\n"),
  };
}

/** What git could show an agent that runs commands. */
async function deniedInGit(job: Job, tree: string, patterns: string[]): Promise<DeniedVersions[]> {
  const top = partsOf(job.repo.toLowerCase());
  const inCheckout = patterns.filter((pattern) => below(partsOf(pattern.toLowerCase()), top).length > 0);
  if (inCheckout.length === 0 || !(writes(job) || readsBy(job) === "shell")) return [];
  const isDenied = matchAny(inCheckout);
  return deniedVersions(
    await repoOf(job),
    { key: inCheckout.join("\0"), isDenied: (path) => isDenied(`${job.repo}/${path}`) },
    { trees: job.workspace ? [tree, job.spec.snapshot?.head ?? []].flat() : [] },
  );
}

/** Claude Code and Codex apply their own rules to every command, as they do for the user. */
function hiddenByOwnSandbox(job: Job, spared: Denied["spared"]): string[] {
  const { agent, access } = job;
  if (spared.size === 0 || access.level === "all" || (agent !== "claude" && agent !== "codex")) return [];
  return [...new Set(ownReads(whereaboutsOf(job), agent).flatMap((pattern) => spared.get(pattern) ?? []))];
}

const listed = (paths: string[], most?: number): string =>
  listSome(
    paths.map((path) => showPath(path)),
    most,
  );
