// Grok's rules bind only its own tools. Its sandbox hides paths from scripts too, but takes them only from a profile
// in the user's settings or the project's. So one is put into the copy while Grok starts.
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ClaudorError } from "../../errors.ts";
import { writePrivate } from "../../store/files.ts";
import { listSome } from "../../text/count.ts";
import { isInside } from "../../workspace/paths.ts";
import { type Emit, removeUnusedFolder } from "../adapter.ts";
import { unsparedReads } from "../restrictions/denied-reads.ts";
import { outermost } from "../restrictions/find-matches.ts";
import { hideable, sparingGit } from "../restrictions/hideable.ts";
import type { Turn } from "../types.ts";
import { inGrokHome, isOurs, PROFILE_FILE, PROFILE_HEADING } from "./definition.ts";

export const PROFILE = "claudor-job";

/** Each is a mount on Linux, and bwrap takes only so many. */
const MOST_PATHS = 1000;

export interface Profile {
  /** The denied paths that commands cannot read. */
  covered: string[];
  remove(): void;
}

/** Null if the turn keeps to Grok's own `workspace` profile. A session cannot change the one that it began with. */
export function putUpProfile(turn: Turn, session: string, emit: Emit): Profile | null {
  const marker = join(turn.stateDir, `profile-${session}`);
  if (!turn.protect || (turn.session && !existsSync(marker))) return null;
  const { paths, open } = hideable(unsparedReads(turn), turn);
  // The sandbox is around Grok itself, and reads these characters as a pattern.
  const own = [inGrokHome("."), turn.stateDir, turn.cli as string].flatMap((path) =>
    existsSync(path) ? realpathSync(path) : [],
  );
  const isHideable = (path: string): boolean =>
    !/[*?[]/.test(path) && !own.some((each) => isInside(path, each) || isInside(each, path));
  const heads = turn.gitHeads ?? [];
  const covered = outermost([...heads, ...paths])
    .filter(isHideable)
    .slice(0, MOST_PATHS);
  if (covered.length === 0 && !turn.session) return null;

  const file = join(turn.cwd, PROFILE_FILE);
  const folder = lstatSync(dirname(file), { throwIfNoEntry: false });
  if (folder && !folder.isDirectory()) {
    if (!turn.session) return null;
    throw new ClaudorError("agent_config", "Grok's sandbox needs .grok in the job's copy to be a folder.", {
      fix: `Remove ${dirname(file)}, and resume the job.`,
    });
  }
  const outside = [...open, ...outermost(paths).filter((path) => !covered.includes(path))].filter(
    (path) => !isInside(turn.root, path) && !isInside(turn.protect as string, path),
  );
  if (outside.length > 0)
    emit({
      type: "warning",
      text: `Outside the project, Grok CLI's commands could read what your settings deny: ${listSome(outside)}.`,
    });
  const denied = sparingGit(
    covered.filter((path) => !heads.includes(path)),
    turn,
    emit,
  );
  const deny = JSON.stringify(outermost([...denied, ...heads.filter(isHideable)]));
  mkdirSync(dirname(file), { recursive: true });
  const text = `${PROFILE_HEADING}\n[profiles.${PROFILE}]\nextends = "workspace"\ndeny = ${deny}\n`;
  writeFileSync(file, text, { flag: "wx" });
  writePrivate(marker, "");
  return {
    covered,
    remove() {
      if (!isOurs(file)) return;
      rmSync(file);
      if (!folder) removeUnusedFolder(dirname(file));
    },
  };
}
