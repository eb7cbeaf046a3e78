// What a reader must know of where and how a change landed.
import type { Job } from "../../jobs/job.ts";
import { branchName, type LandingReport } from "../../jobs/landing.ts";
import { listSome } from "../../text/count.ts";
import { printable, showPath } from "../../text/printable.ts";

/** The attempt to land that still matters: not one that was undone. */
export function landingOf({ result: { landing }, runtime }: Job): LandingReport | undefined {
  return runtime.landed || landing?.held ? landing : undefined;
}

/** What the landing's own proof ran on. */
export function mergedFiles({ unproved }: LandingReport): string {
  return unproved.length > 0 ? "an earlier merge with your checkout" : "the merged files";
}

/** What has become of a change since it landed. */
export function laterNotes(job: Job): string[] {
  const since = job.sinceApplied;
  const names = listSome(since?.files.map(showPath) ?? []);
  const without = job.runtime.landed?.without ?? [];
  const notes = [
    since?.state === "absent" && `Note: its change to ${names} is not in your checkout now.`,
    since?.state === "changed" &&
      `Note: not all of its lines are in ${names} now: they were rewritten or taken out.`,
    since?.state !== "absent" &&
      without.length > 0 &&
      `Note: it landed on top of ${listSome(without)}, which your checkout no longer has.${job.proof ? " No proof has seen it without that." : ""}`,
  ];
  return notes.filter((note) => typeof note === "string").map(printable);
}

export function landingNotes({ result, runtime, spec }: Job, { landed = true } = {}): string[] {
  if (!result.landing) return [];
  const { branch, during, proof, unproved, held } = result.landing;
  const began = spec.snapshot?.branch ?? null;
  const pending = landed && runtime.landed?.part?.pending;
  const differing = `${unproved.slice(0, 5).map(showPath).join(", ")}${unproved.length > 5 ? " and more" : ""}`;
  const notes = [
    pending && `Still pending: ${listSome(pending.map(showPath))}`,
    began !== branch &&
      `Note: it began on ${branchName(began)}, and ${landed ? "landed" : "would land"} on ${branchName(branch)}.`,
    during && `Note: your checkout ${landed ? "was" : "is"} in the middle of \`git ${during}\`.`,
    unproved.length > 0 &&
      !held &&
      (proof && proof.tree !== result.commit?.files
        ? `Note: your checkout changed during the proof of the merged files, which does not cover that: ${differing}.`
        : `Note: its proof was of other files. The merged ones differ in ${differing}.`),
  ];
  return notes.filter((note) => typeof note === "string").map(printable);
}
