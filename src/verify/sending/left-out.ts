// A file that an agent was not sent, and why.
import * as s from "../../schema.ts";

export const SIZE_LIMIT_KB = 400;

export const REASONS = {
  ignored: "ignored by git",
  secret: "likely to hold a secret",
  denied: "denied to agents by your settings",
  binary: "not UTF-8 text",
  size: `over the limit of ${SIZE_LIMIT_KB} KB a turn`,
  // Only in older records.
  waiting: `waiting for the next turn, since one holds ${SIZE_LIMIT_KB} KB`,
};

export const LeftOut = s.object({
  path: s.string,
  reason: s.oneOf(...(Object.keys(REASONS) as (keyof typeof REASONS)[])),
});
export type LeftOut = s.Infer<typeof LeftOut>;
