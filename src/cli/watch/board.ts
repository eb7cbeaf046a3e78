import { ClaudorError, toFailure } from "../../errors.ts";
import { requireEnded } from "../../jobs/find.ts";
import { isActive, type Job } from "../../jobs/job.ts";
import { failureText } from "../../render/advice.ts";
import { ringBell, until } from "../../store/bell.ts";
import { isUnwritable } from "../../store/failures.ts";
import { oneLine, printable } from "../../text/printable.ts";
import { type Action, actionFor } from "./actions.ts";
import { diffView } from "./diff-view.ts";
import { footerRows, helpView, type Prompt, typedInto } from "./footer.ts";
import { inboxView } from "./inbox-view.ts";
import { logView, resultView } from "./job-views.ts";
import { filled } from "./panes.ts";
import { raceView } from "./race-view.ts";
import { openScreen } from "./screen.ts";
import type { View } from "./view.ts";

/** Between changes, it looks only for the clocks, and for what rings no bell. */
const PACE_MS = { busy: 500, opened: 2000, idle: 10_000 };
const INTERRUPTED = new ClaudorError("cancelled", "It was interrupted.", { fix: "Press its key again." });

/** Shows the board until the user leaves. */
export async function runBoard({ cwd, all }: { cwd: string; all: boolean }): Promise<void> {
  const inbox = inboxView({ cwd, all });
  await inbox.refresh(true);
  const closed = new AbortController();
  /** Those that lie on the inbox, the last on top. */
  let views: View[] = [];
  let prompt: Prompt | null = null;
  let message = "";
  let working: { stop: AbortController; done: Promise<void> } | null = null;
  /** Text that was typed for a job and not taken, so that it need not be typed again. */
  const drafts = new Map<string, string>();
  let refreshed = Promise.resolve();
  const view = (): View => views.at(-1) ?? inbox;
  using screen = openScreen({ onKey, onPaste, onResize: draw, onClose: () => closed.abort() });

  function draw(): void {
    const size = screen.size();
    const foot = footerRows(view(), prompt ?? message, size);
    const rows = Math.max(size.rows - foot.length, 0);
    screen.draw([...filled(view().rows({ ...size, rows }), rows), ...foot]);
  }

  /** One at a time, so that an older reading never replaces a newer. */
  function refresh(thorough = false): Promise<void> {
    refreshed = refreshed.then(async () => {
      try {
        for (const each of [inbox, ...views]) {
          await each.refresh(thorough);
          draw();
        }
      } catch (error) {
        message = failureText(toFailure(error));
        draw();
      }
    });
    return refreshed;
  }

  function perform(action: Action, job: Job, text = ""): void {
    const stop = new AbortController();
    const onProgress = (doing: string): void => {
      message = `${job.id}: ${oneLine(doing)}…`;
      draw();
    };
    const show = ({ id }: Job): void => {
      views = [];
      inbox.select(id);
    };
    const run = async (): Promise<void> => {
      onProgress(action.name);
      let said: string;
      try {
        if (!action.fits(job)) requireEnded(job);
        said = await action.run(job, { cwd, text, signal: stop.signal, lend: screen.lend, onProgress, show });
        drafts.delete(action.key + job.id);
      } catch (error) {
        said = failureText(toFailure(error));
      }
      await refresh(true);
      [message, working] = [said, null];
      draw();
    };
    working = { stop, done: run() };
  }

  function begin(action: Action, job: Job): void {
    if (working) return;
    // What needs an ended job is refused with no question first.
    const question = action.fits(job) || !isActive(job) ? (action.ask ?? action.confirm)?.(job) : null;
    const text = action.ask ? (drafts.get(action.key + job.id) ?? "") : null;
    if (question) prompt = { action, job, question, text };
    else perform(action, job);
  }

  function answer(asked: Prompt, key: string): void {
    const { action, job, text } = asked;
    prompt = null;
    if (text === null) {
      if (key === "y") perform(action, job);
      return;
    }
    drafts.set(action.key + job.id, text);
    if (key === "enter") perform(action, job, text.trim());
    else if (key !== "escape" && key !== "ctrl-c") prompt = { ...asked, text: typedInto(text, key) };
  }

  function viewFor(key: string, job: Job | undefined): View | undefined {
    if (key === "?") return helpView();
    if (!job) return undefined;
    const meant = key === "enter" ? (job.kind === "race" ? "e" : job.files.length > 0 ? "d" : "r") : key;
    if (meant === "d") return diffView(job, cwd);
    if (meant === "r") return resultView(job);
    if (meant === "l") return logView(job);
    return meant === "e" && job.kind === "race" ? raceView(job, cwd) : undefined;
  }

  function onKey(key: string): void {
    const job = view().job();
    if (!working) message = "";
    const action = job && actionFor(key, job);
    const opened = viewFor(key, job);
    if (prompt) answer(prompt, key);
    else if (key === "ctrl-c") (working?.stop ?? closed).abort(INTERRUPTED);
    else if (key === "q" || key === "escape") {
      if (!views.pop()) closed.abort();
    } else if (action) begin(action, job);
    else if (opened) {
      // The views of one job take each other's place, so that one q leads back to its list.
      views = [...views.filter(({ name }) => name === "race" || opened.name === "help"), opened];
      refresh();
    } else view().onKey(key);
    draw();
  }

  function onPaste(pasted: string): void {
    if (typeof prompt?.text === "string") prompt.text += printable(pasted.replace(/\r\n?/g, "\n"));
    draw();
  }

  async function follow(): Promise<void> {
    const pace = (): number =>
      PACE_MS[inbox.jobs().some(isActive) ? "busy" : inbox.jobs().some(mayLoseItsYes) ? "opened" : "idle"];
    let lookedAt = Date.now();
    while (!closed.signal.aborted) {
      const everyMs = pace();
      const look = async (): Promise<true | undefined> => {
        const thorough = Date.now() - lookedAt >= PACE_MS.opened && inbox.jobs().some(mayLoseItsYes);
        if (thorough) lookedAt = Date.now();
        await refresh(thorough);
        return pace() !== everyMs || undefined;
      };
      await until(look, { signal: closed.signal, everyMs });
    }
    working?.stop.abort(INTERRUPTED);
    await working?.done;
  }

  hangBell();
  await follow();
}

/** Only git can tell whether the user has edited an opened copy. */
function mayLoseItsYes({ runtime, proof, review, applied, discarded }: Job): boolean {
  return !!runtime.opened && !!(proof || review) && !applied && !discarded;
}

/** Before the first job there is no bell to listen to, which would mean polling. */
function hangBell(): void {
  try {
    ringBell();
  } catch (error) {
    if (!isUnwritable(error)) throw error;
  }
}
