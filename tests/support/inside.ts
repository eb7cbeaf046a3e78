// Ways to look at and disturb what claudor keeps to itself, for tests of faults.
import { constants, Database } from "bun:sqlite";
import { existsSync, globSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { eventually, isAlive, type Sandbox } from "./sandbox.ts";

export function openStore(repo: Sandbox): Database {
  const store = new Database(join(repo.state, "claudor.db"));
  // As claudor does: a reader in a read-only home needs the log files to be there.
  store.fileControl(constants.SQLITE_FCNTL_PERSIST_WAL, 1);
  store.run("PRAGMA busy_timeout = 30000");
  return store;
}

export function readRecord(repo: Sandbox, id: string) {
  using store = openStore(repo);
  return JSON.parse(store.query("SELECT record FROM jobs WHERE id = ?").get(id).record);
}

/** `path` is a JSON path into the record, such as `$.inner.leader`. */
export function editRecord(repo: Sandbox, id: string, path: string, value: unknown): void {
  using store = openStore(repo);
  store.run("UPDATE jobs SET record = json_set(record, ?, json(?)) WHERE id = ?", [
    path,
    JSON.stringify(value),
    id,
  ]);
}

export function ageJobs(repo: Sandbox, days: number): void {
  using store = openStore(repo);
  store.run(
    `UPDATE jobs SET ended_at = ended_at - ?1,
     record = json_replace(record, '$.inner.releasedAt', (record ->> '$.inner.releasedAt') - ?1)`,
    [days * 86_400_000],
  );
}

export function supervisorOf(repo: Sandbox, id: string): Promise<number> {
  return eventually(() => readRecord(repo, id).inner.supervisor?.pid);
}

export async function kill(pid: number, signal = "SIGKILL"): Promise<void> {
  process.kill(pid, signal);
  await eventually(() => !isAlive(pid));
}

/** A supervisor tidies up after its job has ended. */
export async function supervisorGone(repo: Sandbox, id: string): Promise<void> {
  const pid = await supervisorOf(repo, id);
  await eventually(() => !isAlive(pid));
}

export function entries(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).sort() : [];
}

/** The jobs, loops and pairings that have pins in a snapshot store. */
export function pinOwners(repo: Sandbox): string[] {
  return globSync("snapshots/*/refs/*", { cwd: repo.state })
    .map((path) => basename(path))
    .sort();
}

/** Runs a shell command just before the next git command that has `word` among its arguments, once. */
export function beforeGit(repo: Sandbox, word: string, command: string): void {
  const armed = join(repo.top, "git-armed");
  writeFileSync(armed, "");
  rmSync(join(repo.binDir, "git"), { force: true });
  const script = `#!/bin/sh
case " $* " in *" ${word} "*) if rm ${armed} 2>/dev/null; then ${command}; fi ;; esac
exec ${Bun.which("git")} "$@"
`;
  writeFileSync(join(repo.binDir, "git"), script, { mode: 0o755 });
}

/** Everything of the user's that a job must leave alone. */
export async function userState(repo: Sandbox) {
  return {
    files: repo.listing(),
    git: await repo.sh(`cat .git/HEAD .git/config; git ls-files --stage; git stash list
      git for-each-ref`),
  };
}
