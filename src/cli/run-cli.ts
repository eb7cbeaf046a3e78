import { inHostSandbox } from "../config/host.ts";
import { ClaudorError, EXIT, type ExitCode, toFailure, usageError } from "../errors.ts";
import { failureText, jsonText } from "../render/advice.ts";
import { showPath } from "../text/printable.ts";
import type { Command } from "./command.ts";
import { loadCommand } from "./commands.ts";
import { onTerminal, print, say, tell } from "./output.ts";
import { parse } from "./parse.ts";

/** The one place where results become output and errors become exit codes. */
export async function runCli(argv: string[]): Promise<ExitCode> {
  const flagsEnd = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const json = argv.slice(0, flagsEnd).includes("--json");
  try {
    return await dispatch(argv[0] === "--json" ? argv.slice(1) : argv, json);
  } catch (error) {
    const failure = toFailure(error);
    const inWords = (): void => tell(`claudor: ${failureText(failure)}`);
    // What failed may be stdout itself.
    await (json ? print(jsonText({ error: failure })).catch(inWords) : inWords());
    if (failure.code === "internal" && process.env.CLAUDOR_DEBUG) console.error(error);
    return error instanceof ClaudorError ? error.exit : EXIT.failed;
  }
}

async function dispatch(argv: string[], json: boolean): Promise<ExitCode> {
  const found = await findCommand(argv);
  if (!found) return (await import("./help.ts")).runWithoutCommand(argv, currentFolder);
  const { name, command, rest } = found;
  const [first = "-"] = rest;
  if (["proof", "inspect", "review"].includes(name) && /^[^-\s]\S*$/.test(first))
    await (await import("./guesses.ts")).refuseMisplaced(name, first, currentFolder());
  const { args, flags, idLeftOut } = await parse(name, command.operation, rest);
  if (flags.help) return (await import("./help.ts")).printCommandHelp(name, command.operation);

  if (!json && onTerminal()) await (await import("../render/colors.ts")).enableColors();
  if (!command.standalone)
    for (const note of await (await import("../jobs/run/reap.ts")).recoverLandings()) tell(note);
  const cwd = await projectFolder();
  if (idLeftOut) {
    const typed = { name, words: rest, writes: !flags.check };
    args.unshift(await (await import("./only-job.ts")).onlyJob(typed, idLeftOut, cwd));
  }
  const invocation = { args, flags, json, cwd, runCli };
  let data: unknown;
  try {
    data = await command.run(invocation);
  } catch (error) {
    if (!inHostSandbox()) throw error;
    throw (await import("./from-sandbox.ts")).fromSandbox(error, name, command.operation, flags);
  }
  const output = json
    ? jsonText(command.json ? await command.json(data, invocation) : data)
    : await command.text(data, invocation);
  if (output) await (json || command.verbatim || typeof output !== "string" ? print(output) : say(output));
  return command.exit?.(data, invocation) ?? EXIT.ok;
}

async function findCommand(
  argv: string[],
): Promise<{ name: string; command: Command; rest: string[] } | undefined> {
  for (const words of [2, 1]) {
    const name = argv.slice(0, words).join(" ");
    const command = await loadCommand(name);
    if (command) return { name, command, rest: argv.slice(words) };
  }
  return undefined;
}

function currentFolder(): string {
  try {
    return process.cwd();
  } catch {
    throw usageError("The current folder no longer exists.", "Change to another one.");
  }
}

async function projectFolder(): Promise<string> {
  const here = currentFolder();
  // `check --staged` in a commit's hook reads the proving copy's index, and needs the checkout's approvals.
  const { CLAUDOR_HOOK_FOR } = process.env;
  if (CLAUDOR_HOOK_FOR && here.includes("/proving/")) return CLAUDOR_HOOK_FOR;
  const real = here.includes("/threads/") && (await import("../jobs/real-checkout.ts")).realCheckout(here);
  if (!real) return here;
  // To stand in its copy is to name it.
  (await import("../jobs/last-named.ts")).noteNamed(real.job);
  tell(`This folder is in the copy of job ${real.job.id}, so claudor works on ${showPath(real.folder)}.`);
  return real.folder;
}
