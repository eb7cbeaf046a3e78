import type { OperationName } from "../operations/catalog.ts";
import type { Command } from "./command.ts";

type LoadCommands<Name extends string = string> = () => Promise<{ default: Record<Name, Command> }>;

// Commands that need much the same code share a file, and only the file of the one that runs is loaded.
const startJobs = () => import("./commands/start-jobs.ts");
const readJobs = () => import("./commands/read-jobs.ts");
const manageJobs = () => import("./commands/manage-jobs.ts");
const visit = () => import("./commands/visit.ts");
const loop = () => import("./commands/loop.ts");
const pair = () => import("./commands/pair.ts");
const setup = () => import("./commands/setup.ts");
const hosts = () => import("./commands/hosts.ts");
const completions = () => import("./commands/completions.ts");
const background = () => import("./commands/background.ts");

const PUBLIC: { [Name in OperationName]: LoadCommands<Name> } = {
  delegate: startJobs,
  resume: startJobs,
  steer: startJobs,
  race: startJobs,
  handoff: startJobs,
  status: readJobs,
  wait: readJobs,
  result: readJobs,
  logs: readJobs,
  diff: readJobs,
  run: visit,
  open: visit,
  apply: manageJobs,
  undo: manageJobs,
  discard: manageJobs,
  cancel: manageJobs,
  watch: manageJobs,
  usage: manageJobs,
  prune: manageJobs,
  route: () => import("./commands/route.ts"),
  roles: loop,
  review: loop,
  check: () => import("./commands/check.ts"),
  build: loop,
  proof: loop,
  inspect: loop,
  "loop status": loop,
  "loop start": loop,
  "loop run": loop,
  "loop end": loop,
  ask: pair,
  "pair start": pair,
  "pair send": pair,
  "pair end": pair,
  "pair on": pair,
  "pair off": pair,
  "pair pause": pair,
  "pair resume": pair,
  "pair ack": pair,
  "pair status": pair,
  init: () => import("./commands/init.ts"),
  setup,
  uninstall: setup,
  doctor: () => import("./commands/doctor.ts"),
  config: () => import("./commands/config.ts"),
  statusline: hosts,
  hook: hosts,
  mcp: hosts,
  completions,
};

const COMMANDS: Record<string, LoadCommands> = {
  ...PUBLIC,
  // What claudor runs of itself, which no help lists.
  supervise: background,
  sweep: background,
  "at-limit": background,
  "pair-watch": background,
  complete: completions,
};

export async function loadCommand(name: string): Promise<Command | undefined> {
  return Object.hasOwn(COMMANDS, name) ? (await COMMANDS[name]?.())?.default[name] : undefined;
}
