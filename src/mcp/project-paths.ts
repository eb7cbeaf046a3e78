// The server runs outside the host's sandbox, so a tool must not reach what the host could not.
import { existsSync, realpathSync } from "node:fs";
import { dirname, relative } from "node:path";
import { loadSettings } from "../config/settings.ts";
import { usageError } from "../errors.ts";
import { absolutePath, planPath } from "../features/loop/plan.ts";
import { loopIn } from "../features/loop/records.ts";
import { findRoot } from "../git/find-root.ts";
import { openRepo } from "../git/repo.ts";
import { isSecretName } from "../text/secrets.ts";
import { isInside } from "../workspace/paths.ts";

export function requireProjectFile(cwd: string, path: string): void {
  const { root } = findRoot(cwd);
  let existing = absolutePath(cwd, path);
  while (!existsSync(existing)) existing = dirname(existing);
  const real = realpathSync.native(existing);
  if (!isInside(root, real))
    throw usageError(
      `${path} leads outside the project.`,
      "Copy it into the project, or use the claudor command.",
    );
  const name = relative(root, real);
  if (isSecretName(name) || name.split("/").includes(".git"))
    throw usageError(`${path} is likely to hold a secret.`, "Name another file.");
}

/** For a step that sends the plan without naming it. One outside the project can only be the user's own choice. */
export async function requireProjectPlan(cwd: string, { optional }: { optional: boolean }): Promise<void> {
  const [repo, settings] = await Promise.all([openRepo(cwd), loadSettings(cwd)]);
  const loop = await loopIn(repo, settings);
  const plan = optional ? loop?.plan : planPath(cwd, loop);
  if (plan && isInside(repo.cwd, plan)) requireProjectFile(cwd, plan);
}
