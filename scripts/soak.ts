// Runs jobs on the tests' scripted agent while killing and cancelling at random, then counts what went wrong.
// Usage: bun scripts/soak.ts [--jobs 1000] [--seed 1]
// The seed fixes each job's script, fault and delay. Where in the job the fault lands depends on the machine.
import { globSync } from "node:fs";
import { parseArgs } from "node:util";
import { isRunning } from "../src/process/identity.ts";
import { listProcesses } from "../src/process/list-processes.ts";
import { parseCount } from "../src/text/count.ts";
import { entries, readRecord, userState } from "../tests/support/inside.ts";
import { eventually, type Sandbox, sandbox } from "../tests/support/sandbox.ts";
import { compile } from "./compile.ts";

const AT_ONCE = 8;
const PATIENCE = "2m";
const FAULTS = ["none", "cancel", "kill the CLI", "kill the supervisor", "kill the agent"] as const;
const SCRIPTS = ["finishes", "finishes", "dawdles", "crashes", "gives up"] as const;
/** What an agent does first. Each takes away some of the user's uncommitted work, in its copy. */
const AGENT_HABITS = {
  plain: "true",
  reverting: "git checkout -q -- README.md",
  cleaning: "git clean -fq b",
  stashing: "touch aside; git stash push -qu -- aside README.md && touch ~/../stashes/$CLAUDOR_JOB",
};
const USER_HABITS = [
  "echo more >> diary; git commit -qm more diary",
  "git switch -qc topic-$$",
  "git rebase -q --autostash --force-rebase HEAD~",
];
/** How many changes stay applied before one of them is undone. */
const APPLIED_AT_ONCE = 3;
const ENDINGS = ["discard", "discard", "apply and undo", "kill the apply"] as const;

function planJob(seed: number, number: number) {
  const draw = (what: string, below: number): number =>
    Number(Bun.hash(`${seed} ${number} ${what}`) % BigInt(below));
  return {
    task: `job ${number} ${Object.keys(AGENT_HABITS)[draw("habit", 4)]} ${SCRIPTS[draw("script", SCRIPTS.length)]}`,
    /** What the user does meanwhile, for one job in three. */
    user: USER_HABITS[draw("user", 3 * USER_HABITS.length)],
    fault: FAULTS[draw("fault", FAULTS.length)],
    ending: ENDINGS[draw("ending", ENDINGS.length)],
    /** From 0 to 1. */
    moment: draw("moment", 1000) / 1000,
  };
}

export async function soak({ jobs, seed }: { jobs: number; seed: number }) {
  await using repo = await sandbox({ env: { CLAUDOR_MAX_JOBS: String(AT_ONCE - 2) } });
  await repo.sh(`mkdir ../receipts ../stashes; touch diary; git add diary; git commit -qm diary
    echo staged > a; git add a; echo unstaged >> README.md; echo untracked > b`);
  const dawdle = { shell: "sleep 600 & sleep 0.3" };
  repo.cursor.script(
    Object.entries(AGENT_HABITS).flatMap(([name, habit]) => {
      // The receipt is evidence, from outside claudor, that the job's work exists.
      const work = { shell: `${habit}; echo work > made-by-$CLAUDOR_JOB; touch ~/../receipts/$CLAUDOR_JOB` };
      return [
        { when: `${name} finishes`, steps: [work], repeat: true },
        { when: `${name} dawdles`, steps: [work, dawdle], repeat: true },
        { when: `${name} crashes`, steps: [work, dawdle], fail: "crash", repeat: true },
        { when: `${name} gives up`, steps: [work], fail: "silent-exit", repeat: true },
      ];
    }),
  );
  const before = await userState(repo);

  const tally: Tally = { started: [], failedCommands: [], applied: [] };
  const { started, failedCommands, applied } = tally;
  const turns = takingTurns();
  const plans = Array.from({ length: jobs }, (_, number) => planJob(seed, number)).values();
  const worker = async (): Promise<void> => {
    for (const plan of plans) {
      const { user } = plan;
      const habit = async (script: string): Promise<void> => {
        await repo.sh(script);
        before.files.diary = repo.read("diary");
        before.git = (await userState(repo)).git;
      };
      await Promise.all([runJob(repo, plan, tally, turns.together), user && turns.alone(() => habit(user))]);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  for (const id of applied) await repo.sh(`claudor undo ${id}`);

  // A killed CLI may have started a job without printing its id.
  const ids = (await repo.json("status", "--limit", String(2 * jobs))).map(({ id }) => id);
  const ended = [await repo.json("wait", ...ids, "--timeout", PATIENCE)].flat();
  for (const { id } of ended.filter(({ discarded }) => !discarded)) await repo.run("discard", id);
  const receipts = entries(repo.path("../receipts"));
  const holdsItsWork = (id: string) =>
    ended.find((job) => job.id === id)?.files.some(({ path }) => path === `made-by-${id}`);
  const processes = () => listProcesses(`HOME=${repo.home}`).filter(({ marked }) => marked);
  await eventually(() => processes().length === 0).catch(() => {});
  const leakedProcesses = processes().map(({ pid }) => pid);
  const leakedWorkspaces = globSync("threads/*/work", { cwd: repo.state });
  await repo.run("prune", "--all");

  return {
    endings: Object.fromEntries(
      [...Map.groupBy(ended, ({ state }) => state)].map(([state, all]) => [state, all.length]),
    ),
    records: ended.length,
    problems: {
      lostRecords: [...new Set([...started, ...receipts])].filter((id) => !ids.includes(id)),
      lostWork: receipts.filter((id) => !holdsItsWork(id)),
      lostStashes: entries(repo.path("../stashes")).filter(
        (id) => globSync(`saved/${id}/*.bundle`, { cwd: repo.state }).length === 0,
      ),
      falseSuccesses: ended
        .filter(
          ({ id, state, title }) =>
            state === "done" && (/crashes|gives up/.test(title) || !receipts.includes(id)),
        )
        .map(({ id }) => id),
      stuckJobs: ended.filter(({ ended_at }) => !ended_at).map(({ id }) => id),
      failedCommands,
      leakedProcesses,
      leakedWorkspaces,
      leftAfterPrune: [
        ...globSync("{jobs,threads,snapshots,trash}/*", { cwd: repo.state }),
        ...entries(repo.env.TMPDIR),
      ],
      checkoutChanges: Bun.deepEquals(await userState(repo), before)
        ? []
        : [await repo.git("status", "--short", "--ignored")],
    },
  };
}

interface Tally {
  started: string[];
  failedCommands: string[];
  applied: string[];
}

/** Landings overlap each other. The user's git rewrites the files too, so it waits for them, as a person would. */
function takingTurns() {
  let [user, landings]: Promise<unknown>[] = [Promise.resolve(), Promise.resolve()];
  return {
    together(work: () => Promise<unknown>): Promise<unknown> {
      const done = user.then(work);
      landings = Promise.all([landings, done]);
      return done;
    },
    alone(work: () => Promise<unknown>): Promise<unknown> {
      user = Promise.all([user, landings]).then(work);
      return user;
    },
  };
}

/** By command, so that a kill can land at any point of one however loaded the machine is. */
const lastTookMs = new Map<string, number>();

async function runJob(
  repo: Sandbox,
  { task, fault, ending, moment }: ReturnType<typeof planJob>,
  { started, failedCommands, applied }: Tally,
  landing: (work: () => Promise<unknown>) => Promise<unknown>,
): Promise<void> {
  const claudor = async (args: string[], { kill = false } = {}) => {
    const command = repo.start(...args, "--json");
    const began = performance.now();
    if (kill) setTimeout(() => command.kill("SIGKILL"), moment * (lastTookMs.get(args[0]) ?? 50));
    const [said] = await Promise.all([command.stdout.text(), command.exited]);
    if (command.signalCode) return null;
    lastTookMs.set(args[0], performance.now() - began);
    const value = JSON.parse(said);
    if (!value.id) failedCommands.push(`${args[0]}: ${said}`);
    return value.id ? value : null;
  };

  const delegate = (kill: boolean) => claudor(["delegate", task], { kill });
  const { id } = (await delegate(fault === "kill the CLI")) ?? (await delegate(false)) ?? {};
  if (!id) return;
  started.push(id);
  await Bun.sleep(moment * 500);
  if (fault === "cancel") await claudor(["cancel", id]);
  const { supervisor, leader } = readRecord(repo, id).inner;
  const victim = { "kill the supervisor": supervisor, "kill the agent": leader }[fault];
  if (victim && isRunning(victim)) Bun.spawnSync(["/bin/sh", "-c", `kill -9 ${victim.pid}`]);

  const job = await claudor(["wait", id, "--timeout", PATIENCE]);
  // One that died before its own work may only have reverted what another has too, which leaves nothing to undo.
  const worked = job?.files.some(({ path }) => path === `made-by-${id}`);
  if (!worked || ending === "discard") return void (await claudor(["discard", id]));
  await landing(async () => {
    await claudor(["apply", id], { kill: ending === "kill the apply" });
    if (!(await claudor(["status", id]))?.applied) return claudor(["discard", id]);
    if (applied.push(id) <= APPLIED_AT_ONCE) return;
    const [drawn] = applied.splice(Math.floor(moment * applied.length), 1);
    await claudor(["undo", drawn]);
    await claudor(["discard", drawn]);
  });
}

if (import.meta.main) {
  const { values } = parseArgs({
    options: { jobs: { type: "string", default: "1000" }, seed: { type: "string", default: "1" } },
  });
  const options = {
    jobs: parseCount(values.jobs, "--jobs", { min: 1, max: 10_000 }),
    seed: parseCount(values.seed, "--seed"),
  };
  await compile();
  const began = performance.now();
  const report = await soak(options);
  console.log(
    JSON.stringify(
      { ...options, seconds: Math.round((performance.now() - began) / 1000), ...report },
      null,
      2,
    ),
  );
  process.exitCode = Object.values(report.problems).flat().length > 0 ? 1 : 0;
}
