import { Database } from "bun:sqlite";
import { mkdirSync, writeFileSync } from "node:fs";
import { open, readFile } from "node:fs/promises";
import { join } from "node:path";
import { BINARY, eventually, type Sandbox } from "../tests/support/sandbox.ts";
import { type Sample, timeProcess, whole } from "./measure.ts";

export const claudor = (
  repo: Sandbox,
  args: string[],
  options?: { stdin?: string; accept?: number[] },
): Sample => whole(repo, [BINARY, ...args], options);

export const timeClaudor = (repo: Sandbox, ...args: string[]) => timeProcess(repo, [BINARY, ...args]);

export const APPROVAL = JSON.stringify({
  verdict: "APPROVED",
  summary: "Fine.",
  findings: [],
  coverage: ["all"],
  limitations: [],
});

/** Puts a Cursor on PATH that takes no time of its own: `body` is shell, between its first and last event. */
export function instantAgent(repo: Sandbox, body = "", answer = "Done."): void {
  const emit = (event: object) =>
    `cat <<'EOF'\n${JSON.stringify({ ...event, session_id: "7b710922-0e62-4878-8d70-c780dae6a464" })}\nEOF`;
  const script = [
    "#!/bin/sh",
    '[ "$1" = --version ] && exec echo 2026.11.22-e9042b2',
    `[ "$1" = status ] && exec echo '{"isAuthenticated": true}'`,
    'case " $* " in *" -p "*) ;; *) exit 1 ;; esac',
    "cat >/dev/null",
    emit({ type: "system", subtype: "init", model: "Composer 2.5" }),
    body,
    emit({ type: "assistant", message: { content: [{ type: "text", text: answer }] } }),
    emit({
      type: "result",
      subtype: "success",
      is_error: false,
      result: answer,
      usage: { inputTokens: 1, outputTokens: 1 },
    }),
  ];
  writeFileSync(join(repo.binDir, "cursor-agent"), `${script.join("\n")}\n`, { mode: 0o755 });
}

/** A point in an instant agent's script, passed through a named pipe so that neither side polls. */
export async function checkpoint(repo: Sandbox, name: string) {
  const path = join(repo.top, name);
  await repo.exec(["mkfifo", path]);
  return {
    announce: `echo $PPID > ${path}`,
    /** Resolves to the supervisor's process id. */
    announced: async () => Number(await readFile(path, "utf8")),
    hold: `read _ < ${path}`,
    /** Resolves once the agent is held, to the function that lets it go. */
    async held() {
      const pipe = await open(path, "w");
      return () => pipe.close();
    },
  };
}

/** Times `delegate` until its agent is running, then frees the job's files. */
export async function agentStart(repo: Sandbox): Promise<Sample> {
  const start = await checkpoint(repo, "start");
  instantAgent(repo, start.announce);
  return async () => {
    await repo.sh("sync");
    const began = performance.now();
    const { stdout: id } = timeClaudor(repo, "delegate", "work");
    await start.announced();
    return dropAfter(repo, id, performance.now() - began);
  };
}

export async function dropAfter(repo: Sandbox, id: string, ms: number): Promise<number> {
  await repo.sh(`claudor cancel ${id}; claudor discard ${id}`);
  await quiet(repo);
  return ms;
}

export function writeFiles(root: string, count: number, { prefix = "src", bytes = 1000 } = {}): void {
  for (let number = 0; number < count; number++) {
    const folder = join(root, prefix, `p${Math.floor(number / 500)}`, `m${Math.floor(number / 25) % 20}`);
    if (number % 25 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, `f${number}.ts`),
      `export const value${number} = ${number};\n`.padEnd(bytes, `// ${number}\n`),
    );
  }
}

/** Grows the store to `count` jobs, by copying the record of a real one under new ids. */
export function copyJob(repo: Sandbox, id: string, count: number): void {
  using store = new Database(join(repo.state, "claudor.db"));
  store.run("PRAGMA busy_timeout = 30000");
  const have = store.query("SELECT count(*) AS n FROM jobs").get().n;
  const copies = `WITH RECURSIVE n(i) AS (SELECT ${have} UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ${count}), copies(copy) AS (SELECT printf('0%05x', i) FROM n)`;
  for (const [name, key] of [
    ["jobs", "id"],
    ["history", "job"],
  ]) {
    const columns = store
      .query(`SELECT name FROM pragma_table_info('${name}') WHERE name != 'seq'`)
      .values()
      .flat();
    const values = columns.map((column) =>
      ["id", "job", "family", "record"].includes(column) ? `replace(${column}, ?1, copy)` : column,
    );
    store.run(
      `${copies} INSERT INTO ${name} (${columns}) SELECT ${values} FROM ${name}, copies WHERE ${key} = ?1`,
      [id],
    );
  }
  store.run("PRAGMA wal_checkpoint(TRUNCATE)");
}

/** Supervisors tidy up after their jobs end, which would slow whatever is measured next. */
export async function quiet(repo: Sandbox): Promise<void> {
  const busy = () => Bun.spawnSync(["ps", "-A", "-o", "args="]).stdout.toString().split("\n");
  await eventually(
    () => !busy().some((line) => line.startsWith(`${BINARY} s`)),
    `claudor is idle in ${repo.top}`,
  );
}

export const hookPayload = (repo: Sandbox, event: string) =>
  JSON.stringify({
    hook_event_name: event,
    session_id: "bench",
    transcript_path: join(repo.home, "bench.jsonl"),
    cwd: repo.root,
    tool_name: "Edit",
    tool_input: { file_path: "README.md" },
  });
