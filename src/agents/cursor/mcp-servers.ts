// Cursor keeps the servers that are off in a project under the project's path, and a copy has another.
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { inHome, writePrivate } from "../../store/files.ts";
import { projectPaths } from "../restrictions/project-files.ts";
import type { Whereabouts } from "../types.ts";
import { readUserConfig } from "../user-config.ts";

function listFor(folder: string): string {
  const slug = folder.match(/[A-Za-z0-9]+/g)?.join("-") ?? "";
  return join(process.env.CURSOR_DATA_DIR || inHome(".cursor"), "projects", slug, "mcp-disabled.json");
}

export function serversOff(where: Whereabouts): string[] {
  const names = projectPaths(where).flatMap((folder) =>
    readUserConfig(listFor(folder), (text) => z.array(z.string()).parse(JSON.parse(text || "[]"))),
  );
  return [...new Set(names)];
}

/** Keeps those from starting in a copy, until the function that it returns is called. */
export function switchOffInCopy({ protect, root, cwd }: Whereabouts, names: string[]): () => void {
  const lists = protect && names.length > 0 ? [root, cwd].map(listFor) : [];
  for (const path of lists) writePrivate(path, JSON.stringify(names));
  return () => {
    for (const path of lists) rmSync(path, { force: true });
  };
}
