import { AGENTS } from "../agents/registry.ts";
import { type Findings, isSound } from "../features/init/init.ts";
import { listSome } from "../text/count.ts";
import { formatDuration } from "../text/duration.ts";
import { indent, lines, table } from "../text/layout.ts";
import { printable } from "../text/printable.ts";
import { shellQuote } from "../text/shell-quote.ts";

const OWN_PROOF = 'claudor init --proof "COMMAND"';

export function planText({
  proof,
  proof_from,
  setup,
  agent,
  reviewer,
  installed,
  signedOut,
  missingKeys,
}: Findings): string {
  const eachOther = agent === null && installed.length > 0;
  const noAgent = eachOther
    ? "Cursor from Claude Code or a shell, and Claude Code from Cursor"
    : "none is installed";
  const noReviewer = eachOther ? "the other of those two" : "none of another vendor is installed";
  return printable(
    lines(
      table([
        ["Proof", proof ? `${proof}  (from ${proof_from})` : "none found in the project's files"],
        ...(setup ? [["Setup", setup]] : []),
        ["Agent", agent ?? noAgent],
        ["Reviewer", reviewer ?? noReviewer],
      ]),
      installed.length === 0 && "`claudor doctor` says how to install an agent.",
      ...signedOut
        .filter((name) => name === agent || name === reviewer)
        .map((name) =>
          missingKeys[name]
            ? `${AGENTS[name].label} lacks your provider's key: export ${missingKeys[name]}`
            : `${AGENTS[name].label} is not signed in: ${AGENTS[name].signIn}`,
        ),
    ),
  );
}

export const WHAT_YES_DOES =
  "With --yes, init runs the proof in a copy, then there with the source broken, or in your checkout if it fails. It saves what works to git config.";

export function copyText({ copy }: Findings): string {
  if (!copy) return "";
  const { passed, exit_code, elapsed_ms, can_fail, rewrote, excerpt, job } = copy;
  if (!passed) {
    const ending = exit_code === null ? "was stopped at its deadline" : `fails with exit ${exit_code}`;
    return lines(
      `In a copy, the proof ${ending}:`,
      indent(printable(excerpt)),
      `All of it: claudor logs ${job}`,
    );
  }
  return lines(
    `In a copy, the proof passes in ${formatDuration(elapsed_ms)}, ${can_fail ? "and fails with the source broken" : "but also with the source broken, so it proves nothing"}.`,
    rewrote.length > 0 && printable(`It rewrites tracked files: ${listSome(rewrote)}.`),
  );
}

export function checkoutText({ copy, checkout }: Findings): string {
  if (!copy || !checkout) return "";
  if (!checkout.passed) return "It fails in your checkout too.";
  const differences = copy.differences.map((text) => indent(`- ${printable(text)}`));
  return lines("It passes in your checkout. What differs:", ...differences);
}

export function outcomeText({ proof, copy, changes, saved }: Findings): string {
  const keys = Object.keys(changes).map((key) => `claudor.${key}`);
  const done = saved
    ? `Saved to git config: ${keys.join(", ")}.`
    : keys.length > 0 || !isSound(copy)
      ? "Nothing was saved."
      : "The settings already say so.";
  if (isSound(copy))
    return lines(done, (saved || keys.length === 0) && 'Next: claudor delegate "what to do"');
  if (!proof) return lines(done, `To try a proof of your own: ${OWN_PROOF}`);
  return lines(
    saved ? `${done} The proof was not saved.` : done,
    `To try another proof: ${OWN_PROOF}`,
    copy?.passed === false &&
      printable(`To use this one all the same: claudor config proof ${shellQuote(proof)}`),
  );
}
