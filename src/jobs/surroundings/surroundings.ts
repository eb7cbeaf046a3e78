// What a process in a copy finds outside the copy's files: its variables, the folders next to it, and the
// user's Python environments and global packages.

import { existsSync } from "node:fs";
import { childEnv } from "../../process/child-env.ts";
import { type Job, writes } from "../job.ts";
import { redirectGlobalInstalls } from "./global-installs.ts";
import { goCacheKeys } from "./go-cache.ts";
import { withoutHardLinks } from "./package-stores.ts";
import { pythonRedirect } from "./python-redirect.ts";
import { twinPythons } from "./python-twins.ts";
import { linkSiblings } from "./siblings.ts";
import { moveVariables, separateBuildCaches } from "./variables.ts";

export interface Surroundings {
  /** The variables to set on top of the user's. */
  variables: Record<string, string>;
  /** The user's own installations, for which the copy has stand-ins. */
  installations: string[];
}

/** An agent that only reads installs and builds nothing, so it needs no stand-ins. */
export async function agentVariables(job: Job): Promise<Record<string, string>> {
  if (!job.workspace || !existsSync(job.workspace)) return {};
  if (!writes(job)) return moveVariables(job.repo, job.workspace);
  return (await prepareSurroundings(job.repo, job.workspace)).variables;
}

/** Readies `copy` for an agent, or for one `command`. It is quick when that was done before. */
export async function prepareSurroundings(
  checkout: string,
  copy: string,
  command = "",
): Promise<Surroundings> {
  linkSiblings(checkout, copy);
  const moved = await moveVariables(checkout, copy);
  const env = { ...childEnv(), ...moved };
  const pythons = await twinPythons(checkout, copy, env);
  const globals = redirectGlobalInstalls(copy, command, { ...env, ...pythons.variables });
  const installs = { ...pythons.variables, ...globals.variables };
  const stores = withoutHardLinks(copy, { ...env, ...installs });
  return {
    variables: {
      ...moved,
      ...separateBuildCaches(copy, env),
      ...pythonRedirect(checkout, copy, env),
      ...installs,
      ...stores,
      ...(command && (await goCacheKeys(checkout, copy, { ...env, ...installs, ...stores }))),
    },
    installations: [...pythons.installations, ...globals.installations],
  };
}
