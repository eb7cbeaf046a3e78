// One stat walk over the checkout's ignored files, which decides what each copy gets.

import { readFileSync, type Stats } from "node:fs";
import { type Bytes, bytePath, bytes, decode, encode, NO_BYTES } from "../../git/bytes.ts";
import { stateHome } from "../../store/paths.ts";
import { holdsKnownKey, isSecretName } from "../../text/secrets.ts";
import { allFinished } from "../all-finished.ts";
import { assignsSecret } from "../hide-secrets.ts";
import { isInside, parentsOf, within } from "../paths.ts";
import { canClone } from "./clone-folders.ts";
import { breather, hasCode, isSettled, look, namesIn, raw, realPath, sourceStampOf } from "./files.ts";
import { isForProofOnly, type Kind, kindOf, type Zone, zoneOf } from "./kinds.ts";
import { type Entry, recheckLastSurvey } from "./last-survey.ts";
import type { LeftOut } from "./left-out.ts";
import { planLink } from "./links.ts";
import { isWorktree, listIgnored } from "./list-ignored.ts";
import type { Outline } from "./outline.ts";
import { isRustcCache } from "./rustc-cache.ts";

export interface Survey {
  /** A folder comes before what it holds. */
  entries: Entry[];
  leftOut: LeftOut<Bytes>[];
  /** The place in a copy of the checkout, and of each folder outside it that a link was followed to. */
  twins: Map<Bytes, Bytes>;
  startedAt: number;
}

const GB = 1024 ** 3;
/** The most that one ignored folder or file may weigh where it cannot be cloned. Dependencies have no limit. */
const MAX_BYTES = { build: 10 * GB, other: GB };
const BLOCK_BYTES = 4096;
const MAX_KEY_SEARCH_BYTES = 256 * 1024;
/** Our own folders; and Bazel's links to its output, which it keeps for each folder and makes again. */
const NEVER_BROUGHT = /^(\.claudor-(landing|local)|bazel-[^/]+)$/;
const PLACEHOLDER = /^\.(gitignore|gitkeep|keep)$/;

class TooLarge extends Error {}

/** `folder` is where the copy is kept, which tells whether files can be cloned. */
export async function surveyCheckout(
  checkout: string,
  folder: string,
  { outline, signal }: { outline?: Outline; signal: AbortSignal },
): Promise<Survey> {
  const startedAt = Date.now();
  const root = encode(checkout);
  const [{ ignored, included }, lastWith] = await allFinished([
    listIgnored(checkout, outline),
    recheckLastSurvey(root, signal),
  ]);
  const last = lastWith(included);
  const [isIncluded, outermost] = [within(included), new Set(ignored)];
  const store = realPath(encode(stateHome()));
  const breathe = breather(signal);
  const entries: Entry[] = [];
  const leftOut: LeftOut<Bytes>[] = [];
  const twins = new Map([[root, NO_BYTES]]);
  let weight = { build: 0, other: 0 };
  let clones: boolean | undefined;
  let includedIn: Map<Bytes | undefined, Bytes[]> | undefined;

  /** Counts what the next survey could not tell from stamps. */
  let doubts = 0;

  const leaveOut = (path: Bytes, why: LeftOut["why"]): void => {
    leftOut.push({ path, why });
    doubts++;
  };

  const addEntry = (
    path: Bytes,
    source: Bytes,
    stats: Stats,
    zone: Zone,
    kind: Kind,
    link?: Bytes,
  ): Entry => {
    const forAgent = !isForProofOnly(kind) || isIncluded(path);
    const stamp = sourceStampOf(stats);
    const entry: Entry = { path, source, stats, stamp, link, zone, kind, forAgent, lasting: undefined };
    if (!isSettled(stats, startedAt)) doubts++;
    entries.push(entry);
    return entry;
  };

  const addFile = (path: Bytes, source: Bytes, stats: Stats, zone: Zone): void => {
    let kind = kindOf(path, zone, stats);
    if (zone === "unknown" && !isForProofOnly(kind) && holdsKey(source, stats)) kind = "data";
    weigh(addEntry(path, source, stats, zone, kind));
  };

  const weigh = ({ path, source, stats, zone }: Entry): void => {
    if (zone === "dependencies" || !stats.isFile() || isIncluded(path)) return;
    if (path.includes("node_modules/") || path.endsWith(".pyc")) return;
    const scale = zone === "toolBuild" || zone === "build" ? "build" : "other";
    weight[scale] += Math.max(stats.size, BLOCK_BYTES);
    if (weight[scale] <= MAX_BYTES[scale]) return;
    clones ??= canClone(source, folder);
    if (!clones) throw new TooLarge();
  };

  const addFolder = async (path: Bytes, source: Bytes, stats: Stats, outer: Zone): Promise<void> => {
    await breathe();
    const isInPlace = source === bytes`${root}/${path}`;
    const known = isInPlace && last.unchanged(path, outer);
    if (known) {
      for (const entry of known) {
        entries.push(entry);
        weigh(entry);
      }
      return;
    }
    const doubtsBefore = doubts;
    const names = namesIn(source);
    if (names.includes(bytes`.git`)) doubts++;
    const worktree = names.includes(bytes`.git`) && isWorktree(source);
    if (worktree && !isIncluded(path)) return leaveOut(bytes`${path}/`, "another worktree");
    const zone = zoneOf(path, names, outer);
    const entry = addEntry(path, source, stats, zone, "source");
    const first = entries.length;
    for (const name of names) {
      // Bytecode passes for any source of its size and second, and is quick to make again.
      if (name === bytes`__pycache__` && zone !== "dependencies") continue;
      if (name === bytes`.git` && (worktree || !isInside(root, source))) continue;
      if (zone === "toolBuild" && isRustcCache(name, names)) continue;
      // Packages lie deeper. A secret at the very top of their folder is the user's.
      const isUsers =
        zone === "dependencies" &&
        outer !== zone &&
        isSecretName(decode(name)) &&
        !!look(bytes`${source}/${name}`)?.isFile();
      const pending = add(bytes`${path}/${name}`, bytes`${source}/${name}`, isUsers ? "data" : zone);
      if (pending) await pending;
    }
    entry.forAgent = entries.length === first || entries.slice(first).some(({ forAgent }) => forAgent);
    if (isInPlace && doubts === doubtsBefore) entry.lasting = { outer, below: entries.length - first };
  };

  const addLink = (path: Bytes, source: Bytes, stats: Stats, zone: Zone): Promise<void> | undefined => {
    const plan = planLink(source, path, twins);
    if (plan === "leads back") return void leaveOut(path, "leads back to the checkout");
    if (!("link" in plan && plan.byTextAlone)) doubts++;
    if ("link" in plan) return void addEntry(path, source, stats, zone, kindOf(path, zone, stats), plan.link);
    if (!look(plan.follow)?.isDirectory())
      return add(path, plan.follow, isSecretName(decode(plan.follow)) ? "data" : zone);
    twins.set(plan.follow, path);
    // A linked package is someone's checkout, which may have secrets of its own.
    return add(path, plan.follow, zone === "dependencies" ? "build" : zone);
  };

  /** Only a folder needs waiting for. Sockets, pipes and devices are nothing to copy. */
  const add = (path: Bytes, source: Bytes, zone: Zone): Promise<void> | undefined => {
    const failed = (error: unknown): undefined => {
      doubts++;
      if (hasCode(error, "EACCES", "EPERM", "EIO")) leaveOut(path, "unreadable");
      // The user keeps working, and a tool's file may vanish under us.
      else if (!hasCode(error, "ENOENT", "ENOTDIR", "EINVAL")) throw error;
    };
    try {
      const stats = source === store ? undefined : look(source);
      if (stats?.isDirectory()) return addFolder(path, source, stats, zone).catch(failed);
      if (stats?.isSymbolicLink()) return addLink(path, source, stats, zone);
      if (stats?.isFile()) addFile(path, source, stats, zone);
    } catch (error) {
      failed(error);
    }
  };

  // A folder that ignores all its own content, as a new virtual environment does, is listed name by name.
  const holders = new Map<Bytes, Zone>([[bytes`.`, "unknown"]]);
  const addHolder = (path: Bytes): Zone => {
    const known = holders.get(path);
    if (known) return known;
    const [outer, source] = [addHolder(bytePath.dirname(path)), bytes`${root}/${path}`];
    const stats = look(source);
    const names = stats ? namesIn(source) : [];
    const isWhollyIgnored =
      outermost.has(path) ||
      parentsOf(path).some((parent) => outermost.has(parent)) ||
      bytePath.basename(path) === bytes`node_modules` ||
      names.every((name) => outermost.has(bytes`${path}/${name}`) || name.match(PLACEHOLDER));
    const zone = isWhollyIgnored ? zoneOf(path, names, outer) : outer;
    holders.set(path, zone);
    if (stats) addEntry(path, source, stats, zone, "source");
    return zone;
  };

  const addOutermost = async (path: Bytes): Promise<void> => {
    if (path.split("/")[0]?.match(NEVER_BROUGHT) || bytePath.basename(path) === bytes`__pycache__`) return;
    if (store && isInside(store, bytes`${root}/${path}`)) return;
    if (bytePath.basename(bytePath.dirname(path)) === bytes`__pycache__`) return;
    const zone = addHolder(bytePath.dirname(path));
    const before = { entries: entries.length, leftOut: leftOut.length };
    weight = { build: 0, other: 0 };
    try {
      await add(path, bytes`${root}/${path}`, zone);
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      const isFolder = entries[before.entries]?.stats.isDirectory();
      entries.length = before.entries;
      leftOut.length = before.leftOut;
      leftOut.push({ path: isFolder ? bytes`${path}/` : path, why: "too large" });
      for (const [from, to] of twins) if (isInside(path, to)) twins.delete(from);
      includedIn ??= Map.groupBy(included, (inner) => parentsOf(inner).find((each) => outermost.has(each)));
      for (const inner of includedIn.get(path) ?? []) await addOutermost(inner);
    }
  };

  for (const path of ignored) await addOutermost(path);
  last.replace(entries);
  return { entries, leftOut, twins, startedAt };
}

/** Generated source is for the agent, but settings are written as code too. */
function holdsKey(source: Bytes, { size }: Stats): boolean {
  if (size > MAX_KEY_SEARCH_BYTES) return false;
  const text = readFileSync(raw(source), "latin1");
  return (
    holdsKnownKey(text) ||
    (/\.(py|php|rb|[cm]?[jt]s|exs|h|swift|kt)$/.test(decode(source)) && assignsSecret(text))
  );
}
