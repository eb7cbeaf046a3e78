import type { Flags, Operations } from "./operation.ts";
import { HOST_FLAG } from "./shared.ts";

export const SHELLS = ["bash", "zsh", "fish"] as const;

const ONE_HOST = { value: "host", offer: ["claude", "cursor"] } as const;

const CHANGE_FLAGS = {
  host: { ...ONE_HOST, help: "Only claude, or only cursor" },
  project: { help: "For this repository, not for the user" },
  dryRun: { help: "Only show what would change" },
  yes: { help: "Do not ask" },
} as const satisfies Flags;

export const HOSTS_AND_SETTINGS = {
  init: {
    summary: "Find and try a proof, and pick the agents",
    flags: {
      proof: { value: "command", help: "Try this proof instead" },
      yes: { help: "Run and save without asking" },
      ...HOST_FLAG,
    },
    examples: ["init", 'init --yes --proof "make check"'],
  },
  setup: {
    summary: "Install skills, hooks, statusline and MCP in your hosts",
    flags: CHANGE_FLAGS,
    examples: ["setup", "setup --host cursor --dry-run"],
  },
  uninstall: {
    summary: "Remove what setup added",
    flags: CHANGE_FLAGS,
    examples: ["uninstall", "uninstall --project --yes"],
  },
  doctor: {
    summary: "Check git, the agents, the store and the setup",
    flags: {
      host: { ...ONE_HOST, help: "Check only this host's setup" },
      live: { help: "Also spend a few small turns of each agent" },
      agent: { value: "name", help: "With --live, try only this agent" },
      yes: { help: "With --live, do not ask first" },
    },
    examples: ["doctor", "doctor --live --agent cursor"],
  },
  config: {
    summary: "Show settings and their sources, or set one",
    args: { key: { offer: "settings" }, value: {} },
    flags: {
      global: { help: "Save it for every repository" },
      unset: { help: "Remove the setting" },
    },
    examples: ["config", 'config proof "npm test"', "config cursor.model grok-4.7-high --global"],
  },
  statusline: {
    summary: "Print one line about this repository's jobs",
    flags: { after: { value: "command", help: "Your own statusline, printed first" } },
    examples: ["statusline", "statusline --after ~/bin/my-statusline"],
  },
  hook: {
    summary: "Answer a host's hook (its payload is on stdin)",
    flags: { wait: { help: "Wake Claude Code when one of its jobs ends" } },
    examples: ["hook < payload.json"],
  },
  mcp: {
    summary: "Serve claudor's tools over MCP on stdio",
    flags: HOST_FLAG,
    examples: ["mcp --host cursor"],
  },
  completions: {
    summary: "Print the completion script for bash, zsh or fish",
    args: { shell: { required: true, offer: SHELLS } },
    examples: ["completions zsh", "completions fish > ~/.config/fish/completions/claudor.fish"],
  },
} as const satisfies Operations;
