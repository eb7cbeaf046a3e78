import * as s from "../schema.ts";

/** Where a setting came from. Records hold this, and hooks must not load the settings for it. */
export const Source = s.oneOf("argument", "env", "config", "default");
export type Source = s.Infer<typeof Source>;
