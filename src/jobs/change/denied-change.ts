// A change is judged by its files, since any turn, however it ended, and any command may have written them.
import { matchDenied } from "../../agents/restrictions/denied-reads.ts";
import { toFailure } from "../../errors.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { turnsOfChange } from "../instructions.ts";
import { type Job, namesOf } from "../job.ts";
import { makerOf, updateJob } from "../records.ts";

/** Why the user's rules keep the change from landing unread, if they do. */
export function objectionOfRules(job: Job): string | null {
  const runs = turnsOfChange(makerOf(job)).flatMap(({ runtime }) => runtime.forbiddenRuns ?? []);
  const commands =
    runs.length > 0 &&
    `An agent that took over ran what your settings forbid the one before it: ${listSome(runs)}.`;
  return [objectionToFiles(job), objectionToNewRules(job), commands].filter(Boolean).join(" ") || null;
}

const RULE_FILES =
  /(^|\/)(\.cursorignore|\.claude\/settings(\.local)?\.json|\.cursor\/cli\.json|\.(codex|grok)\/(config|sandbox)\.toml)$/;

/** Otherwise one job could lift a rule for the next. */
function objectionToNewRules({ files }: Job): string | null {
  const paths = files.map(({ path, from }) => from ?? path).filter((path) => RULE_FILES.test(path));
  const names = listSome(paths.map((path) => showPath(path)));
  return paths.length > 0 ? `The change edits what agents may do: ${names}.` : null;
}

function objectionToFiles({ repo, spec, files }: Job): string | null {
  const isDenied = matchDenied(repo, ["Read", "Edit", "Write"], spec.folder || ".");
  try {
    const paths = files.flatMap(namesOf).filter(isDenied);
    if (paths.length === 0) return null;
    const names = listSome(paths.map((path) => showPath(path)));
    return `The change touches what your settings deny reading or editing: ${names}. The agent may not have seen what it replaced.`;
  } catch (error) {
    return `The change could not be checked against your deny rules. ${toFailure(error).message}`;
  }
}

/** Puts that objection on the record. A change that is in the checkout already can only get a warning. */
export function recordObjection(job: Job): string | null {
  const objection = objectionOfRules(job);
  if (!objection) return null;
  updateJob(job.id, ({ applied, warnings, result: { stopped } }) => {
    if (applied) return { warnings: [...new Set([...warnings, objection])] };
    return stopped?.includes(objection) ? {} : { result: { stopped: [stopped, objection].join(" ").trim() } };
  });
  return objection;
}
