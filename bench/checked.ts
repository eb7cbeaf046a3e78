import { sandbox } from "../tests/support/sandbox.ts";
import { APPROVAL, checkpoint, instantAgent, quiet, timeClaudor, writeFiles } from "./fixtures.ts";
import { type Bench, whole } from "./measure.ts";

/** It fails on source that claudor has broken, so that it counts. */
const PROOF = "! grep -rq error src/p0";

/** Proving, steering and shipping a change. The proof takes no time of its own, so its controls are what is timed. */
export default async function checked(bench: Bench) {
  await measure(bench, { size: "1 of 200 files", files: 200, edited: "src/p0/m0/f0.ts", runs: 7 });
  await measure(bench, { size: "500 of 10,000 files", files: 10_000, edited: "src/p0", runs: 3 });
}

async function measure({ row, floor }: Bench, { size, files, edited, runs }) {
  await using repo = await sandbox({ env: { CLAUDECODE: "1" } });
  await repo.git("config", "gc.auto", "0");
  writeFiles(repo.root, files, { bytes: 300 });
  await repo.commit();
  await repo.git("gc", "-q");
  const against = files < 1000 ? floor : { name: "`git status`", sample: whole(repo, ["git", "status"]) };
  const edit = `find ${edited} -type f -exec sed -i "s/export/export /" {} +; echo $$ > notes.txt`;
  let kept = "";
  /** Frees the copies, which would otherwise pile up. */
  const tidy = async () => {
    await quiet(repo);
    const jobs = await repo.json("status");
    const done = jobs.filter(
      (job) => job.id !== kept && job.role === "delegate" && !job.applied && !job.discarded,
    );
    if (done.length > 0) await repo.run("discard", ...done.map(({ id }) => id));
  };
  /** Times the command whose arguments `prepare` returns. */
  const time = (name: string, prepare: () => string[] | Promise<string[]>, as = `\`${name}\``) => {
    const sample = async () => {
      await tidy();
      const args = await prepare();
      await quiet(repo);
      return timeClaudor(repo, ...args).ms;
    };
    return row(`${name}, ${size}`, sample, { against, runs, as: `${as}, ${size}` });
  };
  const finished = async (...flags: string[]): Promise<string> => (await repo.job("work", ...flags)).id;

  instantAgent(repo, edit);
  await time("init", () => ["init", "--yes", "--proof", PROOF]);
  await time("delegate --proof --wait", () => ["delegate", "work", "--proof", PROOF, "--wait"]);
  kept = await finished("--proof", PROOF);
  await time("proof --job", () => ["proof", "--job", kept]);
  await time("apply --prove", async () => {
    const id = await finished("--proof", PROOF);
    repo.write("README.md", `The user went on after ${id}\n`);
    return ["apply", id, "--prove"];
  });

  await repo.sh("claudor config proof --unset");
  await repo.commit();
  const ship = "`apply` with `--only`, `--branch` or `--commit`";
  await time("apply --branch", () => finished().then((id) => ["apply", id, "--branch", id]), ship);
  await time("apply --commit", async () => ["apply", await finished(), "--commit"], ship);
  await time("apply --only", async () => ["apply", await finished(), "--only", edited], ship);

  kept = await finished();
  const quick = "`run`, `wait --all`, `steer`, `delegate --after` returns";
  await time("run", () => ["run", kept, "--", "true"], quick);
  await time("wait --all", () => repo.run("delegate", "work").then(() => ["wait", "--all"]), quick);
  await time("delegate --after", () => ["delegate", "more", "--after", kept], quick);

  await quiet(repo);
  const end = await checkpoint(repo, "end");
  instantAgent(repo, end.hold);
  const steer = async () => {
    await tidy();
    const { stdout: id } = timeClaudor(repo, "delegate", "work");
    const release = await end.held();
    const { ms } = timeClaudor(repo, "steer", id, "keep the old name");
    await repo.run("cancel", id);
    await release();
    await quiet(repo);
    return ms;
  };
  await row(`steer, ${size}`, steer, { against, runs, as: `${quick}, ${size}` });

  await repo.commit();
  instantAgent(repo, "", APPROVAL);
  await time("inspect --range", async () => {
    await repo.sh(`find ${edited} -type f -exec sed -i "1i // by hand, $$" {} +`);
    await repo.commit();
    return ["inspect", "--range", "HEAD~1..HEAD", "--with", "cursor"];
  });
}
