import type { Sandbox } from "../support/sandbox.ts";

/** Every `use*.sh` must run with what `lib.sh` defines. */
export const SHELL_PROJECT = {
  "lib.sh": "old() { :; }\n",
  "use1.sh": "old\n",
  "test.sh": ". ./lib.sh; for f in use*.sh; do . ./$f || exit 1; done\n",
};
export const PROOF = ["--proof", "sh test.sh"];
export const RENAME = "echo 'new() { :; }' > lib.sh; echo new > use1.sh";

export const numbered = (edits = {}) =>
  Array.from({ length: 12 }, (_, at) => (edits[at] === null ? "" : `${edits[at] ?? `line ${at}`}\n`)).join(
    "",
  );

export async function finish(repo: Sandbox, { id, open }: { id: string; open(): void }) {
  open();
  return await repo.json("wait", id);
}

/** The words at the end of the job's row. */
export const rowOf = async (repo, id: string) =>
  (await repo.run("status")).stdout.match(new RegExp(`^${id}.*-\\d+ +(.*)$`, "m"))?.[1];
