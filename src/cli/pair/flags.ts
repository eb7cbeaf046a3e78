import { wrap } from "../../pair/layout.ts";
import { MODEL_FLAGS, type Started, startedJobOutput } from "../started-job.ts";

export const ROUTE_FLAGS = {
  harness: { value: "route", help: "For grok: xai-api, grok-cli or cursor-agent" },
  ...MODEL_FLAGS,
} as const;

export const PATH_FLAGS = {
  file: { value: "path", many: true, help: "Attach this file; may be repeated" },
  include: { value: "dirs", many: true, help: "Directories to look in, with commas; up to 32" },
} as const;

/** For verdicts, which are prose. A free answer may hold code, whose lines must stay whole. */
export const turnOutput = {
  ...startedJobOutput,
  text: async (started: Started): Promise<string> => wrap((await startedJobOutput.text(started)) ?? ""),
};

export const REVIEWER_FLAGS = {
  agent: { value: "name", help: "codex (default) or grok" },
  ...ROUTE_FLAGS,
  yes: { help: "The user has seen the terms and agreed" },
} as const;

export const ID_FLAG = { id: { value: "id", help: "Which pairing, when several are open" } } as const;
