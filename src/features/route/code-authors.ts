import type { Authors } from "../../agents/vendor.ts";
import type { Settings } from "../../config/settings.ts";
import { openRepo } from "../../git/repo.ts";
import { everyAuthor, findAuthorship } from "../../verify/authorship/code.ts";
import { hostAuthors } from "../../verify/authorship/host.ts";
import { checkoutScope } from "../loop/code-scope.ts";
import { type Loop, newLoop } from "../loop/loop.ts";
import { loopIn } from "../loop/records.ts";

/** The vendors whom `inspect` would refuse, which need not be the host's. */
export async function codeAuthors(
  cwd: string,
  settings: Settings,
  host: Pick<Loop, "host" | "host_model">,
): Promise<Authors> {
  const repo = await openRepo(cwd);
  const loop = { ...((await loopIn(repo, settings)) ?? newLoop("", cwd, null)), ...host };
  const authorship = await findAuthorship((await checkoutScope(repo, loop, settings)).scope, loop);
  return authorship.size > 0 ? everyAuthor(authorship) : hostAuthors(loop);
}
