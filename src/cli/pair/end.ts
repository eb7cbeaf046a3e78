import { EXIT } from "../../errors.ts";
import { endPairing } from "../../features/pair/end-pairing.ts";
import { reportText } from "../../render/pair-report.ts";
import { command, HOST_FLAG } from "../command.ts";
import { ID_FLAG } from "./flags.ts";

export default command({
  summary: "End a pairing, and report all of its turns",
  flags: { ...ID_FLAG, ...HOST_FLAG },
  examples: ["pair end"],
  run: ({ flags, cwd }) => endPairing({ ...flags, cwd }),
  text: reportText,
  exit: ({ outcome }) => (outcome === "completed" ? EXIT.ok : EXIT.failed),
});
