import type { Check } from "../features/loop/judge.ts";
import { printable } from "../text/printable.ts";
import { failureText } from "./advice.ts";

export function checkText(check: Check): string {
  return check.approved ? printable(check.message) : `Not approved. ${failureText(check)}`;
}
