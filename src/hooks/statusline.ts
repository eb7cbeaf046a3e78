import { existsSync } from "node:fs";
import { isHandoffOffered } from "../features/handoff/state.ts";
import { pairingSegments } from "../features/pair/continuous/state.ts";
import { findRoot } from "../git/find-root.ts";
import { overviewOf } from "../jobs/notify/overview.ts";
import { overviewSegments } from "../render/job/overview.ts";
import { noteFault } from "../setup/hook-health.ts";
import { storePath } from "../store/paths.ts";
import { findProject } from "../store/projects.ts";
import { foldersOf, parsePayload, readInput, textOf } from "./payload.ts";

/** Each gives its parts of the line, and none when idle. They run every few seconds, and only read. */
const SEGMENTS: ((place: { root: string; project?: number; session: string | null }) => string[])[] = [
  (place) => (isHandoffOffered(place) ? ["⚠ usage limit: ! claudor handoff"] : []),
  ({ project }) => (project === undefined ? [] : overviewSegments(overviewOf(project))),
  pairingSegments,
];

/** `after` is the user's own statusline command, whose output comes first. */
export async function runStatusline({ after }: { after?: string }): Promise<void> {
  const input = readInput();
  const theirs =
    after && Bun.spawn(["/bin/sh", "-c", after], { stdin: Buffer.from(input), stderr: "inherit" });
  const ours = ownLine(input);
  const line = [theirs && (await theirs.stdout.text()).trimEnd(), ours].filter(Boolean).join(" · ");
  if (line) console.log(line);
}

function ownLine(input: string): string {
  try {
    const payload = input.trim() ? parsePayload(input) : { cwd: process.cwd() };
    const [folder] = foldersOf(payload);
    if (!folder || !existsSync(storePath())) return "";
    const { root } = findRoot(folder);
    const place = { root, project: findProject(root), session: textOf(payload.session_id) };
    return SEGMENTS.flatMap((segments) => segments(place)).join(" · ");
  } catch (error) {
    noteFault("statusline", error);
    return "";
  }
}
