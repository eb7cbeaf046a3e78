import type { Turn } from "./types.ts";

/** The folder in which to deny writes, unless the rule would also cover the agent's own workspace. */
export function protectedFolder({ protect, root, access }: Turn): string | null {
  if (protect === null || access.level === "all") return null;
  return `${root}/`.startsWith(protect.replace(/\/?$/, "/")) ? null : protect;
}

/** A pattern for everything under a folder, whatever characters its name has. */
export function everythingUnder(folder: string): string {
  return `${folder.replace(/[\\*?[\]{}]/g, "\\$&")}/**`;
}
