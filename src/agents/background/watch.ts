// What an agent leaves running: a command that its CLI waits for, one that it cuts short, or one that was detached.
import {
  findLeftovers,
  inspect,
  isShell,
  type Leftover,
  lasting,
  namesOnlyServices,
} from "../../process/leftovers.ts";
import { type ListedProcess, listProcesses } from "../../process/list-processes.ts";
import { inSandboxOf, orphansIn } from "../../process/strays.ts";
import { listSome } from "../../text/count.ts";
import { formatDuration } from "../../text/duration.ts";
import { oneLine } from "../../text/printable.ts";
import { shellUnquote } from "../../text/shell-quote.ts";
import type { Emit, Reader } from "../adapter.ts";
import { redactor } from "../credentials.ts";
import type { Turn, TurnEvent } from "../types.ts";
import { COMMAND_MARK, WAITER, watchCommandEnds } from "./command-end.ts";
import { CUT_SHORT_NOTE, STILL_RUNNING_NOTE } from "./unfinished.ts";

export const BACKGROUND_WAIT_MS = 120_000;

/** What is alive this long after its command has ended was not killed with it. */
const OUTLIVES_MS = 1000;

/** How often to look at commands that will die with the turn. Without /proc, a look starts programs. */
const POLL_MS = process.platform === "linux" ? 500 : 3000;

/** The programs that agents put around a command. */
const SANDBOX = /^(\S*\/)?(bwrap|codex-linux-sandbox|cursorsandbox)( |$)/;

export interface BackgroundWatch extends Disposable {
  /** Call it after each piece of output. */
  look(): void;
  onEvent(event: TurnEvent): void;
  /** Call it when the agent has answered, before what is left is stopped. */
  lookLast(leader: number): Promise<void>;
  /** Call it once the program has gone. */
  end(): void;
}

interface WatchOptions {
  job: string;
  waitMs: number;
  /** The real path of the job's copy, if it has one. */
  copy?: string;
  /** The variable that tells the agent's commands from its helpers. */
  commandMark: string;
  /** The folder in which its shells wait, if they do. */
  commandEnds?: string;
  /** What the agent has besides our variables, which may hold keys. */
  env?: Record<string, string>;
  emit: Emit;
  /** For an agent that has already given its result. Any other gives it once the command is gone. */
  endTurn(): void;
}

/** The value of a flag with which a CLI bounds the wait itself. */
export function waitSeconds({ backgroundWaitMs = BACKGROUND_WAIT_MS }: Turn): string {
  return String(Math.ceil(backgroundWaitMs / 1000));
}

export function watchBackground(reader: Reader, options: WatchOptions): BackgroundWatch {
  const { job, waitMs, copy, commandMark, commandEnds, env, emit, endTurn } = options;
  let timers: Timer[] = [];
  let shown: string | null = null;
  let timedOut: string[] | undefined;
  const openCalls = new Set<string>();
  const detached = new Set<string>();
  const stopped = new Set<Leftover>();
  // A CLI names the commands that it stops, and only their processes show what they are.
  let lastSeen: Leftover[] = [];
  const lookAtCommands = (before = lastSeen, { isAnswering = false } = {}): Leftover[] => {
    const found = leftByCommands(job, commandMark);
    // A server that is being stopped has already closed its port, and may outlive the work that ran beside it.
    const asBefore = ({ keys }: Leftover) =>
      before.find((seen) => (seen.isService || isAnswering) && keys.every((key) => seen.keys.includes(key)));
    if (found.length > 0) lastSeen = found.map((each) => asBefore(each) ?? each);
    return found;
  };
  // A CLI that cannot wait kills its commands as it answers, when it is too late to look.
  let polled: Leftover[] = [];
  const poll = (): void => {
    polled = openCalls.size > 0 && !reader.closed() ? lookAtCommands(polled) : [];
  };
  const polling = reader.background ? undefined : setInterval(poll, POLL_MS);

  async function onCommandEnd(mark: string): Promise<void> {
    if (reader.closed()) return;
    for (const left of await lasting(() => leftByCommands(job, COMMAND_MARK, { mark }))) {
      stopped.add(left);
      const goesOn = () => listProcesses("").some(({ key }) => left.keys.includes(key));
      setTimeout(() => goesOn() && stopped.delete(left), OUTLIVES_MS).unref();
    }
  }
  const ends = commandEnds ? watchCommandEnds(commandEnds, onCommandEnd) : null;

  return {
    look() {
      for (const timer of timers) clearTimeout(timer);
      const left = reader.background?.() ?? null;
      const what = left?.commands.join(", ");
      const phase = left && `waiting up to ${formatDuration(waitMs)} for a background command: ${what}`;
      if (phase !== shown) emit({ type: "phase", text: phase });
      shown = phase;
      if (!left) return;
      const giveUp = (): void => {
        timedOut = left.commands;
        if (left.pids) stopOwn(job, left.pids);
        else endTurn();
      };
      timers = [setTimeout(lookAtCommands, waitMs * 0.8), setTimeout(giveUp, waitMs)];
    },
    onEvent(event) {
      if (event.type === "message" && openCalls.size > 0) lookAtCommands(lastSeen, { isAnswering: true });
      if (event.type === "tool_started" && event.call.kind === "shell") {
        openCalls.add(event.call.id);
        lastSeen = [];
      }
      if (event.type !== "tool_finished" || !openCalls.delete(event.call.id)) return;
      if (openCalls.size > 0) lookAtCommands();
      if (event.outcome === "ok" && detaches(event.call.target)) detached.add(oneLine(event.call.target));
    },
    async lookLast(leader) {
      for (const left of await lasting(() => leftByCommands(job, commandMark, { leader, copy })))
        stopped.add(left);
    },
    end() {
      const allServe = lastSeen.length > 0 && lastSeen.every(({ isService }) => isService);
      const commands = timedOut ?? reader.unfinished?.() ?? [];
      // Names cannot outvote a process that was seen at work. They only tell which command that belongs to.
      const namesCount = lastSeen.length === 0 || !commands.every(namesOnlyServices);
      const named = commands.map((command) => ({
        command,
        isService: allServe || (namesCount && namesOnlyServices(command)),
        writing: lastSeen.flatMap(({ writing }) => writing),
        keys: [] as string[],
      }));
      const redact = redactor(env);
      const alive = new Set(stopped.size > 0 ? listProcesses("").map(({ key }) => key) : []);
      const all = [...named, ...stopped].map((each) => ({ ...each, command: oneLine(redact(each.command)) }));
      const {
        services = [],
        others = [],
        serving = [],
        running = [],
      } = Object.groupBy(all, ({ isService, keys }) => {
        if (keys.some((key) => alive.has(key))) return isService ? "serving" : "running";
        return isService ? "services" : "others";
      });
      const list = (some: typeof all): string => listSome([...new Set(some.map(({ command }) => command))]);
      if (others.length > 0) emit({ type: "warning", text: `${CUT_SHORT_NOTE}${list(others)}` });
      if (services.length > 0)
        emit({ type: "warning", text: `Stopped what the agent left in the background: ${list(services)}` });
      if (running.length > 0) emit({ type: "warning", text: `${STILL_RUNNING_NOTE}${list(running)}` });
      if (serving.length > 0)
        emit({
          type: "warning",
          text: `Left running in the job's copy, since it may be yours: ${list(serving)}`,
        });
      for (const { command, writing } of [...services, ...serving])
        emit({ type: "stopped_writing", command, files: writing });
      // A sandbox that we cannot look into may have killed it.
      if (all.length === 0 && detached.size > 0)
        emit({
          type: "warning",
          text: `The agent detached a command, and nothing waited for it. If it was still running, it was cut short: ${listSome([...detached])}`,
        });
    },
    [Symbol.dispose]() {
      for (const timer of timers) clearTimeout(timer);
      clearInterval(polling);
      ends?.[Symbol.dispose]();
    },
  };
}

/**
 * What bears `variable`, or has shed our variables in a command's sandbox or in `copy`. With `mark`, only that
 * command's; with `leader`, only what is no longer under it.
 */
function leftByCommands(
  job: string,
  variable: string,
  { mark, leader, copy }: { mark?: string; leader?: number; copy?: string } = {},
): Leftover[] {
  return findLeftovers(job, (own, all) => {
    const marked = own
      .filter(({ command }) => !SANDBOX.test(command))
      .filter((each) => (mark ? each.variable(variable) === mark : each.variable(variable)));
    const waiters = marked.filter(({ command }) => command.includes(` ${WAITER} `)).map(({ pid }) => pid);
    const ending = waiters.flatMap((pid) => lineOf(pid, all));
    const strays = [...waiters.flatMap((pid) => inSandboxOf(pid, all)), ...(copy ? orphansIn(copy, all) : [])]
      .filter(({ pid }) => !ending.includes(pid))
      .map(inspect)
      .filter((each) => !each.variable("CLAUDOR_JOB") && !SANDBOX.test(each.command));
    const chosen = new Set(
      [...marked, ...strays].filter(
        ({ pid }) => !lineOf(pid, all).some((each) => each === leader || waiters.includes(each)),
      ),
    );
    // A shell that has set the variable does not show it, and nor do its subshells.
    for (const { parent } of chosen) {
      const shell = own.find(({ pid, command }) => pid === parent && isShell(command));
      if (shell && !ending.includes(shell.pid)) chosen.add(shell);
    }
    return [...chosen];
  });
}

/** A process and its ancestors. */
function lineOf(start: number, all: ListedProcess[]): number[] {
  const line = new Set([start]);
  for (const pid of line) line.add(all.find((each) => each.pid === pid)?.parent ?? start);
  return [...line];
}

/** Whether a command ends a part with `&`, and neither waits for that nor stops it. No CLI follows such a process. */
function detaches(command: string): boolean {
  const wrapped = command.match(/^\S*sh -l?c (.*)$/s)?.[1];
  const script = (wrapped && shellUnquote(wrapped)) ?? command;
  const bare = script
    .replace(/<<-? *['"]?(\w+)['"]?(.*)[\s\S]*?\n\s*\1$/gm, "$2")
    .replace(/'[^']*'|"(?:[^"\\]|\\.)*"|\\.|(?<!\S)#.*/g, "");
  return /(?<![&<>|])&(?![&>])(?![\s\S]*\b(wait|p?kill)\b)/.test(bare);
}

/** The ids come from the agent's output, so only processes that bear the job's mark are signalled. */
function stopOwn(job: string, pids: number[]): void {
  for (const { pid, group, marked } of listProcesses(`CLAUDOR_JOB=${job}`)) {
    try {
      if (marked && (pids.includes(pid) || pids.includes(group))) process.kill(pid, "SIGKILL");
    } catch {
      // It has just gone.
    }
  }
}
