import { MODEL_FLAGS } from "../started-job.ts";

export const ROUTE_FLAGS = {
  harness: { value: "route", help: "For grok: xai-api, grok-cli or cursor-agent" },
  ...MODEL_FLAGS,
} as const;

export const PATH_FLAGS = {
  file: { value: "path", many: true, help: "Attach this file; may be repeated" },
  include: { value: "dirs", many: true, help: "Directories to look in, with commas; up to 32" },
} as const;

export const REVIEWER_FLAGS = {
  agent: { value: "name", help: "codex (default) or grok" },
  ...ROUTE_FLAGS,
  yes: { help: "The user has seen the terms and agreed" },
} as const;

export const ID_FLAG = { id: { value: "id", help: "Which pairing, when several are open" } } as const;
