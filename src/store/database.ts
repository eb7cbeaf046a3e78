import { constants, Database, type SQLQueryBindings } from "bun:sqlite";
import { chmodSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ClaudorError } from "../errors.ts";
import { corrupt, explain, isUnwritable } from "./failures.ts";
import { lockFile, lockSync } from "./lock.ts";
import { migrate, STORE_FORMAT, storeFormat } from "./migrations.ts";
import { stateHome, storePath } from "./paths.ts";

let connection: Database | undefined;
/** The store could not be migrated, as in a shell that may only read. Nothing is written to it until it is. */
let outdated = false;
let hasWritten = false;

export function rows<Row>(sql: string, ...values: SQLQueryBindings[]): Row[] {
  return withStore((database) => database.query<Row, SQLQueryBindings[]>(sql).all(...values));
}

export function row<Row>(sql: string, ...values: SQLQueryBindings[]): Row | undefined {
  return rows<Row>(sql, ...values)[0];
}

export function execute(sql: string, ...values: SQLQueryBindings[]): void {
  prepareToWrite();
  rows(sql, ...values);
}

/** Immediate, because a read that later turns into a write fails at once when another writer got in between. */
export function transaction<T>(work: () => T): T {
  prepareToWrite();
  return withStore((database) => database.transaction(work).immediate());
}

function prepareToWrite(): void {
  withStore(migrateIfOutdated);
  hasWritten = true;
}

/** One that is on the disk when this returns. Any other outlasts a crash, but not a power cut. */
export function durableTransaction<T>(work: () => T): T {
  withStore((database) => database.run("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON"));
  try {
    return transaction(work);
  } finally {
    withStore((database) => database.run("PRAGMA synchronous = NORMAL; PRAGMA fullfsync = OFF"));
  }
}

function migrateIfOutdated(database: Database): void {
  if (outdated) migrate(database);
  outdated = false;
}

function withStore<T>(use: (database: Database) => T): T {
  try {
    connection ??= open();
    return use(connection);
  } catch (error) {
    throw explain(error);
  }
}

function open(): Database {
  if (!existsSync(storePath())) create();
  const database = new Database(storePath(), { readwrite: true });
  // With the log files left in place, a shell that may not write here can still read.
  database.fileControl(constants.SQLITE_FCNTL_PERSIST_WAL, 1);
  database.run("PRAGMA busy_timeout = 30000; PRAGMA synchronous = NORMAL");
  const format = storeFormat(database);
  if (format === 0) throw corrupt("it has no tables");
  if (format > STORE_FORMAT) {
    throw new ClaudorError(
      "store_newer",
      `${storePath()} was written by a newer claudor (format ${format}).`,
      {
        fix: "Upgrade claudor. The store was left as it is.",
      },
    );
  }
  outdated = format < STORE_FORMAT;
  try {
    migrateIfOutdated(database);
  } catch (error) {
    if (!isUnwritable(explain(error))) throw error;
  }
  process.once("exit", closeAfterReading);
  return database;
}

/** Left to Bun, every exit would flush the log to the disk, and a statusline would wait for what jobs have written. */
function closeAfterReading(): void {
  if (hasWritten) return;
  // The last to close still flushes it, and with this leaves it empty for the next.
  connection?.run("PRAGMA journal_size_limit = 0");
  connection?.close();
  connection = undefined;
}

/** Built aside and renamed into place, so a store without tables is always a damaged one. */
function create(): void {
  const home = stateHome();
  mkdirSync(home, { recursive: true });
  chmodSync(home, 0o700);
  using _only = lockSync(lockFile("store"));
  if (existsSync(storePath())) return;
  // A home folder kept in git must not take workspaces into its own snapshots.
  writeFileSync(join(home, ".gitignore"), "*\n", { flag: "a", mode: 0o600 });
  const draft = `${storePath()}.${process.pid}`;
  writeFileSync(draft, "", { mode: 0o600 });
  try {
    const database = new Database(draft);
    migrate(database);
    database.run("PRAGMA journal_mode = WAL");
    database.close(true);
    // SQLite would replay the log of a store that was moved away into this one.
    for (const log of ["-wal", "-shm"].map((suffix) => storePath() + suffix)) {
      if (existsSync(log)) renameSync(log, `${log}.old`);
    }
    renameSync(draft, storePath());
  } finally {
    rmSync(draft, { force: true });
  }
}
