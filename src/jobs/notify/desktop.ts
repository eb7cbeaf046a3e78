import { loadSettings, type Settings } from "../../config/settings.ts";
import { childEnv } from "../../process/child-env.ts";
import type { Job } from "../job.ts";
import { firstTitle } from "../records.ts";
import { triage, triageWords } from "../triage.ts";

const APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";

/** Says nothing of a cancel, which the user asked for. A desktop that cannot show it is no fault of the job. */
export async function notifyDesktop(job: Job): Promise<void> {
  if (job.spec.quiet || job.state === "cancelled") return;
  const standing = triage(job);
  const title = `claudor: ${job.agent ?? job.role} job ${job.id} ${standing.group}: ${triageWords(standing)}`;
  await showOnDesktop(await loadSettings(job.repo), title, firstTitle(job));
}

export async function showOnDesktop(settings: Settings, title: string, text: string): Promise<void> {
  if (!settings.get("notifyDesktop")) return;
  // The text is an argument, never part of a script. Linux desktops read markup and backslash escapes in it.
  const argv =
    process.platform === "darwin"
      ? ["osascript", "-e", APPLESCRIPT, title, text]
      : ["notify-send", "--app-name=claudor", "--", title, escapeBody(text)];
  if (!Bun.which(argv[0] as string)) return;
  await Bun.spawn(argv, { env: childEnv(), stdio: ["ignore", "ignore", "ignore"], timeout: 5000 }).exited;
}

function escapeBody(text: string): string {
  return text.replaceAll("\\", "\\\\").replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}
