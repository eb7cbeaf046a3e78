import { existsSync, fstatSync, readFileSync } from "node:fs";

export type Payload = Record<string, unknown>;

/** Nothing when run by hand on a terminal, where reading would wait for ever. */
export function readInput(): string {
  const text = fstatSync(0).isCharacterDevice() ? "" : readFileSync(0, "utf8");
  return text.startsWith("\uFEFF") ? text.slice(1) : text;
}

export function parsePayload(input: string): Payload {
  const payload: unknown = JSON.parse(input);
  if (typeof payload === "object" && payload !== null) return payload as Payload;
  throw new SyntaxError("The payload is not a JSON object.");
}

export function textOf(value: unknown): string | null {
  return typeof value === "string" && value !== "" ? value : null;
}

/** The folders that the session works in, the current one first. */
export function foldersOf({ cwd, workspace, workspace_roots }: Payload): string[] {
  const { current_dir, project_dir } = (workspace ?? {}) as Payload;
  const named = [current_dir, cwd, project_dir, workspace_roots].flat().flatMap((path) => textOf(path) ?? []);
  return [...new Set(named)].filter((folder) => existsSync(folder));
}
