import { openRepo } from "../../git/repo.ts";
import type { Options } from "../../operations/catalog.ts";
import { type Check, checkPlan, no } from "./judge.ts";
import { planPath, planVersion } from "./plan.ts";
import { hasDamagedLoop, storedLoopIn } from "./records.ts";

/** Whether an approval holds right now. With both `plan` and `code`, both must, and the code's must name that plan. */
export async function check(options: Options<"check">): Promise<Check> {
  const { cwd, allowUnverifiedModel: allowUnverified } = options;
  const code = options.code || options.staged || options.base !== undefined;
  const forPlan = options.plan !== undefined;
  const repo = await openRepo(cwd);
  const loop = await storedLoopIn(repo);
  const path = planPath(cwd, loop, options.plan);
  const plan = !code || forPlan || loop?.plan ? await planVersion(path) : null;
  if (!code || forPlan) {
    const result = checkPlan(loop, repo.cwd, plan ?? { path, sha256: "" }, allowUnverified);
    if (!code || !result.approved) return result;
  }
  // It may have asked for a proof that the record of approvals knows nothing of.
  if (!loop && hasDamagedLoop(repo))
    return no("not_reviewed", "The loop's record is damaged, so no code is approved.", { op: "inspect" });
  const { checkCheckout } = await import("./check-code.ts");
  return checkCheckout(repo, options, { loop, plan, forPlan, allowUnverified });
}
