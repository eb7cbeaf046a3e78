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
