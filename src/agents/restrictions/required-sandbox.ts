import { advice, TRY_AGAIN } from "../../advice.ts";
import { ClaudorError } from "../../errors.ts";
import { AGENTS } from "../registry.ts";
import type { Turn } from "../types.ts";

/** For a sandbox that did not start, where a setting forbids going on without it. */
export function sandboxRefusal({ agent }: Turn, setting: string): ClaudorError {
  const { label, program } = AGENTS[agent];
  const needs = program?.sandbox.needs;
  const missing = (needs && typeof needs === "object" ? needs.programs : [])
    .filter((name) => !Bun.which(name, { PATH: process.env.PATH }))
    .map((name) => (name === "bwrap" ? "bubblewrap" : name));
  const step =
    missing.length > 0
      ? `Install ${missing.join(" and ")}`
      : advice`Do what \`${{ op: "doctor" }}\` says of the sandbox`;
  return new ClaudorError(
    "policy",
    `${label}'s sandbox cannot start on this machine, and ${setting} requires it. Nothing was sent.`,
    { fix: advice`${step}, or remove that setting. Then: ${TRY_AGAIN}` },
  );
}
