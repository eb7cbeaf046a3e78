// With several sessions in one checkout, a finding is for the one that edited its file.
import { relative } from "node:path";
import { isRunning, type ProcessIdentity } from "../../../process/identity.ts";
import type { Continuous, TrackedFinding } from "./state.ts";
import { update } from "./update.ts";

/** Outlasts a review. After that the file may be another session's work, by an edit that named no file. */
const CLAIM_MS = 30 * 60_000;

/** A session is known by its process, which `/clear` keeps. */
export function noteEditor(root: string, state: Continuous, file: string, host: ProcessIdentity): void {
  const [path, at] = [relative(root, file), Date.now()];
  const known = state.editors?.find((editor) => editor.path === path);
  if (known?.host.pid === host.pid && at - known.at < CLAIM_MS / 10) return;
  update(state, ({ editors = [] }) => ({
    editors: [
      ...editors.filter((other) => other.path !== path && at - other.at < CLAIM_MS),
      { path, host, at },
    ],
  }));
}

export function isForAnother(
  { editors }: Continuous,
  { path }: TrackedFinding,
  host: ProcessIdentity | null,
): boolean {
  const editor = editors?.find((editor) => editor.path === path);
  return (
    !!editor && editor.host.pid !== host?.pid && Date.now() - editor.at < CLAIM_MS && isRunning(editor.host)
  );
}
