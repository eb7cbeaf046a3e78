import { isAbsolute } from "node:path";
import type * as z from "zod/mini";
import { ClaudorError, toFailure, usageError } from "../errors.ts";
import { findRoot } from "../git/find-root.ts";
import { releaseStores } from "../git/snapshot-store.ts";
import { takeParentAsHost } from "../jobs/notify/sessions.ts";
import { realCheckout } from "../jobs/real-checkout.ts";
import { recoverLandings } from "../jobs/run/reap.ts";
import { failureText, useWording } from "../render/advice.ts";
import { TOOL_WORDS } from "../render/tool-words.ts";
import { lines } from "../text/layout.ts";
import { CALL_MS, MAX_REPLY_LENGTH, WAIT_MS } from "./limits.ts";
import { refusal } from "./refusals.ts";
import { runOperation } from "./run-operation.ts";
import { inputSchema, type Tool } from "./tool.ts";

useWording(TOOL_WORDS);

export interface Request {
  args: unknown;
  host: string | undefined;
  cancelled: AbortSignal;
  /** Aborts on a cancel, and also when the connection closes. */
  signal: AbortSignal;
}

let calls = 0;

/** The one place where a tool's result or error becomes a reply. */
export async function callTool(tool: Tool, request: Request): Promise<{ text: string; isError: boolean }> {
  const late = Promise.withResolvers<never>();
  const timer = setTimeout(() => late.reject(STILL_WORKING), CALL_MS);
  try {
    calls++;
    // The server lives on, and must not keep `prune` from the snapshots.
    const work = run(tool, request).finally(() => --calls === 0 && releaseStores());
    const text = await Promise.race([work, late.promise]);
    const cut =
      text.length > MAX_REPLY_LENGTH &&
      "[Cut. For all of it, the user must run the claudor command of the same name.]";
    return { text: lines(text.slice(0, MAX_REPLY_LENGTH), cut), isError: false };
  } catch (error) {
    const failure = toFailure(error);
    return { text: `${failure.code}: ${failureText(failure)}`, isError: true };
  } finally {
    clearTimeout(timer);
  }
}

const STILL_WORKING = new ClaudorError("still_working", "This takes longer than one call may, and goes on.", {
  fix: "Do not repeat it. Call status in a while.",
});

async function run(tool: Tool, { args, host, cancelled, signal }: Request): Promise<string> {
  const over = AbortSignal.any([signal, AbortSignal.timeout(WAIT_MS)]);
  const parsed = inputSchema(tool).safeParse(args ?? {});
  if (!parsed.success) throw refusal(tool, parsed.error.issues[0] as z.core.$ZodIssue);
  const { project, ...rest } = parsed.data as { project: string };
  // The server's own folder says nothing about which project a call is for.
  if (!isAbsolute(project))
    throw usageError(`project "${project}" is not an absolute path.`, "Give the project folder's full path.");
  takeParentAsHost();
  const { cwd } = findRoot(project);
  const caller = { cwd: realCheckout(cwd)?.folder ?? cwd, host };
  return lines(...(await recoverLandings()), await runOperation(tool, rest, { caller, cancelled, over }));
}
