import { rmSync } from "node:fs";
import { advice } from "../../../advice.ts";
import { type Caller, requireHost } from "../../../config/host.ts";
import { loadSettings } from "../../../config/settings.ts";
import { ClaudorError, usageError } from "../../../errors.ts";
import { findRoot } from "../../../git/find-root.ts";
import { pin, unpin, wasPinnedHere } from "../../../git/pins.ts";
import { findRepo, openRepo } from "../../../git/repo.ts";
import { cancelIfStored } from "../../../jobs/run/cancel.ts";
import { refuseWhereJobsCannotRun } from "../../../jobs/run/start.ts";
import type { Options } from "../../../operations/catalog.ts";
import { ringBell } from "../../../store/bell.ts";
import { ensureProject } from "../../../store/projects.ts";
import { snapshotCheckout } from "../../../workspace/snapshot.ts";
import type { Route } from "../../ask/kind.ts";
import { type RouteFlags, repeatRoute } from "../../ask/route.ts";
import { type AskConsent, agreeToPairing } from "../consent.ts";
import { chooseReviewer } from "../reviewer.ts";
import { editsFile } from "./edits.ts";
import { draftMarker, dropBlankMarker, type Marker, readMarker, writeMarker } from "./marker.ts";
import { type Continuous, consentAt, consents, MARKER } from "./state.ts";
import { type PairStatus, pairStatus } from "./status.ts";
import { pinOwner } from "./update.ts";

export interface OnOptions extends Options<"pair on">, Partial<Pick<Marker, "context">> {
  askConsent: AskConsent;
}

/** Turning it on again changes the reviewer or the gate, and keeps the findings. */
export async function turnOn(options: OnOptions): Promise<PairStatus> {
  if (requireHost(options.host) === "cursor") {
    throw new ClaudorError("unsupported_host", "Continuous pairing works only in Claude Code.", {
      fix: advice`Pair on demand: ${{ op: "pair start", help: true }}`,
    });
  }
  refuseWhereJobsCannotRun();
  const repo = await findRepo(options.cwd);
  const stored = consentAt(repo.cwd);
  const earlier =
    stored && (await wasPinnedHere(await openRepo(repo.cwd), pinOwner(stored))) ? stored : undefined;
  const flags = { ...inherit(options, earlier?.route), host: "claude" };
  const route = await chooseReviewer(flags, await loadSettings(repo.cwd));
  const existing = readMarker(repo.cwd);
  const marker = chooseMarker(options, existing);
  await agreeToPairing(
    route,
    { continuous: true, include: marker.include, ignore: marker.ignore },
    options.askConsent,
  );

  // Only now, since its snapshot store would be a trace of a no.
  await openRepo(repo.cwd);
  if (!existing) writeMarker(repo.cwd, marker);
  const project = ensureProject(repo.cwd);
  const reviewed = earlier?.reviewed ?? (await snapshotCheckout(repo)).tree;
  await pin(repo, pinOwner({ project }), { reviewed });
  consents.change(String(project), (now) => ({
    ...((earlier && now) ?? newState({ project, reviewed })),
    route,
    gate: options.gate ?? earlier?.gate ?? false,
    pause: null,
    failures: 0,
  }));
  return pairStatus(options);
}

export interface TurnedOff {
  was_on: boolean;
  marker_kept: boolean;
}

/** Withdraws the consent. A marker that someone wrote in is theirs, and stays. */
export async function turnOff({ cwd }: Caller): Promise<TurnedOff> {
  const { root } = findRoot(cwd);
  const state = consentAt(root);
  if (state) {
    consents.remove(String(state.project));
    rmSync(editsFile(state), { force: true });
    ringBell();
    const job = state.inFlight?.job;
    if (job) await cancelIfStored(job);
    await unpin(await openRepo(root), [pinOwner(state), ...(job ? [job] : [])]);
  }
  return { was_on: !!state, marker_kept: dropBlankMarker(root) };
}

function inherit(flags: RouteFlags, earlier: Route | undefined): RouteFlags {
  return earlier && !flags.agent && !flags.harness ? repeatRoute(earlier, flags) : flags;
}

function chooseMarker(
  { context = "", include = [], ignore = [] }: OnOptions,
  existing: Marker | null,
): Marker {
  if (!existing) return draftMarker({ context, include, ignore });
  if (!context && include.length + ignore.length === 0) return existing;
  throw usageError(`${MARKER} exists, and is not overwritten.`, "Put the context and patterns in that file.");
}

function newState(known: Pick<Continuous, "project" | "reviewed">) {
  return {
    ...known,
    starting: false,
    inFlight: null,
    findings: [],
    lastFindingNumber: 0,
    notices: [],
    gated: [],
    recent: [],
    reviews: 0,
    usage: null,
  };
}
