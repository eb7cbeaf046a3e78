// Codex has no rules for reading. Its sandbox hides paths, and refuses to start for some patterns and for nested paths.
import { existsSync, statSync } from "node:fs";
import { cacheFolder } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import type { Emit } from "../adapter.ts";
import { claudeSettings } from "../restrictions/claude-settings.ts";
import { borrowedReads, nameOpenGit, nameReadable } from "../restrictions/denied-reads.ts";
import { outermost } from "../restrictions/find-matches.ts";
import { hideable, isEmptied, sparingGit } from "../restrictions/hideable.ts";
import { parseRule } from "../restrictions/path-rules.ts";
import { nameLeftOut } from "../restrictions/project-files.ts";
import type { Turn } from "../types.ts";
import { isAgentOlderThan, refuseOldAgent } from "../versions.ts";
import { type CodexConfig, chosenProfiles } from "./config.ts";

/** On Linux, an older sandbox runs no command once it has two files to hide. */
const HIDES_FILES = { version: "0.162.0", purpose: "to hide the files that your settings deny" };

/** The paths that no command may read, by Codex's own settings and by any other agent's. */
export function hiddenPaths(configs: CodexConfig[], turn: Turn, emit: Emit): string[] {
  const confined = turn.access.level !== "all";
  const own = chosenProfiles(configs, turn, turn.access.level !== "read-only").flatMap(
    ({ name, denied, hasMore }) => {
      const kept = confined ? denied : [];
      // The rest of a profile gives way to the job's access.
      if (hasMore || kept.length < denied.length)
        nameLeftOut(turn, emit, "your settings", [
          `the permission profile ${name}${kept.length > 0 ? " (but for its denied paths)" : ""}`,
        ]);
      return kept;
    },
  );
  if (turn.access.level !== "read-only") nameOtherRules(turn, emit);
  const borrowed = borrowedReads(turn);
  if (!confined) {
    nameReadable(turn, emit);
    return [];
  }

  const { paths, open } = hideable(borrowed, turn);
  if (open.length > 0)
    emit({
      type: "warning",
      text: `Outside the project, Codex could read what another agent's settings deny: ${listSome(open)}.`,
    });
  const hidden = outermost(
    sparingGit([...own.filter((path) => !isEmptied(path, turn)), ...paths], turn, emit),
  );
  if (hasTwoFiles(hidden)) refuseOldAgent(turn.agent, turn.cli, cacheFolder(), HIDES_FILES);
  const withGit = outermost([...hidden, ...(turn.gitHeads ?? [])]);
  if (!hasTwoFiles(withGit) || !isAgentOlderThan(HIDES_FILES.version, turn.agent, turn.cli, cacheFolder()))
    return withGit;
  nameOpenGit(turn, emit);
  return hidden;
}

function hasTwoFiles(paths: string[]): boolean {
  return (
    process.platform === "linux" &&
    paths.filter((path) => existsSync(path) && !statSync(path).isDirectory()).length > 1
  );
}

function nameOtherRules(turn: Turn, emit: Emit): void {
  for (const { name, settings } of claudeSettings(turn)) {
    const rules = [...(settings.permissions?.deny ?? []), ...(settings.permissions?.ask ?? [])].filter(
      (rule) => /^(Bash|Edit|Write)$/.test(parseRule(rule).tool),
    );
    nameLeftOut(turn, emit, name, rules.length > 0 ? [`the rules against ${listSome(rules)}`] : []);
  }
}
