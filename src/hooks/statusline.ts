import { existsSync } from "node:fs";
import { isHandoffOffered } from "../features/handoff/state.ts";
import { findRoot } from "../git/find-root.ts";
import { overviewOf } from "../jobs/notify/overview.ts";
import { overviewSegments } from "../render/job/overview.ts";
import { noteFault } from "../setup/hook-health.ts";
import { hasPairMarker, storePath } from "../store/paths.ts";
import { findProject } from "../store/projects.ts";
import { foldersOf, parsePayload, readInput, textOf } from "./payload.ts";

/** `after` is the user's own statusline command, whose output comes first. */
export async function runStatusline({ after }: { after?: string }): Promise<void> {
  const input = readInput();
  const theirs =
    after && Bun.spawn(["/bin/sh", "-c", after], { stdin: Buffer.from(input), stderr: "inherit" });
  const ours = await ownLine(input);
  const line = [theirs && (await theirs.stdout.text()).trimEnd(), ours].filter(Boolean).join(" · ");
  if (line) console.log(line);
}

/** Empty when idle. It runs every few seconds, and only reads. */
async function ownLine(input: string): Promise<string> {
  try {
    const payload = input.trim() ? parsePayload(input) : { cwd: process.cwd() };
    const [folder] = foldersOf(payload);
    if (!folder || !existsSync(storePath())) return "";
    const { root } = findRoot(folder);
    const project = findProject(root);
    const pairing = hasPairMarker(root) && (await import("../features/pair/continuous/state.ts"));
    return [
      ...(isHandoffOffered({ root, session: textOf(payload.session_id) })
        ? ["⚠ usage limit: ! claudor handoff"]
        : []),
      ...(project === undefined ? [] : overviewSegments(overviewOf(project))),
      ...(pairing ? pairing.pairingSegments(root) : []),
    ].join(" · ");
  } catch (error) {
    noteFault("statusline", error);
    return "";
  }
}
