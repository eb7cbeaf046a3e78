import { advice, inCliWords } from "../../advice.ts";
import { redactor } from "../../agents/credentials.ts";
import { loadSettings } from "../../config/settings.ts";
import { confinementObstacle } from "../../process/confine.ts";
import type { Leftover } from "../../process/leftovers.ts";
import { runShell, type ShellOptions } from "../../process/run-shell.ts";
import { jobFile } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import { oneLine } from "../../text/printable.ts";
import { repoOf } from "../change/job-workspace.ts";
import { confinementFor, pnpmStoreVariables } from "../surroundings/confinement.ts";
import { prepareSurroundings } from "../surroundings/surroundings.ts";
import type { JobContext } from "./context.ts";

export interface CommandOptions {
  /** The top of the copy that it runs in, and where in it. */
  copy: string;
  cwd: string;
  /** The name of the job's file that takes the output. */
  log: string;
  /** At this deadline the command is stopped, and its exit code is null. */
  timeoutMs?: number;
  /** For a command that runs while the agent does: the mark of its processes, in place of the job's id. */
  mark?: string;
  /** Names in the result what it left running, as this one's. Tests may well leave a server, and setup may mean to. */
  role?: "Setup" | "The proof";
  onOutput?(chunk: Uint8Array): void;
}

export interface CommandResult {
  exitCode: number | null;
  output: string;
  /** Whether the checkout, the store and the hosts' settings were read-only to it. */
  confined: boolean;
}

/** Warnings and notes are stored as words, so these must hold for a person and for a host's model alike. */
export const TO_LIFT_SANDBOX = inCliWords(
  advice`the user can run \`${{ op: "config", key: "proofSandbox", value: "false" }}\`.`,
);

/** For a confined command that failed through no fault of the job's. */
export const SANDBOX_ADVICE = `It ran in a sandbox, with the checkout read-only, and sandboxes do not nest. If that is the cause, ${TO_LIFT_SANDBOX}`;

/** Runs one of the user's own commands, such as setup or proof, as a part of the job. */
export async function runCommand(
  run: JobContext,
  command: string,
  { copy, cwd, log, timeoutMs, mark, role, onOutput }: CommandOptions,
): Promise<CommandResult> {
  const setting = await settingOf(run, command, copy);
  const result = await runShell(command, {
    ...setting,
    cwd,
    job: mark ?? run.job.id,
    signal: timeoutMs ? AbortSignal.any([run.signal, AbortSignal.timeout(timeoutMs)]) : run.signal,
    log: jobFile(run.job.id, log),
    onSpawn: (leader) => void (mark || run.update({ runtime: { leader } })),
    onOutput,
    onLeftovers: role && ((left) => nameLeftovers(run, role, left)),
  });
  run.signal.throwIfAborted();
  return { ...result, confined: setting.confinement !== undefined };
}

function nameLeftovers(run: JobContext, role: CommandOptions["role"], left: Leftover[]): void {
  const redact = redactor();
  const named = left.filter(({ isService }) => role === "Setup" || !isService);
  const commands = [...new Set(named.map(({ command }) => oneLine(redact(command))))];
  if (commands.length > 0)
    run.warn(`${role} did not wait for what it started, which was stopped: ${listSome(commands)}`);
}

async function settingOf(
  run: JobContext,
  command: string,
  copy: string,
): Promise<Pick<ShellOptions, "variables" | "confinement">> {
  const checkout = run.job.repo;
  if (copy === checkout) return { variables: { CLAUDOR_CHECKOUT: checkout } };
  const [surroundings, confines] = await Promise.all([
    prepareSurroundings(checkout, copy, command),
    canConfine(run),
  ]);
  if (!confines) return { variables: surroundings.variables };
  return {
    variables: { ...pnpmStoreVariables(checkout), ...surroundings.variables },
    confinement: await confinementFor(await repoOf(run.job), copy, surroundings),
  };
}

export async function canConfine(run: JobContext): Promise<boolean> {
  if (!(await loadSettings(run.job.repo)).get("proofSandbox")) return false;
  const obstacle = await confinementObstacle();
  if (obstacle) {
    run.warn(
      `Setup and proof run without a sandbox (${obstacle}), so they can write to your checkout and settings. To accept that, ${TO_LIFT_SANDBOX}`,
    );
  }
  return obstacle === null;
}
