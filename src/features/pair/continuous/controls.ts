import { advice } from "../../../advice.ts";
import { type Caller, detectHost, type Host } from "../../../config/host.ts";
import { ClaudorError, EXIT, usageError } from "../../../errors.ts";
import { findRoot } from "../../../git/find-root.ts";
import { cancelIfStored } from "../../../jobs/run/cancel.ts";
import type { Options } from "../../../operations/catalog.ts";
import { listSome } from "../../../text/count.ts";
import { parseTimeout } from "../../../text/duration.ts";
import { oneLine } from "../../../text/printable.ts";
import { checkMessage } from "../../ask/briefing.ts";
import { ensureWatcher, noteEdit } from "./edits.ts";
import { type Continuous, continuousAt } from "./state.ts";
import { update } from "./update.ts";

export type Controlled = { host: Host | null } & (
  | { did: "pause"; until: string | null }
  | { did: "resume" }
  | { did: "ack"; id: string }
);

export async function pause(caller: Options<"pair pause">): Promise<Controlled> {
  const until =
    caller.for === undefined ? null : new Date(Date.now() + parseTimeout(caller.for, "--for")).toISOString();
  const state = update(requireOn(caller), () => ({ pause: { reason: "The user paused them.", until } }));
  if (state?.inFlight) {
    // The edits of the cancelled review are due again when the pause ends.
    noteEdit(state);
    await cancelIfStored(state.inFlight.job);
  }
  return { did: "pause", until, host: detectHost(caller.host) };
}

export function resume(caller: Caller): Controlled {
  const state = update(requireOn(caller), () => ({ pause: null, failures: 0, notices: [] }));
  if (state) {
    noteEdit(state);
    ensureWatcher(findRoot(caller.cwd).root, state);
  }
  return { did: "resume", host: detectHost(caller.host) };
}

export function acknowledge(named: string, why: string, caller: Caller): Controlled {
  const state = requireOn(caller);
  const id = named.toUpperCase();
  const reason = oneLine(
    checkMessage(why, "The reason", { op: "pair ack", id, example: "why it stands" }),
    1000,
  );
  if (reason === "") throw usageError("The reason is not printable.", "Give it in words.");
  update(state, ({ findings }) => {
    if (findings.some((finding) => finding.id === id))
      return {
        findings: findings.map((each) => (each.id === id ? { ...each, acknowledged: reason } : each)),
      };
    const open = findings.filter(({ acknowledged }) => !acknowledged).map(({ id }) => id);
    throw new ClaudorError("unknown_finding", `No open finding has the id "${named}".`, {
      fix: open.length > 0 ? `Use one of: ${listSome(open)}` : "None is open, so there is nothing to do.",
      exit: EXIT.usage,
    });
  });
  return { did: "ack", id, host: detectHost(caller.host) };
}

function requireOn({ cwd, host }: Caller): Continuous {
  const state = continuousAt(findRoot(cwd).root);
  if (state) return state;
  throw new ClaudorError(
    "pairing_off",
    "Continuous pairing is off here. Pause, resume and ack do not control an on-demand pairing.",
    {
      fix: advice`To stop one of those: ${{ op: "pair end" }}${detectHost(host) === "cursor" ? "" : advice`. To review every edit: ${{ op: "pair on" }}`}`,
    },
  );
}
