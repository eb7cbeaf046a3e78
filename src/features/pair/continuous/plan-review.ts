import { decode } from "../../../git/bytes.ts";
import { findRoot } from "../../../git/find-root.ts";
import { paragraphs, quoted } from "../../../verify/review/prompts.ts";
import {
  type Attachments,
  addFiles,
  attachmentsText,
  noAttachments,
} from "../../../verify/sending/attachments.ts";
import { type FilteredChange, filterChange, hasText, pathsOf } from "../../../verify/sending/filter.ts";
import { splitIntoParts } from "../../../verify/sending/parts.ts";
import { changedEntries } from "../../../workspace/changes.ts";
import { type Source, takeSource } from "../../../workspace/snapshot.ts";
import { opensFiles, whereToLook } from "../../ask/briefing.ts";
import { matcher, readMarker } from "./marker.ts";
import { type Continuous, MARKER, type TrackedFinding } from "./state.ts";

const isSkipped = matcher([
  `/${MARKER}`,
  "{*.lock,*.lockb,*.lockfile,*-lock.json,*-lock.yaml,*.lock.json,*.lock.hcl}",
  "{npm-shrinkwrap.json,go.sum,Package.resolved}",
  "{node_modules,dist,target,coverage,__pycache__,.next,.nuxt,.svelte-kit,.turbo}",
  // Deeper down, these two are as likely to be source.
  "/{build,out}",
  "{packages,apps}/*/{build,out}",
  "*.{min.js,min.css,js.map,css.map,tsbuildinfo}",
]);

export interface Drift {
  source: Source;
  /** The paths that differ from the reviewed tree. */
  changed: Set<string>;
}

export interface ReviewPlan {
  /** Null when nothing changed that is worth a model call. */
  prompt: string | null;
  attachments: Attachments;
  change: FilteredChange;
  /** The ids of the findings that the verdict will close, unless it repeats them. */
  rechecked: string[];
}

export async function findDrift(root: string, { reviewed }: Continuous): Promise<Drift> {
  const source = await takeSource(root);
  const entries = await changedEntries(source.repo, reviewed, source.snapshot.tree);
  return { source, changed: new Set(entries.map(({ path }) => decode(path))) };
}

export async function planReview(state: Continuous, { source, changed }: Drift): Promise<ReviewPlan> {
  const { repo, snapshot } = source;
  const marker = changed.size > 0 && readMarker(repo.cwd);
  const attachments = noAttachments();
  const from = state.reviewed;
  if (!marker)
    return {
      attachments,
      change: { from, tree: from, patches: [], leftOut: [] },
      prompt: null,
      rechecked: [],
    };
  const [isIncluded, isIgnored] = [matcher(marker.include), matcher(marker.ignore)];
  const wanted = (path: string): boolean =>
    (marker.include.length === 0 || isIncluded(path)) && !isIgnored(path) && !isSkipped(path);
  const filtered = await filterChange(repo, { from, to: snapshot.tree, wanted });
  const change = { ...filtered, leftOut: filtered.leftOut.filter(({ reason }) => reason !== "binary") };

  const open = state.findings.filter(({ acknowledged }) => !acknowledged);
  const shown = change.patches.filter(({ binary }) => !binary).map(({ file }) => file);
  const [sent, unsent] = [new Set(shown.flatMap(pathsOf)), new Set(filtered.leftOut.map(({ path }) => path))];
  // A reviewer that can see neither a file's change nor the file cannot say that it fixed anything.
  const isSeen = (path: string): boolean => sent.has(path) || (opensFiles(state.route) && !unsent.has(path));
  const touched = open.filter(({ path }) => changed.has(path) && isSeen(path));
  if (!hasText(change) && touched.length === 0) return { attachments, change, prompt: null, rechecked: [] };
  // A finding that names no real file has no content to go by.
  const recheck = open.filter((finding) => touched.includes(finding) || finding.missing === "path");
  if (!opensFiles(state.route) && splitIntoParts(change.patches).length === 1) {
    await addFiles(
      attachments,
      findRoot(repo.cwd),
      shown.map(({ path }) => path),
    );
    // Whole files are only context: their changes are sent.
    attachments.leftOut = [];
  }
  const prompt = paragraphs(
    "Another coding agent is at work in this project. Review what it changed since the last review. The work may be unfinished, so report what is wrong, not what is yet to come.",
    whereToLook(state.route, []),
    marker.context && `About the project:\n${quoted("project", marker.context)}`,
    listed(
      "The code behind these findings has changed. Repeat each that still holds, under the same id, and leave out those that are fixed:",
      recheck,
    ),
    listed(
      "These are known already. Do not report them again:",
      state.findings.filter((finding) => !recheck.includes(finding)),
    ),
    attachmentsText(attachments),
  );
  return { prompt, attachments, change, rechecked: recheck.map(({ id }) => id) };
}

function listed(heading: string, findings: TrackedFinding[]): string | false {
  const rows = findings.map(({ id, severity, path, line, evidence, acknowledged }) =>
    JSON.stringify({ id, severity, path, line, evidence, answer: acknowledged ?? undefined }),
  );
  return rows.length > 0 && `${heading}\n${quoted("findings", rows.join("\n"))}`;
}
