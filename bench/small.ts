import { sandbox } from "../tests/support/sandbox.ts";
import { APPROVAL, checkpoint, claudor, instantAgent, quiet, timeClaudor, writeFiles } from "./fixtures.ts";
import { type Bench, timed } from "./measure.ts";

/** A job's life and the other commands, in a repository of 200 files with uncommitted work. */
export default async function small({ row, fact }: Bench) {
  await using repo = await sandbox({ env: { CLAUDECODE: "1" } });
  writeFiles(repo.root, 200);
  await repo.commit();
  repo.write("README.md", "edited\n");
  repo.write("PLAN.md", "A plan\n");
  const settled = async <T>(result: T) => {
    await quiet(repo);
    return result;
  };
  const finished = async () => settled((await repo.job("work")).id);
  const quick = {
    runs: 15,
    as: "`resume` returns, `discard`, `apply`, `undo`, `cancel`, `diff` of a running job",
  };
  const whole = { runs: 15, as: "A whole `delegate --wait`, `review`, `proof`, `inspect` or `ask`" };
  const read = { target: 4, as: "`check`, `roles`, `route`, `pair status`" };
  const standing = { runs: 15, as: "`check --code`, `loop status`, a `review` whose verdict is stored" };

  instantAgent(repo, "echo more >> README.md");
  await row("`delegate` returns", () => settled(timeClaudor(repo, "delegate", "work").ms), { target: 8 });
  await row(
    "delegate --wait, instant agent",
    () => settled(timeClaudor(repo, "delegate", "work", "--wait").ms),
    whole,
  );
  await row(
    "resume returns",
    async () => settled(timeClaudor(repo, "resume", await finished(), "more").ms),
    quick,
  );
  await row("discard", async () => settled(timeClaudor(repo, "discard", await finished()).ms), quick);
  const id = await finished();
  const andBack = (first: string, second: string) => async () => {
    const { ms } = timeClaudor(repo, first, id);
    timeClaudor(repo, second, id);
    return settled(ms);
  };
  await row("apply", andBack("apply", "undo"), quick);
  await repo.run("apply", id);
  await row("undo", andBack("undo", "apply"), quick);
  await repo.run("undo", id);

  const end = await checkpoint(repo, "end");
  instantAgent(repo, `echo more >> README.md; ${end.hold}`);
  const whileHeld = (measure: (id: string, release: () => Promise<void>) => Promise<number>) => async () => {
    const { stdout: id } = timeClaudor(repo, "delegate", "work");
    const release = await end.held();
    const ms = await measure(id, release);
    await release();
    return settled(ms);
  };
  const closing = async (id: string, release: () => Promise<void>) => {
    const waiter = repo.start("wait", id);
    await Bun.sleep(100);
    return timed(() => Promise.all([release(), waiter.exited]));
  };
  await row("The closing event until `wait` returns", whileHeld(closing), { runs: 15, target: 25 });
  await row(
    "diff of a running job",
    whileHeld(async (id) => timeClaudor(repo, "diff", id).ms),
    quick,
  );
  await row(
    "cancel",
    whileHeld(async (id) => timeClaudor(repo, "cancel", id).ms),
    quick,
  );

  instantAgent(repo, `echo >> ${repo.top}/launches`, APPROVAL);
  const fresh =
    (...args: string[]) =>
    async () => {
      await repo.run("loop", "end");
      return settled(timeClaudor(repo, ...args).ms);
    };
  await fresh("review")();
  fact("Agent processes in a review round", repo.read("../launches").length, "", {
    most: 1,
  });
  await row("review, instant agent", fresh("review"), whole);
  await row("review, stored verdict", claudor(repo, ["review"]), standing);
  await row("check", claudor(repo, ["check"]), read);
  await row("roles", claudor(repo, ["roles"]), read);
  await row("route", claudor(repo, ["route", "work"]), read);
  await row("loop status", claudor(repo, ["loop", "status"]), standing);
  await row("proof true", fresh("proof", "true"), whole);
  await row("inspect, instant agent", fresh("inspect"), whole);
  await row("check --code", claudor(repo, ["check", "--code"]), standing);
  await row(
    "ask, instant agent",
    () => settled(timeClaudor(repo, "ask", "why", "--agent", "cursor").ms),
    whole,
  );
  await row("pair status", claudor(repo, ["pair", "status"]), read);
  await row("`--help`", claudor(repo, ["--help"]));
}
