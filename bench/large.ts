import { sandbox } from "../tests/support/sandbox.ts";
import {
  APPROVAL,
  agentStart,
  claudor,
  dropAfter,
  instantAgent,
  quiet,
  timeClaudor,
  writeFiles,
} from "./fixtures.ts";
import { type Bench, timeProcess, whole } from "./measure.ts";

/** A repository of 50,000 files of 1 KB, with uncommitted work. */
export default async function large({ row }: Bench) {
  await using repo = await sandbox({ env: { CLAUDECODE: "1" } });
  await repo.git("config", "gc.auto", "0");
  writeFiles(repo.root, 50_000);
  await repo.commit();
  await repo.git("gc", "-q");
  repo.write("README.md", "edited\n");
  repo.write("notes.txt", "new\n");
  const status = { name: "`git status`", sample: whole(repo, ["git", "status"]) };
  const worktree = {
    name: "`git worktree add`",
    async sample() {
      await repo.sh("rm -rf ../tree; git worktree prune; sync");
      return timeProcess(repo, ["git", "worktree", "add", "-q", "--detach", "../tree"]).ms;
    },
  };

  await row("The agent starts", await agentStart(repo), { against: worktree, target: 1.3, runs: 5 });

  instantAgent(repo, "for n in 0 1 2 3 4 5 6 7 8 9; do echo more >> src/p0/m0/f$n.ts; done");
  const returns = () => {
    const { ms, stdout } = timeClaudor(repo, "delegate", "work");
    return dropAfter(repo, stdout, ms);
  };
  await row("`delegate` returns", returns, { against: status, target: 2, runs: 15 });

  const { id } = await repo.job("ten files");
  repo.write("src/p9/m0/f4500.ts", "the user went on\n");
  const apply = async () => {
    const { ms } = timeClaudor(repo, "apply", id);
    await repo.run("undo", id);
    await quiet(repo);
    return ms;
  };
  await row("`apply` of 10 files", apply, { against: status, target: 5, runs: 9 });

  instantAgent(repo, "", APPROVAL);
  await repo.sh("claudor inspect");
  await quiet(repo);
  await row("`check --code`", claudor(repo, ["check", "--code"]), { against: status, target: 3, runs: 11 });
  await row("`loop status`", claudor(repo, ["loop", "status"]), { against: status, runs: 11 });
}
