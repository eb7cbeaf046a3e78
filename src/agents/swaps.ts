import type { Emit } from "./adapter.ts";

const EFFORTS = ["low", "medium", "high", "xhigh", "max"];
// Words that an id has and a display name may lack, and names that leave the choice to the agent.
const OPTIONAL = [
  ...EFFORTS,
  ..."none minimal fast thinking latest preview cursor claude anthropic gpt".split(" "),
];
const OPEN_CHOICE = /^(auto|default|best|opusplan)\b|^arn:/;

/**
 * A warning when the model that an agent reports is not the one asked for. Agents report display names
 * ("Grok 4.7 256K High") and dated ids, so this compares words rather than whole names.
 */
export function modelSwap(requested: string | null, observed: string): string | null {
  if (requested === null || OPEN_CHOICE.test(requested)) return null;
  const [wanted, got] = [words(requested), words(observed)];
  const [wantedEffort, gotEffort] = [wanted, got].map((list) =>
    list.findLast((word) => EFFORTS.includes(word)),
  );
  const sameModel = wanted.every((word) => OPTIONAL.includes(word) || got.includes(word));
  const sameEffort = !wantedEffort || !gotEffort || wantedEffort === gotEffort;
  return sameModel && sameEffort ? null : `The model asked for was ${requested}, but ${observed} ran.`;
}

function words(name: string): string[] {
  const plain = name
    .toLowerCase()
    .replace(/\[.*\]|^.*(\/|anthropic\.)|-v\d+:\d+$|[-@]\d{4}(-?\d\d-?\d\d)?\b/g, "")
    .replace(/extra[ -]high/, "xhigh")
    .replace(/(\d)-(\d{1,2})\b/g, "$1.$2")
    .replace(/(\d)\.0\b/g, "$1");
  return plain.match(/[a-z]+|\d+(\.\d+)*/g) ?? [];
}

/** Grok models before 4.6 accept xhigh and silently run it as high. */
export function grokEffort(model: string, effort: string | null): string | null {
  const version = Number(model.match(/^grok-(\d+(\.\d+)?)/)?.[1]);
  return effort === "xhigh" && version < 4.6 ? "high" : effort;
}

/** Warns when the effort that ran is not the one asked for. */
export function warnOfEffortSwap(
  requested: string | null,
  observed: string | null | undefined,
  emit: Emit,
): void {
  if (!requested || !observed || requested === observed) return;
  emit({ type: "warning", text: `The effort asked for was ${requested}, but ${observed} ran.` });
}
