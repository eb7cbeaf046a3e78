// A proof may keep its build outside the copy, as with `cmake -B /tmp/build`, where nothing clears it away. If a file
// that one job changed got its old date back, that job's objects would pass for fresh in the next job's proof.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Job } from "../../jobs/job.ts";
import * as s from "../../schema.ts";
import { documents } from "../../store/documents.ts";
import { isInside } from "../../workspace/paths.ts";
import { markCheckout, TOP } from "./move-command.ts";

/** By project: the commands that were seen to rebuild the checkout's output in the copy, and the others that ran there. */
const commandsRun = documents(
  "proof-builds",
  s.object({ inside: s.strings, unknown: s.strings }),
  "If a proof builds outside the checkout, delete that build.",
);

const COMMANDS_KEPT = 10;
const NAMES_OUTSIDE = /(^|[\s="'])(-\w)?(~\/|\/(?!(dev|usr|bin|opt)\/)\w)|\$\{?(TMPDIR|HOME|XDG_)/;
/** A log, or an installed program that a command starts with, is no place to build in. */
const LOG_OR_PROGRAM = /(>\s*|\btee\s+(-a\s+)?)[^\s;&|()]+|(?<=^|[;&|(])\s*[^\s;&|=]*\/\.?bin\/[^\s;&|]+/gm;
const UPWARD = /(?:^|[\s="'])(?:-\w)?(\.\.\/[\w./-]+)/g;

/** By an absolute path, or as a folder next to the checkout. */
export function namesOutside({ repo, spec }: Job, whole: string): boolean {
  const command = whole.replace(LOG_OR_PROGRAM, " ");
  const isNeighbour = (path: string): boolean =>
    !isInside(repo, path) && !!statSync(path, { throwIfNoEntry: false })?.isDirectory();
  return (
    NAMES_OUTSIDE.test(markCheckout(command, repo).replaceAll(TOP, ".")) ||
    command.matchAll(UPWARD).some(([, path = ""]) => isNeighbour(join(repo, spec.folder, path)))
  );
}

export function mayHaveBuiltOutside(project: number): boolean {
  return !!commandsRun.get(String(project))?.unknown.length;
}

/** Before the command runs. A trial breaks every source file, which is not worth a whole build on a mere doubt. */
export function noteRun(job: Job, command: string): void {
  const [key, name] = [String(job.spec.project), nameOf(command)];
  if (job.kind === "trial" && !namesOutside(job, command)) return;
  if (Object.values(commandsRun.get(key) ?? {}).some((names) => names.includes(name))) return;
  commandsRun.change(key, ({ inside, unknown } = { inside: [], unknown: [] }) => ({
    inside,
    unknown: [...unknown, name].slice(-COMMANDS_KEPT),
  }));
}

export function noteBuiltInside(job: Job, command: string): void {
  const [key, name] = [String(job.spec.project), nameOf(command)];
  if (namesOutside(job, command) || commandsRun.get(key)?.inside.includes(name)) return;
  commandsRun.change(key, ({ inside, unknown } = { inside: [], unknown: [] }) => ({
    inside: [...inside, name].slice(-COMMANDS_KEPT),
    unknown: unknown.filter((each) => each !== name),
  }));
}

/** A command may hold a secret, and this record outlives its job. */
function nameOf(command: string): string {
  return Bun.hash(command).toString(32);
}
