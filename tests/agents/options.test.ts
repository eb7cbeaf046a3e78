import { expect, test } from "bun:test";
import { join } from "node:path";
import { findCli } from "../../src/agents/find-cli.ts";
import { type AgentOptions, checkOptions, parseAgent } from "../../src/agents/options.ts";
import { modelSwap } from "../../src/agents/swaps.ts";
import { toFailure } from "../../src/errors.ts";
import { bench } from "./bench.ts";

function thrown(action: () => unknown) {
  try {
    action();
  } catch (error) {
    return toFailure(error);
  }
}
const running = (...run: string[]) => ({ access: { level: "default" as const, run } });

test("a mistyped agent gets the nearest name", () => {
  expect(parseAgent("codex")).toBe("codex");
  expect(thrown(() => parseAgent("cluade"))).toMatchObject({ code: "usage", fix: "Use --agent claude" });
  expect(thrown(() => parseAgent("constructor"))).toMatchObject({ code: "usage" });
});

test.each<[Partial<AgentOptions>, string]>([
  [{ effort: "low", model: "grok-4.7-high-fast" }, "--model grok-4.7-low-fast"],
  [{ effort: "high" }, "composer-2.5 has no effort levels"],
  [{ agent: "grok", effort: "max" }, "low, medium, high, xhigh"],
  [{ model: "--force" }, "cursor-agent models"],
  [running("*"), "--allow-run npm"],
  [running("npm),Shell(rm"), "--allow-run npm"],
  [running("npm test"), "--allow-run npm"],
  [running("-x"), "--allow-run npm"],
  [{ agent: "codex", ...running("npm") }, "Drop --allow-run"],
  [{ agent: "xai", model: "grok-4.7" }, "--read-only"],
  [{ agent: "xai", access: { level: "read-only" } }, "--model"],
  [{ agent: "claude", access: { level: "read-only", mcp: true } }, "--allow-cursor-mcp"],
])("%j is a usage error", (options, fix) => {
  const error = thrown(() =>
    checkOptions({ agent: "cursor", model: null, effort: null, ...running(), ...options }),
  );
  expect(error).toMatchObject({ code: "usage", fix: expect.stringContaining(fix) });
});

test("a program is found by flag, then variable, then PATH, and Grok's `agent` is not Cursor's", () => {
  using t = bench("cursor");
  process.env.PATH = t.binDir;
  const install = (name: string, version = "") => {
    t.write(`bin/${name}`, `#!/bin/sh\necho '${version}'\n`, 0o755);
    return join(t.binDir, name);
  };
  install("agent", "grok 1.0.41");
  expect(thrown(() => findCli("cursor"))).toMatchObject({ code: "cli_missing" });
  expect([install("agent", "2026.11.22-e9042b2"), findCli("cursor")]).toEqual(
    Array(2).fill(join(t.binDir, "agent")),
  );
  const preferred = install("cursor-agent");
  expect(findCli("cursor")).toBe(preferred);
  process.env.CLAUDOR_CURSOR_BIN = install("pinned");
  expect(findCli("cursor")).toBe(join(t.binDir, "pinned"));
  expect(findCli("cursor", preferred)).toBe(preferred);
  expect(thrown(() => findCli("cursor", t.binDir))).toMatchObject({ code: "cli_missing" });

  expect(thrown(() => findCli("xai"))).toMatchObject({ code: "auth" });
  process.env.XAI_API_KEY = "set";
  expect(findCli("xai")).toBeNull();
});

test.each([
  ["grok-4.7-xhigh", "Grok 4.7 256K Extra High", false],
  ["claude-opus-5-5-high", "Opus 5.5", false],
  ["opus[1m]", "claude-opus-5-6", false],
  ["claude-haiku-4-5", "claude-haiku-4-5-20251001", false],
  ["auto", "Composer 2.5", false],
  ["grok-4.7-xhigh", "Grok 4.7 256K High", true],
  ["gpt-6-sol", "gpt-6.2-sol", true],
  ["opus", "claude-sonnet-5", true],
  ["composer-2.5", "Auto", true],
])("%s reported as %s is a swap: %p", (requested, observed, swapped) => {
  expect(modelSwap(requested, observed) !== null).toBe(swapped);
});
