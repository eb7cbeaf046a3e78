import { decode } from "../../../git/bytes.ts";
import { findRoot } from "../../../git/find-root.ts";
import { paragraphs, quoted } from "../../../verify/review/prompts.ts";
import {
  type Attachments,
  addChanges,
  addFiles,
  attachmentsText,
  noAttachments,
} from "../../../verify/sending/attachments.ts";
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
  /** The ids of the findings that the verdict will close, unless it repeats them. */
  rechecked: string[];
  /** What will count as reviewed: the snapshot, without the changes that wait for the next review. */
  tree: string;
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
  if (!marker) return { attachments, prompt: null, rechecked: [], tree: snapshot.tree };
  const [isIncluded, isIgnored] = [matcher(marker.include), matcher(marker.ignore)];
  const wanted = (path: string): boolean =>
    (marker.include.length === 0 || isIncluded(path)) && !isIgnored(path) && !isSkipped(path);
  const tree = await addChanges(attachments, repo, { from: state.reviewed, to: snapshot.tree, wanted });
  attachments.leftOut = attachments.leftOut.filter(({ reason }) => reason !== "binary");

  const open = state.findings.filter(({ acknowledged }) => !acknowledged);
  // A reviewer that was not shown a file's change cannot say that it fixed anything.
  const unsent = new Set(attachments.leftOut.map(({ path }) => path));
  const touched = open.filter(({ path }) => changed.has(path) && !unsent.has(path));
  if (attachments.changes.length === 0 && touched.length === 0)
    return { attachments, prompt: null, rechecked: [], tree };
  // A finding that names no real file has no content to go by.
  const recheck = open.filter((finding) => touched.includes(finding) || finding.missing === "path");
  if (!opensFiles(state.route)) {
    const leftOut = [...attachments.leftOut];
    await addFiles(
      attachments,
      findRoot(repo.cwd),
      attachments.changes.map(({ path }) => path),
    );
    // Whole files are only context: their changes were sent.
    attachments.leftOut = leftOut;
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
    attachmentsText(attachments, "The change:"),
  );
  return { prompt, attachments, rechecked: recheck.map(({ id }) => id), tree };
}

function listed(heading: string, findings: TrackedFinding[]): string | false {
  const rows = findings.map(({ id, severity, path, line, evidence, acknowledged }) =>
    JSON.stringify({ id, severity, path, line, evidence, answer: acknowledged ?? undefined }),
  );
  return rows.length > 0 && `${heading}\n${quoted("findings", rows.join("\n"))}`;
}
