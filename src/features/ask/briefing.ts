// What a question and a pairing's turn have in common.
import type { Advice } from "../../advice.ts";
import { redactor } from "../../agents/credentials.ts";
import { AGENTS } from "../../agents/registry.ts";
import { usageError } from "../../errors.ts";
import type { Location } from "../../git/find-root.ts";
import { showPath } from "../../text/printable.ts";
import { checkTextSize } from "../../text/read-text.ts";
import type { Attachments } from "../../verify/sending/attachments.ts";
import { addFiles, filesBelow, noAttachments } from "../../verify/sending/attachments.ts";
import { hiddenNotes, leftOutNotes } from "../../verify/sending/filter.ts";
import type { NamedPaths, Route, RouteResult } from "./kind.ts";
import { routeDetails } from "./route.ts";

export function opensFiles({ worker }: Route): boolean {
  return AGENTS[worker.agent].capabilities.reads !== "nothing";
}

/** The named files, and for an agent that cannot open files, all that the include directories hold. */
export async function attach(route: Route, location: Location, paths: NamedPaths): Promise<Attachments> {
  const attachments = noAttachments();
  const below = opensFiles(route) ? [] : await filesBelow(location, paths.include);
  await addFiles(attachments, location, [...paths.files, ...below]);
  return attachments;
}

export function whereToLook(route: Route, include: string[]): string | false {
  if (!opensFiles(route)) return "You cannot open files. All that you can see of the project is given here.";
  return include.length > 0 && `Look in these directories: ${include.map(showPath).join(", ")}`;
}

/** Returns the message to send. A key that was pasted into it reaches neither the store nor another vendor. */
export function checkMessage(text: string, what: string, fix: Advice): string {
  if (text.trim() === "") throw usageError(`${what} is empty.`, fix);
  checkTextSize(Buffer.byteLength(text), what);
  return redactor()(text);
}

export function briefedRequest(
  route: Route,
  { leftOut, hidden }: Pick<Attachments, "leftOut" | "hidden">,
): { folder: string; warnings: string[]; result: RouteResult } {
  return {
    // Paths in the prompt are relative to the top.
    folder: "",
    warnings: [...leftOutNotes(leftOut), ...hiddenNotes(hidden)],
    result: { ...routeDetails(route), left_out: leftOut },
  };
}
