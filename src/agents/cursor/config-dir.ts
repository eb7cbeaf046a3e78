import { join } from "node:path";
import { inHome } from "../files.ts";

/** Where the user's own Cursor CLI keeps `cli-config.json`. */
export function cursorConfigDir(): string {
  const { CURSOR_CONFIG_DIR, XDG_CONFIG_HOME } = process.env;
  return CURSOR_CONFIG_DIR || (XDG_CONFIG_HOME ? join(XDG_CONFIG_HOME, "cursor") : inHome(".cursor"));
}
