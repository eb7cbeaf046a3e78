import * as s from "../../schema.ts";
import { listSome } from "../../text/count.ts";

/** An ignored path of the checkout that a copy lacks. */
export const LeftOut = s.object({
  path: s.string,
  why: s.oneOf(
    "another worktree",
    "unreadable",
    "too large",
    "for the proof only",
    "leads back to the checkout",
  ),
});
export type LeftOut<Path = string> = Omit<s.Infer<typeof LeftOut>, "path"> & { path: Path };

/** One sentence, or nothing. */
export function describeLeftOut(leftOut: LeftOut[]): string {
  const groups = Array.from(
    Map.groupBy(leftOut, ({ why }) => why),
    ([why, group]) =>
      `${listSome(
        group.map(({ path }) => path),
        30,
      )} (${why})`,
  );
  return groups.length > 0 ? `These ignored paths were not copied: ${groups.join("; ")}.` : "";
}
