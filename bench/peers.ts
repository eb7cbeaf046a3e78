// Other tools on the same work, each against claudor's own command, so that the ratio is claudor's lead.
import { dirname, join } from "node:path";
import { realAgentProblem, useRealAgent } from "../tests/support/real-agents.ts";
import { BINARY, eventually, type Sandbox, sandbox } from "../tests/support/sandbox.ts";
import { scriptedModel } from "../tests/support/scripted-model.ts";
import { claudor, hookPayload, instantAgent, quiet, timeClaudor, writeFiles } from "./fixtures.ts";
import { listTools } from "./mcp.ts";
import { type Bench, type Sample, timeProcess, whole } from "./measure.ts";

const PEERS = { "cursor-plugin": cursorPlugin, "codex-plugin": codexPlugin, "ask-llm": askLlm };

export default async function peers(bench: Bench) {
  for (const [name, measure] of Object.entries(PEERS)) {
    if (!bench.peers[name]) continue;
    await using repo = await sandbox();
    repo.env.PATH += `:${dirname(Bun.which("node"))}`;
    writeFiles(repo.root, 200);
    await repo.commit();
    const versus = (what: string, theirs: Sample, ours: Sample) =>
      bench.row(`${name}: ${what}`, theirs, { against: { name: "claudor", sample: ours }, runs: 9 });
    await measure(repo, bench.peers[name], versus, bench);
  }
}

type Versus = (what: string, theirs: Sample, ours: Sample) => Promise<void>;

async function cursorPlugin(repo: Sandbox, checkout: string, versus: Versus) {
  const script = (path: string, ...args: string[]) => [join(checkout, "plugins/cursor", path), ...args];
  instantAgent(repo, "echo more >> README.md");
  let [theirs, ours] = ["", ""];
  let stored = 0;
  for (const count of [10, 100]) {
    for (; stored < count; stored++) {
      theirs = timeProcess(repo, script("scripts/delegate.sh", "--foreground", "work")).stdout;
      ours = (await repo.job("work")).id;
    }
    await quiet(repo);
    const stdin = hookPayload(repo, "Stop");
    await versus(
      `statusline, ${count} jobs`,
      whole(repo, script("scripts/statusline.sh"), { stdin }),
      claudor(repo, ["statusline"], { stdin }),
    );
    await versus(
      `Stop hook, ${count} jobs`,
      whole(repo, script("hooks/notify-done.sh"), { stdin }),
      claudor(repo, ["hook"], { stdin }),
    );
    if (count === 10)
      await versus("status, 10 jobs", whole(repo, script("scripts/status.sh")), claudor(repo, ["status"]));
  }
  for (const name of ["status", "result", "diff"]) {
    await versus(
      `${name} ID`,
      whole(repo, script(`scripts/${name}.sh`, theirs)),
      claudor(repo, [name, ours]),
    );
  }
  const theirDelegate = async () => {
    const { ms, stdout: id } = timeProcess(repo, script("scripts/delegate.sh", "work"));
    await eventually(() => repo.has(`../home/.cursor-plugin/jobs/${id}/attempts`));
    return ms;
  };
  const ourDelegate = async () => {
    const { ms } = timeClaudor(repo, "delegate", "work");
    await quiet(repo);
    return ms;
  };
  await versus("delegate returns", theirDelegate, ourDelegate);
}

async function codexPlugin(repo: Sandbox, checkout: string, versus: Versus) {
  const problem = realAgentProblem("codex");
  if (problem) throw new Error(`The Codex plugin drives Codex, and ${problem}.`);
  using model = scriptedModel();
  Object.assign(repo.env, useRealAgent("codex", { home: repo.home, binDir: repo.binDir, model }));
  const scripts = join(checkout, "plugins/codex/scripts");
  const companion = (...args: string[]) => ["node", join(scripts, "codex-companion.mjs"), ...args];
  let ours = "";
  try {
    for (let job = 0; job < 10; job++) {
      await repo.exec(companion("task", "work"));
      ours = (await repo.job("work", "--agent", "codex")).id;
    }
    await quiet(repo);
    await versus("status, 10 jobs", whole(repo, companion("status")), claudor(repo, ["status"]));
    await versus("result", whole(repo, companion("result")), claudor(repo, ["result", ours]));
    const stdin = hookPayload(repo, "Stop");
    await versus(
      "Stop hook",
      whole(repo, ["node", join(scripts, "stop-review-gate-hook.mjs")], { stdin }),
      claudor(repo, ["hook"], { stdin }),
    );
  } finally {
    // Its own way to stop the server that it leaves running.
    await repo.exec(["node", join(scripts, "session-lifecycle-hook.mjs"), "SessionEnd"], {
      stdin: hookPayload(repo, "SessionEnd"),
    });
  }
}

async function askLlm(repo: Sandbox, folder: string, versus: Versus, { fact }: Bench) {
  const [theirs, ours] = [
    ["node", join(folder, "dist/cli.js")],
    [BINARY, "mcp"],
  ].map((argv) => () => listTools(repo, argv));
  await versus(
    "start until tools/list",
    async () => (await theirs()).ms,
    async () => (await ours()).ms,
  );
  const { megabytes, kilobytes } = await theirs();
  fact("ask-llm: peak memory", megabytes, "MB");
  fact("ask-llm: tool list", kilobytes, "KB");
}
