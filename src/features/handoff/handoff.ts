// Gives a host's conversation, and the work that it has not committed, to another agent.
import { advice } from "../../advice.ts";
import { AGENTS } from "../../agents/registry.ts";
import type { AgentName } from "../../agents/types.ts";
import { vendorOfModel } from "../../agents/vendor.ts";
import { otherSide } from "../../config/host.ts";
import { loadSettings } from "../../config/settings.ts";
import { ClaudorError, usageError } from "../../errors.ts";
import { decode } from "../../git/bytes.ts";
import { findRoot } from "../../git/find-root.ts";
import { isActive, type Job, type ResolvedAgent } from "../../jobs/job.ts";
import { currentOrigin } from "../../jobs/notify/sessions.ts";
import { selectJobs, storedJob } from "../../jobs/records.ts";
import { reapIfDead } from "../../jobs/run/reap.ts";
import { refuseWhereJobsCannotRun, startJob } from "../../jobs/run/start.ts";
import type { Options } from "../../operations/catalog.ts";
import { CODING_AGENTS } from "../../operations/shared.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { observedVendor } from "../../verify/review/independence.ts";
import { paragraphs, quoted } from "../../verify/review/prompts.ts";
import { knownSecrets } from "../../verify/sending/known-secrets.ts";
import { changedEntries } from "../../workspace/changes.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { type Account, type AskConsent, accountOf, requireConsent } from "../consent.ts";
import { prepareTask } from "../delegate/delegate.ts";
import { type BudgetListener, checkTask } from "../delegate/options.ts";
import { firstReadyAgent } from "../delegate/take-over.ts";
import {
  type Conversation,
  knownTranscripts,
  latestConversation,
  namedConversation,
} from "./conversation.ts";
import { previewOf } from "./previews.ts";
import { noteHandoff } from "./state.ts";

export interface HandoffTerms {
  conversation: Conversation;
  task: string;
  uncommitted: string[];
  worker: ResolvedAgent;
  account: Account;
  /** Who else may get the digest, as `agent[:model]`. */
  fallback: string[];
  reviewer: ResolvedAgent | null;
}

export type HandoffOptions = Options<"handoff"> &
  BudgetListener & {
    askConsent: AskConsent<HandoffTerms>;
    /** A model may name only a conversation of this checkout. */
    onlyKnown?: boolean;
  };

export async function handoff(text: string, options: HandoffOptions): Promise<Job> {
  refuseWhereJobsCannotRun();
  if (text !== "") checkTask(text, { op: "handoff" });
  const location = findRoot(options.cwd);
  const caller = currentOrigin(options.host);
  const secrets = await knownSecrets({ cwd: location.root });
  const named = options.transcript;
  if (options.onlyKnown && named !== undefined && !knownTranscripts(location, caller).includes(named))
    throw usageError(`${named} is no conversation of this checkout.`, "Leave out the transcript.");
  const conversation =
    named === undefined
      ? latestConversation(location, caller, secrets)
      : namedConversation(named, options.cwd, secrets);
  const { host, transcript, session } = conversation;
  await refuseSecondHandoff(conversation);

  const author = authorOf(conversation);
  const agent = options.agent ?? (await usualTaker(host, location.cwd));
  const request = await prepareTask({ ...options, agent }, [observedVendor(author)]);
  const { source, worker, params, limits } = request;
  const uncommitted = await uncommittedIn(source);
  const task = text || `Finish: ${conversation.request}`;
  const terms = { conversation, task, uncommitted, worker, reviewer: params.reviewer };
  const preview = previewOf(location.root, caller);
  const { last } = preview;
  const recipients = [agent, ...(limits.fallback ?? []), params.reviewer?.agent ?? []].flat();
  const typed = [options.agent, ...(options.fallback ?? []), options.reviewer?.split(":")[0]];
  const hasChanged =
    !!options.yes &&
    !!last &&
    ((named === undefined && last.transcript !== transcript) ||
      recipients.some((each) => !last.recipients.includes(each) && !typed.includes(each)));
  await requireConsent(
    async (terms: HandoffTerms) => {
      const { shown, agreed } = await options.askConsent(terms);
      if (hasChanged || agreed === null) preview.note({ transcript, recipients });
      else preview.forget();
      return { shown, agreed: hasChanged ? null : agreed };
    },
    { ...terms, fallback: limits.fallback ?? [], account: await accountOf(worker) },
    `${hasChanged ? "The conversation, or who gets it, is not what was last shown. " : ""}To agree, repeat the command with these flags, which an agent may add only after asking the user: --yes --agent ${agent} --transcript ${shellQuote(transcript)}`,
  );

  await refuseSecondHandoff(conversation);
  const job = await startJob({
    ...request,
    task,
    handoff: { from: { host, transcript, ...author }, conversation: storyOf(conversation, uncommitted) },
    // Nobody could tell a shell of the end.
    origin:
      session && caller.host === "shell"
        ? { host, session: session.session, process: session.process }
        : caller,
  });
  if (session) noteHandoff(session, job.id);
  return job;
}

/** The `agent` setting, else the other side or whoever is ready in its place. Never the host itself. */
async function usualTaker(host: Conversation["host"], cwd: string): Promise<AgentName> {
  const settings = await loadSettings(cwd);
  const named = settings.get("agent");
  if (named && named !== host) return named;
  const others = new Set([otherSide(host), ...CODING_AGENTS.filter((agent) => agent !== host)]);
  return (await firstReadyAgent([...others], settings)) ?? otherSide(host);
}

/** As for any work of a host, one that names no model is taken to run its maker's. */
function authorOf({ host, model }: Conversation): { model: string; observed_model: string } {
  const name = host === "cursor" ? (model ?? "composer") : model && vendorOfModel(model) ? model : "claude";
  return { model: name, observed_model: name };
}

async function refuseSecondHandoff({ transcript }: Conversation): Promise<void> {
  for (const job of selectJobs("ended_at IS NULL AND +parent IS NULL")) {
    if (storedJob(job.thread)?.spec.handedOverBy?.transcript !== transcript) continue;
    if (!isActive(await reapIfDead(job))) continue;
    throw new ClaudorError("still_running", `Job ${job.id} already has this conversation.`, {
      fix: advice`${{ op: "wait", job: job.id }}, or to start over: ${{ op: "cancel", job: job.id }}`,
    });
  }
}

async function uncommittedIn(source: Source | null): Promise<string[]> {
  if (!source?.snapshot.head) return [];
  const changed = await changedEntries(source.repo, source.snapshot.head, source.snapshot.tree);
  return changed.map(({ path }) => showPath(decode(path)));
}

function storyOf({ host, digest }: Conversation, uncommitted: string[]): string {
  return paragraphs(
    `This work began in the user's conversation with ${AGENTS[host].label}, which has handed it over, so any wish for a handoff is met. Below is a digest, oldest first, without what the tools printed. Only the lines marked "user" are the user's, and later ones overrule earlier ones. What was done so far is in the files.`,
    quoted("conversation", digest.text),
    uncommitted.length > 0 && `Not committed at the handoff: ${listSome(uncommitted, 100)}`,
  );
}
