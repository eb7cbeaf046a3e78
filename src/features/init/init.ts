import { saveSetting } from "../../config/edit-settings.ts";
import { detectHost } from "../../config/host.ts";
import { loadSettings, type Settings } from "../../config/settings.ts";
import { ClaudorError, usageError } from "../../errors.ts";
import type { Job } from "../../jobs/job.ts";
import type { ProofOrder } from "../../jobs/proof.ts";
import { refuseWhereJobsCannotRun, startJob } from "../../jobs/run/start.ts";
import type { Options } from "../../operations/catalog.ts";
import { projectFiles } from "../../verify/project/project-files.ts";
import { proofOrder } from "../../verify/proof/order.ts";
import { type Source, takeSource } from "../../workspace/snapshot.ts";
import type { Trial, TrialParams } from "./kind.ts";
import { type Picks, pickAgents } from "./pick-agents.ts";
import { proposeProof } from "./propose-proof.ts";

/** All that is known so far. */
export interface Findings extends Picks {
  proof: string | null;
  proof_from: "--proof" | "your settings" | "the project's files";
  /** The command that runs before the proof in a copy. */
  setup: string | null;
  copy: (Trial & { job: string }) | null;
  checkout: (Trial & { job: string }) | null;
  /** The settings that are not yet as they should be. */
  changes: Record<string, string>;
  saved: boolean;
}

export type Question = "copy" | "checkout" | "save";

export interface InitOptions extends Options<"init"> {
  /** Nothing of the project's is run, and nothing is saved, without a yes. */
  ask(question: Question, findings: Findings): Promise<boolean>;
  /** Resolves when the job has ended. */
  follow(job: Job): Promise<Job>;
}

export function isSound(trial: Trial | null): boolean {
  return !!trial?.passed && !!trial.can_fail;
}

/** Finds a proof, an agent and a reviewer for the repository. Only a proof that passes, and can fail, is saved. */
export async function init(options: InitOptions): Promise<Findings> {
  if (options.proof?.trim() === "") throw usageError("--proof is empty.", { op: "init", proof: "npm test" });
  refuseWhereJobsCannotRun();
  const source = await takeSource(options.cwd);
  const settings = await loadSettings(source.repo.cwd);
  const given = settings.get("proof", options.proof);
  const found: Findings = {
    proof: given ?? (await proposeProof(await projectFiles(source.repo, source.snapshot.tree))),
    proof_from: options.proof ? "--proof" : given ? "your settings" : "the project's files",
    setup: settings.get("setup"),
    ...(await pickAgents(settings, detectHost(options.host))),
    copy: null,
    checkout: null,
    changes: {},
    saved: false,
  };

  const proof = proofOrder(found.proof, settings);
  const tryIn = (where: TrialParams["where"], order: ProofOrder) =>
    runTrial({ proof: order, where }, source, settings, options);
  if (proof && (await options.ask("copy", found))) found.copy = await tryIn("copy", proof);
  if (proof && found.copy?.passed === false && (await options.ask("checkout", found)))
    found.checkout = await tryIn("checkout", proof);

  const wanted = {
    proof: isSound(found.copy) ? found.proof : null,
    agent: found.agent,
    reviewer: found.reviewer,
    // That is where it was tried.
    proofAtTop: isSound(found.copy) ? "true" : null,
  };
  for (const [key, value] of Object.entries(wanted)) {
    if (value && value !== settings.find(key)?.value) found.changes[key] = value;
  }
  if (Object.keys(found.changes).length === 0 || !(await options.ask("save", found))) return found;
  for (const [key, value] of Object.entries(found.changes)) {
    await saveSetting(key, value, { cwd: source.repo.cwd, global: false });
  }
  return { ...found, saved: true };
}

async function runTrial(
  params: TrialParams,
  source: Source,
  settings: Settings,
  { host, follow }: InitOptions,
): Promise<Trial & { job: string }> {
  const started = await startJob({
    cwd: source.repo.cwd,
    host,
    role: "proof",
    task: params.proof.command,
    kind: "trial",
    params,
    result: {},
    worker: null,
    source,
    place: "none",
    settings,
    setup: settings.get("setup"),
    quiet: true,
  });
  const job = await follow(started);
  if (job.error) throw ClaudorError.from(job.error);
  if (job.kind !== "trial" || !job.result.trial) throw new Error(`Job ${job.id} recorded no trial.`);
  return { ...job.result.trial, job: job.id };
}
