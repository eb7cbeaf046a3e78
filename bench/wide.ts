import { eventually, sandbox } from "../tests/support/sandbox.ts";
import {
  APPROVAL,
  agentStart,
  claudor,
  hookPayload,
  instantAgent,
  quiet,
  timeClaudor,
  writeFiles,
} from "./fixtures.ts";
import { type Bench, timeProcess } from "./measure.ts";

/** Inputs that are large in other ways. */
export default async function wide(bench: Bench) {
  for (const part of [largeChange, largeDependencies, manyRunning, largeText]) await part(bench);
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
    await row(`${args.join(" ").replace(id, "ID")}, 10000-file change`, claudor(repo, args), { target: 4 });
  }
  await row(
    "statusline, 10000-file change",
    claudor(repo, ["statusline"], { stdin: hookPayload(repo, "Status") }),
    { target: 2.5 },
  );
  await row("diff, 10000-file change", claudor(repo, ["diff", id]));

  await repo.sh(`claudor diff ${id} > ../patch`);
  const thenUndo = (argv: string[], undo: string) => async () => {
    const { ms } = timeProcess(repo, argv);
    await repo.sh(`${undo}; git status >/dev/null`);
    await quiet(repo);
    return ms;
  };
  const against = {
    name: "git apply",
    sample: thenUndo(["git", "apply", "../patch"], "git apply -R ../patch"),
  };
  await row("apply, 10000-file change", thenUndo(["claudor", "apply", id], `claudor undo ${id}`), {
    against,
    runs: 3,
  });
}

async function largeDependencies({ row }: Bench) {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules/\n" } });
  writeFiles(repo.root, 30_000, { prefix: "node_modules", bytes: 8000 });
  const copy = async () => {
    await repo.sh("rm -rf ../copy; sync");
    return timeProcess(repo, ["cp", "-R", "node_modules", "../copy"]).ms;
  };
  await row("agent starts, 30000-file node_modules", await agentStart(repo), {
    against: { name: "cp -R", sample: copy },
    runs: 3,
  });
}

async function manyRunning({ row }: Bench) {
  await using repo = await sandbox({ env: { CLAUDOR_MAX_JOBS: "50" } });
  instantAgent(repo, "exec sleep 600");
  for (let job = 0; job < 50; job++) timeClaudor(repo, "delegate", "work");
  await eventually(async () => (await repo.json("status")).every(({ session_id }) => session_id));
  await row("statusline, 50 running", claudor(repo, ["statusline"], { stdin: hookPayload(repo, "Status") }), {
    target: 2.5,
  });
  await row("hook Stop, 50 running", claudor(repo, ["hook"], { stdin: hookPayload(repo, "Stop") }), {
    target: 2.5,
  });
  await row("status, 50 running", claudor(repo, ["status"]), { target: 4 });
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
  await row("delegate returns, 5 MB task", alone("delegate", "--file", "../task.md"), { runs: 9 });
  await row("review, 1 MB plan, instant agent", alone("review"), { runs: 9 });
  await row("check, 1 MB plan", claudor(repo, ["check"]), { target: 4 });
}
