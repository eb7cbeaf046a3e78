// Which controls to run after a pass, and what they show. No run is made whose result could not change the answer.

import type { Bytes } from "../../git/bytes.ts";
import type { Evidence } from "../../jobs/proof.ts";
import type { ControlTrees } from "./control-trees.ts";

/** Each runs the proof, and says whether it passed. */
export interface Controls {
  /** A pass from before will do, but a failure is always one seen after the change passed. */
  base(): Promise<boolean>;
  underOldTests(tree: string): Promise<boolean>;
  testsAlone(tree: string): Promise<boolean>;
  broken(paths: Bytes[]): Promise<boolean>;
}

export interface Weight {
  evidence: Evidence;
  exercised: boolean;
}

/** With `slow`, nothing is run only to tell one yes from another. */
export async function weighPass(
  trees: ControlTrees,
  passes: Controls,
  { slow }: { slow: boolean },
): Promise<Weight> {
  const { underOldTests, testsAlone, onlyOwnProof, toBreak } = trees;
  if (onlyOwnProof || (underOldTests && !(await passes.underOldTests(underOldTests))))
    return { evidence: "altered", exercised: true };

  let seen: boolean | undefined;
  const reads = async (): Promise<boolean> => {
    seen ??= toBreak.length > 0 && !(await passes.broken(toBreak));
    return seen;
  };
  if (slow && (toBreak.length === 0 || (await reads())))
    return { evidence: "keeps", exercised: await reads() };

  if (testsAlone && !(await passes.testsAlone(testsAlone))) return { evidence: "fixes", exercised: true };
  const passedBefore = await passes.base();
  // Where the job's tests pass without its source, a failure without both says nothing of that source.
  if (!passedBefore && !testsAlone) return { evidence: "fixes", exercised: true };
  if (toBreak.length > 0 && !(await reads())) return { evidence: "blind", exercised: false };
  return { evidence: passedBefore ? "keeps" : "fixes", exercised: await reads() };
}
