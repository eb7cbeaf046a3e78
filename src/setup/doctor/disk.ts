import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { advice } from "../../advice.ts";
import { trashFolder } from "../../jobs/change/job-workspace.ts";
import { storedJob } from "../../jobs/records.ts";
import { diskUsage, isDiskShort } from "../../store/disk.ts";
import { provingFolder, savedFolder, spareFolder, stateHome, threadFile } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import { formatSize } from "../../text/size.ts";
import type { Check } from "./check.ts";

type Held = [what: string, bytes: number];

const total = (held: Held[]): number => held.reduce((sum, [, bytes]) => sum + bytes, 0);
const largestFirst = (held: Held[]): string[] =>
  held
    .filter(([, bytes]) => bytes > 0)
    .sort(([, a], [, b]) => b - a)
    .map(([what, bytes]) => `${what} ${formatSize(bytes)}`);

/** What claudor holds on the disk, and for what. */
export function checkDisk(): Check[] {
  const threads = existsSync(threadFile("")) ? readdirSync(threadFile("")) : [];
  const byJob = threads.map((id): Held => [id, diskUsage(threadFile(id))]);
  const purposes = new Map([
    [provingFolder(), "proving copies"],
    [spareFolder(), "spare copies"],
    [join(stateHome(), "snapshots"), "snapshots"],
    [savedFolder(), "saved work"],
    [trashFolder(), "being deleted"],
  ]);
  const others = readdirSync(stateHome())
    .map((name) => join(stateHome(), name))
    .filter((path) => path !== threadFile("") && !purposes.has(path));
  const held: Held[] = [
    ["jobs' copies", total(byJob)],
    ...[...purposes].map(([folder, what]): Held => [what, diskUsage(folder)]),
    ["records and logs", others.reduce((sum, path) => sum + diskUsage(path), 0)],
  ];
  const detail = `${formatSize(total(held))}: ${largestFirst(held).join(", ")}`;
  const copies = largestFirst(byJob.filter(([id]) => existsSync(threadFile(id, "work")) && storedJob(id)));
  const fix = advice`Run \`${{ op: "prune", all: true }}\`, and apply or discard the jobs that are left.`;
  const checks: Check[] = [
    isDiskShort()
      ? { name: "disk", status: "warning", detail: `nearly full; claudor holds ${detail}`, fix }
      : { name: "disk", status: "info", detail },
  ];
  return copies.length > 0
    ? [...checks, { name: "copies", status: "info", detail: listSome(copies, 5) }]
    : checks;
}
