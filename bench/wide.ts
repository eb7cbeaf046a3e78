import { calls, claudeTranscript, result, says, user } from "../tests/handoff/transcripts.ts";
import { eventually, sandbox } from "../tests/support/sandbox.ts";
import {
  APPROVAL,
  agentStart,
  claudor,
  copyJob,
  hookPayload,
  instantAgent,
  quiet,
  timeClaudor,
  writeFiles,
} from "./fixtures.ts";
import { type Bench, timeProcess, whole } from "./measure.ts";

/** Inputs that are large in other ways. */
export default async function wide(bench: Bench) {
  for (const part of [
    largeChange,
    largeUntrackedFile,
    largeDependencies,
    manyRunning,
    manyNeeding,
    largeText,
  ])
    await part(bench);
}

async function largeChange({ row }: Bench) {
  await using repo = await sandbox();
  await repo.git("config", "gc.auto", "0");
  writeFiles(repo.root, 10_000);
  await repo.commit();
  instantAgent(repo, "find src -type f -exec sed -i s/value/renamed/ {} +");
  const { id } = await repo.job("rename everywhere");
  await quiet(repo);
  for (const args of [["status"], ["status", id], ["result", id]]) {
    const as = "`status` and `result` of a 10,000-file change";
    await row(`${args.join(" ").replace(id, "ID")}, 10,000 files`, claudor(repo, args), { target: 4, as });
  }
  const stdin = hookPayload(repo, "Status");
  await row("The statusline beside it", claudor(repo, ["statusline"], { stdin }), { target: 2.5 });
  await row("Its `diff`", claudor(repo, ["diff", id]));

  await repo.sh(`claudor diff ${id} > ../patch`);
  const settled = async (...argv: string[]) => {
    await quiet(repo);
    await repo.sh("git status >/dev/null; sync");
    return timeProcess(repo, argv).ms;
  };
  const gitApply = async () => {
    const ms = await settled("git", "apply", "../patch");
    await repo.git("apply", "-R", "../patch");
    return ms;
  };
  const options = { against: { name: "`git apply`", sample: gitApply }, runs: 3 };
  // A new job each time: one that was undone has no copy left to free, and its files are kept.
  const applied = async () => {
    const { id } = await repo.job("rename everywhere");
    const ms = await settled("claudor", "apply", id);
    await repo.sh(`claudor undo ${id}`);
    return ms;
  };
  await row("Its `apply`", applied, { ...options, target: 3 });
  const undone = async () => {
    await repo.sh(`claudor apply ${id}`);
    return settled("claudor", "undo", id);
  };
  await row("Its `undo`", undone, options);
}

async function largeUntrackedFile({ row }: Bench) {
  await using repo = await sandbox();
  instantAgent(repo, "echo new > $$.txt");
  const against = { name: "`git hash-object`", sample: whole(repo, ["git", "hash-object", "data.bin"]) };
  const rewrite = () => repo.sh("head -c 100000000 /dev/urandom > data.bin");
  const job = async () => {
    await quiet(repo);
    await repo.sh("sync");
    return timeClaudor(repo, "delegate", "work", "--apply", "--wait").ms;
  };
  await rewrite();
  await row("A job with `--apply`, beside a new untracked file of 100 MB", () => rewrite().then(job), {
    against,
    runs: 3,
  });
  await row("A later one, with that file unchanged", job, { against, target: 2, runs: 7 });
}

async function largeDependencies({ row }: Bench) {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules/\n" } });
  writeFiles(repo.root, 30_000, { prefix: "node_modules", bytes: 8000 });
  const copy = async () => {
    await repo.sh("rm -rf ../copy; sync");
    return timeProcess(repo, ["cp", "-R", "node_modules", "../copy"]).ms;
  };
  await row("The agent starts, with 30,000 files in `node_modules`", await agentStart(repo), {
    against: { name: "`cp -R`", sample: copy },
    runs: 3,
  });
}

async function manyRunning({ row }: Bench) {
  await using repo = await sandbox({ env: { CLAUDOR_MAX_JOBS: "50" } });
  instantAgent(repo, "exec sleep 600");
  for (let job = 0; job < 50; job++) timeClaudor(repo, "delegate", "work");
  await eventually(async () => (await repo.json("status")).every(({ session_id }) => session_id));
  const everyTurn = { target: 2.5, as: "Hook and statusline with 50 jobs running" };
  await row(
    "statusline, 50 running",
    claudor(repo, ["statusline"], { stdin: hookPayload(repo, "Status") }),
    everyTurn,
  );
  await row(
    "hook Stop, 50 running",
    claudor(repo, ["hook"], { stdin: hookPayload(repo, "Stop") }),
    everyTurn,
  );
  await row("`status` with 50 jobs running", claudor(repo, ["status"]), { target: 4 });
}

/** As many as the inbox lists, each with a failed proof. */
async function manyNeeding({ row }: Bench) {
  await using repo = await sandbox();
  repo.cursor.script([{ steps: [{ write: "new.txt", content: "new\n" }] }]);
  const { id } = await repo.job("work", "--proof", "test ! -e new.txt");
  await quiet(repo);
  copyJob(repo, id, 100);
  await row("`status` with 100 tasks that all need the user", claudor(repo, ["status"]), { target: 4 });
}

async function largeText({ row }: Bench) {
  await using repo = await sandbox({ env: { CLAUDECODE: "1" } });
  repo.write("PLAN.md", "A step of the plan, with its reason.\n".repeat(28_000));
  repo.write("../task.md", "A line of the task.\n".repeat(250_000));
  instantAgent(repo, "", APPROVAL);
  const alone =
    (...args: string[]) =>
    async () => {
      await repo.run("loop", "end");
      const { ms } = timeClaudor(repo, ...args);
      await quiet(repo);
      return ms;
    };
  await row("`delegate` returns, with a 5 MB task", alone("delegate", "--file", "../task.md"), { runs: 9 });
  await row("`review` of a 1 MB plan", alone("review"), { runs: 9 });
  await row("`check` of that plan", claudor(repo, ["check"]), { target: 4 });
  for (const [size, turns] of [
    ["short", 10],
    ["50 MB", 5000],
  ] as const) {
    const entries = Array.from({ length: turns }, (_, turn) => [
      user(`Step ${turn}`),
      calls("Read", { file_path: `f${turn}.ts` }, `c${turn}`),
      result(`c${turn}`, "a line that was read\n".repeat(430)),
      says("Done."),
    ]);
    const transcript = claudeTranscript(repo, entries.flat());
    const handoff = alone("handoff", "--transcript", transcript, "--agent", "cursor", "--yes");
    await row(`\`handoff\` returns, with a ${size} transcript`, handoff, { runs: 9 });
  }
}
