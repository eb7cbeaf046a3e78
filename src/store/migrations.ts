import type { Database } from "bun:sqlite";

/** Step N takes a store from format N to N + 1. A released step never changes. */
const MIGRATIONS = [
  `
  CREATE TABLE projects (id INTEGER PRIMARY KEY, root TEXT NOT NULL UNIQUE, identity TEXT);
  CREATE INDEX projects_identity ON projects (identity);

  -- The record is the truth. The other columns are derived from it, for indexes.
  CREATE TABLE jobs (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    project INTEGER NOT NULL REFERENCES projects,
    family TEXT NOT NULL,
    parent TEXT,
    ended_at INTEGER,
    kept INTEGER NOT NULL,
    news INTEGER NOT NULL,
    troubled INTEGER NOT NULL DEFAULT 0,
    origin TEXT,
    host_session TEXT,
    host_pid INTEGER,
    record TEXT NOT NULL
  );
  CREATE INDEX jobs_listed ON jobs (project, seq) WHERE parent IS NULL;
  CREATE INDEX jobs_family ON jobs (family);
  CREATE INDEX jobs_active ON jobs (seq) WHERE ended_at IS NULL;
  CREATE INDEX jobs_kept ON jobs (project, parent, troubled) WHERE kept;
  CREATE INDEX jobs_news ON jobs (project, origin) WHERE news;
  CREATE INDEX jobs_news_session ON jobs (host_session) WHERE news;
  CREATE INDEX jobs_news_pid ON jobs (host_pid) WHERE news;
  CREATE INDEX jobs_expiring ON jobs (ended_at) WHERE NOT kept;

  -- One row per ended agent job. It outlives pruning.
  CREATE TABLE history (
    ended_at INTEGER NOT NULL, job TEXT NOT NULL, agent TEXT NOT NULL, model TEXT, role TEXT NOT NULL,
    state TEXT NOT NULL, error TEXT, resets_at TEXT, elapsed_ms INTEGER NOT NULL,
    input_tokens INTEGER, output_tokens INTEGER, cost_usd REAL, proof_passed INTEGER
  );
  CREATE INDEX history_time ON history (ended_at);

  -- The history as amounts to add up, and those summed by the hour, so that a total stays quick after years.
  CREATE VIEW amounts AS SELECT
    ended_at AS time, agent, coalesce(model, '') AS model, 1 AS jobs, state IN ('failed', 'crashed') AS failed,
    elapsed_ms, coalesce(input_tokens, 0) AS input, coalesce(output_tokens, 0) AS output,
    coalesce(cost_usd, 0) AS cost, input_tokens IS NULL AS no_tokens, cost_usd IS NULL AS no_cost,
    proof_passed IS NOT NULL AS proofs, proof_passed IS 1 AS passed, rowid AS entry
  FROM history;
  CREATE TABLE hourly_amounts (
    time, agent, model, jobs, failed, elapsed_ms, input, output, cost, no_tokens, no_cost, proofs, passed,
    PRIMARY KEY (time, agent, model)
  ) WITHOUT ROWID;
  CREATE TRIGGER history_added AFTER INSERT ON history BEGIN
    INSERT INTO hourly_amounts
    SELECT time - time % 3600000, agent, model, jobs, failed, elapsed_ms, input, output, cost, no_tokens, no_cost,
      proofs, passed FROM amounts WHERE entry = NEW.rowid
    ON CONFLICT DO UPDATE SET jobs = jobs + 1, failed = failed + excluded.failed,
      elapsed_ms = elapsed_ms + excluded.elapsed_ms, input = input + excluded.input,
      output = output + excluded.output, cost = cost + excluded.cost, no_tokens = no_tokens + excluded.no_tokens,
      no_cost = no_cost + excluded.no_cost, proofs = proofs + excluded.proofs, passed = passed + excluded.passed;
  END;

  CREATE TABLE documents (
    kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, key)
  );
  `,
  // Format 2. Its records have fields that format 1's readers would misread, such as a proof's evidence. The tables
  // of format 1 keep their columns, since a supervisor that runs on through the upgrade still writes to them.
  `
  -- A document that could not be read, kept from before it was replaced.
  CREATE TABLE damaged_documents (kind TEXT NOT NULL, key TEXT NOT NULL, value, replaced_at INTEGER NOT NULL);

  -- The inbox's groups, as jobs/trays.ts reads them: a pass that 0.1 recorded needs the user, and an answer is no change.
  CREATE INDEX jobs_stuck ON jobs (project, parent, troubled) WHERE troubled = 3;
  UPDATE jobs SET troubled = CASE
      WHEN record ->> '$.applied' OR json_array_length(record, '$.files') = 0 THEN 2
      ELSE record ->> '$.proof' IS NOT NULL
    END
  WHERE kept AND NOT troubled AND json_valid(record);
  `,
];

export const STORE_FORMAT = MIGRATIONS.length;

export function storeFormat(database: Database): number {
  return database.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
}

export function migrate(database: Database): void {
  database
    .transaction(() => {
      for (const step of MIGRATIONS.slice(storeFormat(database))) database.run(step);
      database.run(`PRAGMA user_version = ${STORE_FORMAT}`);
    })
    .immediate();
}
