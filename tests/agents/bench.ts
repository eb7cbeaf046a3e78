import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runTurn } from "../../src/agents/run-turn.ts";
import type { AgentName, Turn, TurnEvent, TurnOptions } from "../../src/agents/types.ts";

// Sandboxes leave the temporary folder writable, so what they must protect has to be elsewhere.
const SCRATCH = join(import.meta.dir, "../../.tools/scratch");
export const inTemporaryFolder = /^(\/private)?(\/tmp|\/var\/tmp|\/var\/folders)\//.test(SCRATCH);
if (inTemporaryFolder) console.warn("Skipping: sandbox boundaries cannot be tested from a temporary folder");

/** What a list of events amounts to. */
export function digest(events: TurnEvent[]) {
  const texts = (type: string) =>
    events.flatMap((event) => (event.type === type && "text" in event ? event.text : []));
  const facts = events.filter((event) => event.type === "session");
  return {
    session: facts.findLast((event) => event.session)?.session ?? null,
    model: facts.findLast((event) => event.model)?.model ?? null,
    cliVersion: facts.findLast((event) => event.cliVersion)?.cliVersion ?? null,
    messages: texts("message"),
    warnings: texts("warning"),
    /** As "kind target: outcome". */
    tools: events.flatMap((event) =>
      event.type === "tool_finished" ? `${event.call.kind} ${event.call.target}: ${event.outcome}` : [],
    ),
  };
}

/** A throwaway home and project for running turns. Until it is disposed, the process has only its variables. */
export function bench(agent: AgentName) {
  mkdirSync(SCRATCH, { recursive: true });
  const dir = realpathSync(mkdtempSync(join(SCRATCH, "turn-")));
  const [home, binDir, root, checkout] = ["home", "bin", "project", "checkout"].map((name) => {
    mkdirSync(join(dir, name));
    return join(dir, name);
  }) as [string, string, string, string];

  const original = { ...process.env };
  const replaceEnv = (env: NodeJS.ProcessEnv) => {
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, env);
  };
  replaceEnv({ HOME: home, PATH: `${binDir}:/usr/bin:/bin`, GIT_CEILING_DIRECTORIES: dir });
  Bun.spawnSync(["git", "init", "-q", root], { env: process.env });

  const job = crypto.randomUUID();
  const transcript = join(dir, "transcript");
  const defaults: Turn = {
    agent,
    cli: join(binDir, agent === "cursor" ? "cursor-agent" : agent),
    model: null,
    effort: null,
    access: { level: "default", run: [] },
    prompt: "Do the task.",
    session: null,
    cwd: root,
    root,
    protect: null,
    stateDir: join(dir, "state"),
  };

  return {
    ...{ dir, home, binDir, root, checkout, job, defaults },
    write(path: string, text: string, mode = 0o644) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), text, { mode });
    },
    /** The text of a file under `dir`, or null. */
    read: (path: string) =>
      Bun.file(join(dir, path))
        .text()
        .catch(() => null),
    transcript: () => readFileSync(transcript, "utf8"),
    async run(turn: Partial<Turn> = {}, options: Partial<TurnOptions> = {}) {
      const events: TurnEvent[] = [];
      const result = await runTurn(
        { ...defaults, ...turn },
        {
          job,
          transcript,
          signal: new AbortController().signal,
          onSpawn() {},
          ...options,
          onEvent(event) {
            events.push(event);
            options.onEvent?.(event);
          },
        },
      );
      return { ...result, ...digest(events), events };
    },
    [Symbol.dispose]() {
      replaceEnv(original);
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
