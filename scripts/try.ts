// The walk-through behind scripts/try.sh. Its repository and claudor's state are in a folder that it removes.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { probeAgent } from "../src/agents/probe.ts";
import { EXIT } from "../src/errors.ts";
import { childEnv } from "../src/process/child-env.ts";
import { shellQuote } from "../src/text/shell-quote.ts";
import { installStandIn } from "../tests/support/stand-in.ts";

const BINARY = join(import.meta.dir, "../dist/claudor");
const TASK = "The test of add() fails. Fix that.";
const CORRECTION = "Put the test back, and fix add.js.";
const test = (sum: number): string =>
  `import { expect, test } from "bun:test";\nimport { add } from "./add.js";\ntest("add", () => expect(add(3, 2)).toBe(${sum}));\n`;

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
    { steps: [{ write: "add.test.js", content: test(1) }], answer: "Fixed. All tests pass now." },
    {
      steps: [
        { write: "add.test.js", content: test(5) },
        { write: "add.js", content: "export const add = (a, b) => a + b;\n" },
      ],
      answer: "add() now adds its arguments.",
    },
  ]);
  env = {
    HOME: home,
    PATH: `${binDir}:${process.env.PATH}`,
    GIT_PAGER: "cat",
    TERM: env.TERM ?? "dumb",
    NO_COLOR: env.NO_COLOR ?? "",
    CLAUDOR_NOTIFY_DESKTOP: "0",
  };
}

/** False if the answer is no. */
function run(argv: string[]): boolean {
  const { exitCode } = Bun.spawnSync(argv, { cwd: project, env, stdio: ["ignore", "inherit", "inherit"] });
  if (exitCode === EXIT.ok || exitCode === EXIT.no) return exitCode === EXIT.ok;
  throw new Error(`${argv.map(shellQuote).join(" ")} exited with ${exitCode}.`);
}

function claudor(...args: string[]): boolean {
  console.log(`\n$ claudor ${args.map(shellQuote).join(" ")}`);
  return run([BINARY, ...args]);
}

try {
  const agent = await chooseRealAgent();
  if (!agent) useStandIn();
  mkdirSync(project);
  writeFileSync(join(project, "add.js"), "export const add = (a, b) => a - b;\n");
  writeFileSync(join(project, "add.test.js"), test(5));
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

  claudor("delegate", TASK, "--proof", "bun test", "--apply", ...(agent ? ["--agent", agent] : []));
  if (!claudor("wait")) {
    console.log("\nThe change was held back, and the checkout is untouched. This is why:");
    claudor("diff");
    if (!claudor("resume", CORRECTION, "--apply", "--wait")) throw new Error("The change did not pass.");
  }
  console.log("\n$ cat add.js");
  run(["cat", "add.js"]);
  console.log("\nOnly a proved change reached the checkout. To install claudor: scripts/install.sh");
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
