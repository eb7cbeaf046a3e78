import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ClaudorError, type Failure } from "../errors.ts";
import { type ProcessEnd, type Running, runProcess } from "../process/run-process.ts";
import { scratchPrefix } from "../process/scratch.ts";
import { writePrivate } from "../store/files.ts";
import type { Adapter, Emit, Reading } from "./adapter.ts";
import { BACKGROUND_WAIT_MS, watchBackground } from "./background/watch.ts";
import { agentEnv } from "./credentials.ts";
import { classify, failure } from "./failures.ts";
import { readOutput } from "./read-output.ts";
import { AGENTS } from "./registry.ts";
import { sandboxRefusal } from "./restrictions/required-sandbox.ts";
import type { AgentName, Message, Turn, TurnOptions } from "./types.ts";
import { cliVersion, refuseAgentVersion } from "./versions.ts";

/** How long a program may stay after its closing event, to save its session and give its exit code. */
const LINGER_MS = 500;

/** How long a program has to save its session when it is interrupted. */
const INTERRUPT_MS = 2000;

/** Marks a conversation whose agent could not start its sandbox. */
const NO_SANDBOX = "no-sandbox";

interface Run extends Reading, ProcessEnd {
  remarks: string;
}

/** Runs one turn of an agent that is a program. */
export async function runCli(adapter: Adapter, turn: Turn, options: TurnOptions): Promise<Reading> {
  const { agent } = turn;
  const { label } = AGENTS[agent];
  const cli = requireCli(turn);
  await checkVersion({ ...turn, cli }, options);
  if (adapter.needsVersionCheck) reportVersion(agent, cli, options);

  if (triesSandbox(adapter, turn)) {
    const run = await runOnce(adapter, { ...turn, cli }, options, true);
    const refusedToStart =
      run.exitCode !== 0 &&
      run.ending !== "success" &&
      adapter.sandboxMissing?.test(run.remarks + (run.ending?.message ?? ""));
    if (!refusedToStart || turn.access.level === "all") return judge(agent, run);
    const setting = adapter.requiresSandbox?.(turn);
    if (setting) throw sandboxRefusal(turn, setting);
    writePrivate(join(turn.stateDir, NO_SANDBOX), "");
  }
  options.onEvent({
    type: "warning",
    text: `${label}'s sandbox is not available on this machine, so commands that are not on an allow list are refused.`,
  });
  return judge(agent, await runOnce(adapter, { ...turn, cli }, options, false));
}

/** Gives `attend` the command that opens the turn's session in the agent's own interface, with the turn's restrictions. */
export async function withInterface<T>(
  turn: Turn,
  emit: Emit,
  attend: (argv: string[], env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const cli = requireCli(turn);
  const adapter = (await AGENTS[turn.agent].load()) as Adapter;
  const sandbox = triesSandbox(adapter, turn);
  using scratch = sandbox && turn.access.level === "default" ? createScratch() : null;
  const { args, env, cleanUp } = await adapter.launch(turn, {
    sandbox,
    scratch: scratch?.path,
    interactive: true,
    emit,
  });
  try {
    return await attend([cli, ...args], {
      ...agentEnv(turn.agent, turn.variables),
      ...scratch?.variables,
      ...env,
    });
  } finally {
    cleanUp?.();
  }
}

function requireCli({ agent, cli }: Turn): string {
  if (cli !== null && existsSync(cli)) return cli;
  const { label, install } = AGENTS[agent];
  throw new ClaudorError("cli_missing", `${label} is no longer at ${cli}.`, { fix: install });
}

function triesSandbox(adapter: Adapter, turn: Turn): boolean {
  const failedBefore = turn.access.level !== "all" && existsSync(join(turn.stateDir, NO_SANDBOX));
  return !failedBefore || !!adapter.requiresSandbox?.(turn);
}

/** The job was accepted on a remembered version, which a shim can outdate. */
async function checkVersion(
  turn: Turn & { cli: string },
  { cacheDir, job, signal }: TurnOptions,
): Promise<void> {
  const { agent, cli, cwd, variables } = turn;
  if (!cacheDir || signal.aborted || !AGENTS[agent].program?.oldest) return;
  const env = { ...agentEnv(agent, variables), CLAUDOR_JOB: job };
  refuseAgentVersion(agent, cli, await cliVersion(cli, { cacheDir, env, cwd, signal, fresh: true }));
}

/** Runs beside the turn under its job's mark, so it never delays the turn and never outlives it. */
function reportVersion(agent: AgentName, cli: string, { cacheDir, job, signal, onEvent }: TurnOptions): void {
  if (!cacheDir || signal.aborted) return;
  cliVersion(cli, { cacheDir, env: { ...agentEnv(agent), CLAUDOR_JOB: job } })
    .then((version) => version && onEvent({ type: "session", cliVersion: version }))
    .catch(() => {}); // An unknown version stays unknown.
}

async function runOnce(
  adapter: Adapter,
  turn: Turn & { cli: string },
  options: TurnOptions,
  sandbox: boolean,
  unknownFlags: string[] = [],
): Promise<Run> {
  const { job, signal, transcript, onSpawn, onEvent: emit } = options;
  using scratch = sandbox && turn.access.level === "default" ? createScratch() : null;
  const commandEnds =
    process.platform === "linux" && (scratch || turn.access.level === "all")
      ? join(scratch?.path ?? turn.stateDir, "command-ends")
      : undefined;
  const launch = await adapter.launch(turn, { sandbox, scratch: scratch?.path, commandEnds, emit });
  const { args, stdin, env, session = turn.session, shellsWait, cleanUp } = launch;
  const reader = adapter.reader({ ...turn, session }, (event) => {
    if (event.type === "received") unread.delete(event.id);
    background.onEvent(event);
    emit(event);
  });
  using output = readOutput(reader, { transcript, emit, env });

  const lingered = new AbortController();
  let grace: Timer | undefined;
  const waitMs = turn.backgroundWaitMs ?? BACKGROUND_WAIT_MS;
  using background = watchBackground(reader, {
    job,
    waitMs,
    copy: turn.protect ? realpathSync(turn.root) : undefined,
    commandMark: adapter.commandMark,
    commandEnds: shellsWait ? commandEnds : undefined,
    env,
    emit,
    endTurn: () => lingered.abort(),
  });
  const known = args.filter(
    (arg, at) => !unknownFlags.includes(arg) && !unknownFlags.includes(args[at - 1] ?? ""),
  );
  let { onStarted } = launch;
  let running: Running | undefined;
  let inbox: Disposable | undefined;
  let interrupted: Timer | undefined;
  // The messages that it has yet to take up. One that came during its last reply brings another result.
  const unread = new Set<string>();
  function deliver(message: Message): void {
    if (adapter.messageLine && running?.write(adapter.messageLine(message))) unread.add(message.id);
    else if (!reader.closed() && !interrupted) {
      running?.interrupt();
      interrupted = setTimeout(() => lingered.abort(), INTERRUPT_MS);
    }
  }
  const end = await runProcess([turn.cli, ...known], {
    cwd: turn.cwd,
    env: { ...agentEnv(turn.agent, turn.variables), ...scratch?.variables, ...env },
    stdin,
    keepInputOpen: !!options.inbox && !!adapter.messageLine,
    job,
    signal: AbortSignal.any([signal, lingered.signal]),
    onSpawn,
    onRunning(process) {
      running = process;
      inbox = options.inbox?.(deliver);
    },
    async beforeStop(leader) {
      // An agent that is stopped in mid-turn is told, when it goes on, that its commands were too.
      if (!signal.aborted && !interrupted) await background.lookLast(leader);
    },
    onStderr: output.stderr.push,
    onStdout(chunk) {
      onStarted?.();
      onStarted = undefined;
      output.stdout.push(chunk);
      background.look();
      if (reader.answered?.()) running?.endInput();
      if (reader.closed() && unread.size === 0) {
        grace ??= setTimeout(() => lingered.abort(), LINGER_MS);
      } else {
        clearTimeout(grace);
        grace = undefined;
      }
    },
  }).finally(() => {
    clearTimeout(grace);
    clearTimeout(interrupted);
    inbox?.[Symbol.dispose]();
  });
  cleanUp?.();
  const remarks = output.end();
  if (!signal.aborted) background.end();
  const run = { remarks, ...end, ...reader.finish(), interrupted: !!interrupted };
  const refused = remarks.match(/(?:unknown option|unexpected argument) '(.+?)'/)?.[1];
  const unknown = adapter.optionalFlags?.find(
    (name) => name === refused && known.includes(name) && !run.ending,
  );
  return unknown ? await runOnce(adapter, turn, options, sandbox, [...unknownFlags, unknown]) : run;
}

/** Weighs what the stream said against how the process ended. */
function judge(agent: AgentName, run: Run): Reading {
  const { answer, usage, interrupted } = run;
  return {
    ending: interrupted ? failure(agent, "aborted", "") : verdict(agent, run),
    answer,
    usage,
    interrupted,
  };
}

function verdict(agent: AgentName, { ending, exitCode, killedBy, remarks }: Run): "success" | Failure {
  if (ending !== null && ending !== "success") return ending;
  if (!killedBy && !exitCode) return ending ?? classify(agent, remarks, "no_result");

  const how = killedBy ? `killed by ${killedBy}` : `exit code ${exitCode}`;
  if (ending) return failure(agent, "crash", `${how} after it reported success. ${remarks.slice(-300)}`);
  if (killedBy) return failure(agent, "crash", `${how}. ${remarks.slice(-300)}`);
  const explained = classify(agent, remarks, "crash");
  return explained.code === "crash" ? { ...explained, message: `${explained.message} (${how})` } : explained;
}

/** Caches that a tool cannot run without writing to, and can fill again with no network. */
const CACHES = ["GOCACHE", "GOLANGCI_LINT_CACHE", "CCACHE_DIR", "UV_CACHE_DIR"];

export interface Scratch extends Disposable {
  path: string;
  /** These send the tools there. */
  variables: Record<string, string>;
}

/**
 * Sandboxes make the home folder read-only, with the caches in it. Opening those would let an agent poison the
 * user's own builds, so each turn gets empty ones, in the temporary folder that every sandbox can write.
 */
export function createScratch(): Scratch {
  const path = realpathSync(mkdtempSync(scratchPrefix()));
  return {
    path,
    variables: Object.fromEntries(CACHES.map((name) => [name, join(path, name.toLowerCase())])),
    [Symbol.dispose]() {
      try {
        rmSync(path, { recursive: true, force: true });
      } catch {
        // What the agent made undeletable is no reason to fail its turn.
      }
    },
  };
}
