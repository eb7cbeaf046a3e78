// Some agents load a repository's hooks and permissions whatever their flags, and some files are denied to agents.
// Those are moved out of the workspace for the length of a turn, which snapshots do not count as a change.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Bytes, encode, fromLatin1, latin1, NO_BYTES, onDisk } from "../git/bytes.ts";
import { blockingParent, makeParent, parentsOf, statAt } from "./paths.ts";

interface Place {
  path: string;
  folder: string;
}

/** A name too long for the disk goes on inside a folder that ends in `+`. */
const shelf = ({ folder }: Place, path = NO_BYTES): string =>
  join(folder, "withheld", encodeURIComponent(latin1(path)).replace(/.{240}(?=...)/g, "$&+/"));

function namesIn(folder: string): string[] {
  return readdirSync(folder).flatMap((name) =>
    name.endsWith("+") ? namesIn(join(folder, name)).map((rest) => name.slice(0, -1) + rest) : name,
  );
}

export function listWithheld(place: Place): Bytes[] {
  return existsSync(shelf(place)) ? namesIn(shelf(place)).map(decodeURIComponent).map(fromLatin1) : [];
}

export function withhold(place: Place, paths: string[]): void {
  for (const path of paths.map(encode)) {
    if (!statAt(place.path, path)) continue;
    // Behind a link the file lives somewhere else, so the link is what goes.
    const name = parentsOf(path).find((parent) => statAt(place.path, parent)?.isSymbolicLink()) ?? path;
    mkdirSync(dirname(shelf(place, name)), { recursive: true });
    renameSync(onDisk(place.path, name), shelf(place, name));
  }
}

/** What the agent has put in a file's place stays. */
export function returnWithheld(place: Place): void {
  for (const path of listWithheld(place)) {
    if (blockingParent(place.path, path) || statAt(place.path, path)) continue;
    makeParent(place.path, path);
    renameSync(shelf(place, path), onDisk(place.path, path));
  }
  rmSync(shelf(place), { recursive: true, force: true });
}
