import type { CommandGroups, LoadCommand } from "./command.ts";

/** Under the headings of the help. Each is loaded only when it runs. A name may have two words. */
export const COMMAND_GROUPS: CommandGroups = {
  Jobs: {
    delegate: () => import("./jobs/delegate.ts"),
    status: () => import("./jobs/status.ts"),
    wait: () => import("./jobs/wait.ts"),
    result: () => import("./jobs/result.ts"),
    logs: () => import("./jobs/logs.ts"),
    diff: () => import("./jobs/diff.ts"),
    apply: () => import("./jobs/apply.ts"),
    undo: () => import("./jobs/undo.ts"),
    discard: () => import("./jobs/discard.ts"),
    cancel: () => import("./jobs/cancel.ts"),
    resume: () => import("./jobs/resume.ts"),
    race: () => import("./jobs/race.ts"),
    watch: () => import("./jobs/watch.ts"),
    usage: () => import("./jobs/usage.ts"),
    prune: () => import("./jobs/prune.ts"),
  },

  "Review loop": {
    route: () => import("./loop/route.ts"),
    roles: () => import("./loop/roles.ts"),
    review: () => import("./loop/review.ts"),
    check: () => import("./loop/check.ts"),
    build: () => import("./loop/build.ts"),
    proof: () => import("./loop/proof.ts"),
    inspect: () => import("./loop/inspect.ts"),
    "loop status": () => import("./loop/status.ts"),
    "loop start": () => import("./loop/start.ts"),
    "loop run": () => import("./loop/run.ts"),
    "loop end": () => import("./loop/end.ts"),
  },

  Pairing: {
    ask: () => import("./pair/ask.ts"),
    "pair start": () => import("./pair/start.ts"),
    "pair send": () => import("./pair/send.ts"),
    "pair end": () => import("./pair/end.ts"),
    "pair on": () => import("./pair/on.ts"),
    "pair off": () => import("./pair/off.ts"),
    "pair pause": () => import("./pair/pause.ts"),
    "pair resume": () => import("./pair/resume.ts"),
    "pair ack": () => import("./pair/ack.ts"),
    "pair status": () => import("./pair/status.ts"),
  },

  "Hosts and settings": {
    init: () => import("./init.ts"),
    setup: () => import("./hosts/setup.ts"),
    uninstall: () => import("./hosts/uninstall.ts"),
    doctor: () => import("./hosts/doctor.ts"),
    config: () => import("./config.ts"),
    statusline: () => import("./hosts/statusline.ts"),
    hook: () => import("./hosts/hook.ts"),
    mcp: () => import("./hosts/mcp.ts"),
    completions: () => import("./completions/completions.ts"),
  },
};

export const COMMANDS: Record<string, LoadCommand> = Object.assign({}, ...Object.values(COMMAND_GROUPS));

/** What claudor runs of itself, in the background or from a completion script. */
export const INTERNAL_COMMANDS: Record<string, LoadCommand> = {
  supervise: () => import("./supervise.ts"),
  sweep: () => import("./sweep.ts"),
  complete: () => import("./completions/complete.ts"),
  "pair-watch": () => import("./pair/watch.ts"),
};
