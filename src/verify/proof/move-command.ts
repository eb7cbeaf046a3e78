// A proof that names the checkout, as after a shell has expanded `$PWD`, would test the user's files and not the job's.
import { homedir } from "node:os";
import { onlyInCheckout } from "../../jobs/surroundings/variables.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { pathMover, spellingsOf } from "../../workspace/move-path.ts";
import { QUOTED } from "./proof-command.ts";

/** Stands for the top of the project, and needs no quoting. */
export const TOP = "/claudor-top";
const NAMED = new RegExp(String.raw`${TOP}(?:/([^:;,?"'\s)&|]+))?`, "g");
const HOME = String.raw`(?:(?<![\w/])~|"\$HOME"|\$HOME|\$\{HOME\})`;

/** The command with `TOP` wherever it names the checkout. */
export function markCheckout(command: string, checkout: string): string {
  const spellings = spellingsOf(checkout);
  const inHome = spellings.flatMap((path) =>
    path.startsWith(`${homedir()}/`) ? RegExp.escape(path.slice(homedir().length)) : [],
  );
  const marked = pathMover(spellings, TOP)(command);
  if (inHome.length === 0) return marked;
  return marked.replace(new RegExp(String.raw`${HOME}(?:${inHome.join("|")})(?=$|[/:;"'\s)&|])`, "g"), TOP);
}

/** As for variables, an ignored path that the copy lacks stays the checkout's. */
export async function moveCommand(command: string, checkout: string, copy: string): Promise<string> {
  const marked = markCheckout(command, checkout);
  const paths = Array.from(marked.matchAll(NAMED)).flatMap(([, path]) => path ?? []);
  const stays = await onlyInCheckout(checkout, copy, paths);
  return marked.replace(new RegExp(`${QUOTED}|${NAMED.source}`, "g"), (piece) => {
    const quote = /^["']/.test(piece) ? piece[0] : "";
    return piece.replace(NAMED, (named, path) => {
      const top = stays.has(path) ? checkout : copy;
      return (shellQuote(top) === top ? top : quote + shellQuote(top) + quote) + named.slice(TOP.length);
    });
  });
}
