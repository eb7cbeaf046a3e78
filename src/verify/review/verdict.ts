import * as z from "zod/mini";
import type { Verdict } from "../../jobs/review.ts";
import { printable } from "../../text/printable.ts";

const text = z.string().check(z.overwrite(printable), z.trim(), z.minLength(1));

const Finding = z.object({
  id: text,
  severity: z.enum(["high", "medium", "low"]),
  path: text,
  line: z._default(z.nullable(z.int().check(z.minimum(1))), null),
  evidence: text,
  fix: text,
});

const Reply = z.object({
  verdict: z.enum(["APPROVED", "REVISE", "BLOCKED"]),
  summary: text,
  findings: z.array(Finding),
  coverage: z.array(text),
  limitations: z.array(text),
});

/** For agents that can enforce it. Strict modes want every field required and refuse bounds. */
export function verdictSchema(): object {
  const unsupported = ["$schema", "default", "minLength", "minimum", "maximum"];
  const schema = z.toJSONSchema(Reply, { target: "draft-7" });
  return JSON.parse(JSON.stringify(schema, (key, value) => (unsupported.includes(key) ? undefined : value)));
}

export type Reading = { verdict: Verdict } | { problem: string };

/** Finds the verdict in a reply, bare, fenced or in prose. Whatever is in doubt is a problem, never a verdict. */
export function readVerdict(reply: string): Reading {
  if (reply.trim() === "") return { problem: "the reply is empty" };
  const sources = new Set<string>();
  for (const source of outerObjects(reply)) {
    if (source === null) return { problem: "the reply is cut off inside a JSON object" };
    if (/"verdict"\s*:/.test(source)) sources.add(source);
  }
  const [source, ...others] = sources;
  if (source === undefined) return { problem: 'the reply holds no JSON object with a "verdict"' };
  if (others.length > 0) return { problem: "the reply holds more than one verdict" };
  // JSON.parse would let a second key overrule the first.
  if (/(?<!\\)"(verdict|findings)"\s*:.*(?<!\\)"\1"\s*:/s.test(source))
    return { problem: "the verdict repeats a key" };

  let value: unknown;
  try {
    value = JSON.parse(source);
  } catch (error) {
    return { problem: `the verdict is not valid JSON (${(error as Error).message})` };
  }
  const { data, error } = Reply.safeParse(value);
  if (!data) return { problem: `"${error.issues[0]?.path.join(".")}" is missing or invalid` };
  const problem = contradiction(data);
  return problem ? { problem } : { verdict: data };
}

function contradiction({ verdict, findings, coverage, limitations }: Verdict): string | undefined {
  if (new Set(findings.map(({ id }) => id)).size < findings.length) return "two findings have the same id";
  if (verdict === "APPROVED" && findings.some(({ severity }) => severity !== "low")) {
    return "APPROVED cannot come with a high or medium finding";
  }
  if (verdict === "REVISE" && findings.length === 0) return "REVISE needs a finding";
  if (verdict === "BLOCKED" && limitations.length === 0) return "BLOCKED needs a limitation";
  if (verdict !== "BLOCKED" && coverage.length === 0) return "coverage must say what was examined";
  return undefined;
}

/** The source of each outermost `{"…` object in the text, and null for one that never closes. */
function* outerObjects(reply: string): Generator<string | null> {
  const opening = /\{\s*("|$)/g;
  for (let start = opening.exec(reply); start; start = opening.exec(reply)) {
    const end = closingBrace(reply, start.index);
    if (end === -1) return yield null;
    yield reply.slice(start.index, end + 1);
    opening.lastIndex = end + 1;
  }
}

function closingBrace(source: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < source.length; at++) {
    const character = source[at];
    if (inString && character === "\\") at++;
    else if (character === '"') inString = !inString;
    else if (!inString && character === "{") depth++;
    else if (!inString && character === "}" && --depth === 0) return at;
  }
  return -1;
}
