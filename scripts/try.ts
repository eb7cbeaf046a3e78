// The walk-through behind scripts/try.sh. Its repository and claudor's state are in a folder that it removes.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { probeAgent } from "../src/agents/probe.ts";
import { childEnv } from "../src/process/child-env.ts";
import { shellQuote } from "../src/text/shell-quote.ts";
import { installStandIn } from "../tests/support/stand-in.ts";

const BINARY = join(import.meta.dir, "../dist/claudor");
const TASK = "add() in add.js subtracts. Make it add.";

const { live } = parseArgs({ options: { live: { type: "boolean" } } }).values;
const scratch = mkdtempSync(join(tmpdir(), "claudor-try-"));
const project = join(scratch, "project");
let env: Record<string, string> = {
  ...childEnv(),
  CLAUDOR_HOME: join(scratch, "state"),
  CLAUDOR_NOTIFY_DESKTOP: "0",
};

async function chooseRealAgent(): Promise<string | undefined> {
  if (!live && !process.stdin.isTTY) return undefined;
  for (const agent of ["cursor", "claude", "codex"] as const) {
    const { signedIn } = await probeAgent(agent, { cacheDir: scratch });
    if (signedIn)
      return live || confirm(`Use your signed-in ${agent}? One small task counts against its quota.`)
        ? agent
        : undefined;
  }
  if (live) throw new Error("--live needs Cursor, Claude Code or Codex, installed and signed in.");
  return undefined;
}

function useStandIn(): void {
  console.log("Using a scripted stand-in for Cursor: no model is called. --live uses a real agent.");
  const [home, binDir] = [join(scratch, "home"), join(scratch, "bin")];
  installStandIn({ home, binDir }).script([
    {
      steps: [{ read: "add.js" }, { write: "add.js", content: "export const add = (a, b) => a + b;\n" }],
      answer: "add() now adds its arguments.",
    },
  ]);
  env = {
    HOME: home,
    PATH: `${binDir}:${process.env.PATH}`,
    TERM: env.TERM ?? "dumb",
    NO_COLOR: env.NO_COLOR ?? "",
    CLAUDOR_NOTIFY_DESKTOP: "0",
  };
}

function run(argv: string[], stdout: "inherit" | "pipe" = "inherit"): string {
  const result = Bun.spawnSync(argv, { cwd: project, env, stdio: ["ignore", stdout, "inherit"] });
  if (!result.success) throw new Error(`${argv.map(shellQuote).join(" ")} exited with ${result.exitCode}.`);
  return result.stdout?.toString().trim() ?? "";
}

function claudor(args: string[]): void {
  console.log(`\n$ claudor ${args.map(shellQuote).join(" ")}`);
  run([BINARY, ...args]);
}

try {
  const agent = await chooseRealAgent();
  if (!agent) useStandIn();
  mkdirSync(project);
  writeFileSync(join(project, "add.js"), "export const add = (a, b) => a - b;\n");
  run(["git", "init", "-q"]);
  // The user's own settings, such as a proof or auto-apply, are for their projects.
  for (const [key, value] of Object.entries({
    proof: "",
    setup: "",
    review: "false",
    apply: "false",
    workspace: "worktree",
  })) {
    run(["git", "config", `claudor.${key}`, value]);
  }

  claudor(["delegate", TASK, ...(agent ? ["--agent", agent] : [])]);
  const [{ id }] = JSON.parse(run([BINARY, "status", "--json"], "pipe"));
  for (const args of [["status"], ["wait", id], ["diff", id], ["apply", id]]) claudor(args);
  console.log("\n$ cat add.js");
  run(["cat", "add.js"]);
  console.log("\nThat is one job, from delegate to apply. To install claudor: scripts/install.sh");
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
