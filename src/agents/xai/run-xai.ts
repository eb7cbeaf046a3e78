import { join } from "node:path";
import type { Failure } from "../../errors.ts";
import { readIfPresent, writePrivate } from "../../store/files.ts";
import type { Reading } from "../adapter.ts";
import { redactor } from "../credentials.ts";
import { classify, type FailureCode, failure, lostSession } from "../failures.ts";
import { findCli } from "../find-cli.ts";
import { readOutput } from "../read-output.ts";
import { firstText } from "../reading.ts";
import type { Turn, TurnOptions } from "../types.ts";
import { xaiReader } from "./reader.ts";

/** Runs one turn against xAI's Responses API. xAI stores nothing, so the history is kept here and sent again. */
export async function runXai(
  turn: Turn,
  { signal, transcript, onEvent: emit }: TurnOptions,
): Promise<Reading> {
  findCli("xai"); // Throws when there is no key.
  const session = turn.session ?? crypto.randomUUID();
  const historyFile = join(turn.stateDir, `xai-${session}.json`);
  const history = turn.session ? readIfPresent(historyFile) : "[]";
  if (history === null) throw lostSession(turn);
  const input = [...JSON.parse(history), { role: "user", content: turn.prompt }];

  // The session exists only once it has an answer; before that, a retry must send the prompt again.
  const reader = xaiReader(turn, emit, (items) => {
    writePrivate(historyFile, JSON.stringify([...input, ...items]));
    emit({ type: "session", session });
  });
  using output = readOutput(reader, { transcript, emit });

  let fault = failure("xai", "no_result", "the stream ended early.");
  try {
    const response = await post(requestBody(turn, session, input), signal);
    for await (const chunk of response.body ?? []) {
      (response.ok ? output.stdout : output.stderr).push(chunk);
      if (reader.closed()) break;
    }
    const remarks = output.end();
    if (!response.ok) fault = httpFailure(response, remarks);
  } catch (error) {
    if (!isNetworkError(error) && !signal.aborted) throw error;
    fault = failure("xai", "server", redactor()((error as Error).message));
  }
  const reading = reader.finish();
  return { ...reading, ending: reading.ending ?? fault };
}

function requestBody({ model, effort, schema }: Turn, session: string, input: unknown[]): object {
  return {
    model,
    input,
    stream: true,
    store: false,
    include: ["reasoning.encrypted_content"],
    prompt_cache_key: session,
    ...(effort && { reasoning: { effort } }),
    ...(schema && { text: { format: { type: "json_schema", name: "answer", schema } } }),
  };
}

function post(body: object, signal: AbortSignal): Promise<Response> {
  const base = (process.env.CLAUDOR_XAI_BASE_URL || "https://api.x.ai/v1").replace(/\/+$/, "");
  // Reasoning can be silent for longer than Bun's own timeout; the job's deadline is the limit.
  const patient = { timeout: false };
  return fetch(`${base}/responses`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${process.env.XAI_API_KEY?.trim()}`,
      "content-type": "application/json",
    },
    body: JSON.stringify(body),
    redirect: "manual",
    signal,
    ...patient,
  });
}

/** As opposed to a fault of this machine, such as a full disk under the transcript. */
function isNetworkError(error: unknown): boolean {
  return (
    error instanceof TypeError ||
    !["write", "open", "rename"].includes((error as { syscall: string }).syscall)
  );
}

function httpFailure({ status, headers }: Response, body: string): Failure {
  const [json] = Bun.JSONL.parseChunk(body).values as { error?: unknown }[];
  const said = firstText(json, ["error", "message"]) ?? firstText(json?.error, ["message"]) ?? body.trim();
  const request = headers.get("x-request-id");
  const detail = `${said} (HTTP ${status}${request ? `, request ${request}` : ""})`;

  // A wrong key can be a 400, and spent credits a 403 or a 429, so the words come first.
  const named = classify("xai", detail, "agent_error");
  if (["auth", "quota", "plan"].includes(named.code)) return named;
  const codes: Record<number, FailureCode> = { 401: "auth", 403: "policy", 404: "model", 429: "rate_limit" };
  const code = status >= 500 ? "server" : codes[status];
  if (!code) return named;
  const wait = Number(headers.get("retry-after"));
  const resets =
    wait > 0 && wait < 1e9 ? { resets_at: new Date(Date.now() + wait * 1000).toISOString() } : {};
  return { ...failure("xai", code, detail), ...resets };
}
