import { Host } from "../../config/host.ts";
import { ProcessIdentity } from "../../process/identity.ts";
import * as s from "../../schema.ts";

/** The host session that started a job, which is the one to hear that it ended. */
export const Origin = s.object({
  host: Host,
  session: s.nullable(s.string),
  /** The host's process, which outlasts a session that is cleared. */
  process: s.nullable(ProcessIdentity),
});
export type Origin = s.Infer<typeof Origin>;

/** The column only repeats the record. If it is damaged, the job's news is anyone's. */
export function originIn(column: string): Origin {
  const parsed = s.parseJson(Origin, column);
  return "value" in parsed ? parsed.value : { host: "shell", session: null, process: null };
}
