// A pass is remembered, so that jobs from one base need not each prove it again. A failure never is.

import type { Job } from "../../jobs/job.ts";
import type { ProofOrder } from "../../jobs/proof.ts";
import * as s from "../../schema.ts";
import { documents } from "../../store/documents.ts";

const Pass = s.object({
  key: s.string,
  at: s.number,
  rewrote: s.strings,
  elapsedMs: s.number,
});
type Pass = s.Infer<typeof Pass>;

const passes = documents("passes", s.array(Pass), "Those proofs will be run again.");
const REMEMBERED = 50;
/** Toolchains and services change too, and no fingerprint shows that. */
const GOOD_FOR_MS = 86_400_000;
const PASSING_VARIABLE = /^(_|(OLD)?PWD|SHLVL|BUN_JSC_\w+|(CLAUD|CURSOR|TERM|TMUX|SSH|WINDOW)\w*)$/;

export function passKey(
  { spec }: Job,
  { command, folder }: ProofOrder,
  tree: string,
  environment: string,
): string {
  const variables = Object.entries(process.env).filter(([name]) => !PASSING_VARIABLE.test(name));
  return Bun.SHA256.hash(
    JSON.stringify([tree, command, folder ?? spec.folder, spec.setup, environment, variables.sort()]),
    "hex",
  );
}

export function recallPass({ spec }: Job, key: string): Pick<Pass, "rewrote" | "elapsedMs"> | undefined {
  return passes
    .get(String(spec.project))
    ?.find((pass) => pass.key === key && Date.now() - pass.at < GOOD_FOR_MS);
}

/** A failure makes an earlier pass forgotten. */
export function rememberPass(
  { spec }: Job,
  key: string,
  { passed, rewrote, elapsedMs }: Pick<Pass, "rewrote" | "elapsedMs"> & { passed: boolean },
): void {
  passes.change(String(spec.project), (known = []) =>
    [
      ...known.filter((pass) => pass.key !== key),
      ...(passed ? [{ key, at: Date.now(), rewrote, elapsedMs }] : []),
    ].slice(-REMEMBERED),
  );
}
