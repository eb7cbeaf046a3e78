import { existsSync } from "node:fs";
import { join } from "node:path";
import { noteCheckout } from "./checkouts.ts";
import { execute, row, rows, transaction } from "./database.ts";
import { fileIdentity } from "./files.ts";

/** The id that jobs and loops of the checkout at `root` are filed under. It follows a renamed checkout. */
export function findProject(root: string): number | undefined {
  const known = row<{ id: number }>("SELECT id FROM projects WHERE root = ?", root);
  if (known) return known.id;
  const moved = rows<{ id: number; root: string }>(
    "SELECT id, root FROM projects WHERE identity = ?",
    identityOf(root),
  ).find((project) => !existsSync(join(project.root, ".git")));
  if (moved) moveProject(moved.id, root);
  return moved?.id;
}

export function ensureProject(root: string): number {
  const project =
    findProject(root) ??
    transaction(() => {
      execute("INSERT OR IGNORE INTO projects (root, identity) VALUES (?, ?)", root, identityOf(root));
      return findProject(root) as number;
    });
  noteCheckout(project, root);
  return project;
}

export function moveProject(id: number, root: string): void {
  execute("UPDATE OR IGNORE projects SET root = ?, identity = ? WHERE id = ?", root, identityOf(root), id);
}

export function identityOf(root: string): string | null {
  return fileIdentity(join(root, ".git"));
}
