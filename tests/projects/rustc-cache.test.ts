import { expect, test } from "bun:test";
import { globSync } from "node:fs";
import { eventually } from "../support/sandbox.ts";
import { skipToolchain } from "../support/toolchains.ts";
import { checkoutOf } from "./projects.ts";

const CRATE = {
  files: {
    ".gitignore": "target/\n",
    "Cargo.toml": '[package]\nname = "one"\nversion = "1.0.0"\n',
    "src/lib.rs": "pub mod other;\npub fn one() -> u32 { 1 }\n",
    "src/other.rs": "#[inline(never)]\npub fn two() -> u32 { 2 }\n",
  },
  prepare: "cargo build --offline",
};
const EDIT = "echo 'pub fn made_by_job() {}' >> src/lib.rs";
const CACHE = "target/debug/incremental";
/** rustc links what it can reuse into its new session, so such a file keeps its time. */
const PROOF = `! grep -rq made_by_job ${CACHE} && touch target/start && cargo build --offline &&
  echo "touched: $(find src/other.rs -newer target/CACHEDIR.TAG | wc -l)" &&
  echo "reused: $(find ${CACHE} -name '*.o' ! -newer target/start | wc -l)" && echo made_by_job > ${CACHE}/left`;

test.skipIf(skipToolchain("cargo", "rustc"))(
  "proofs start from a cache of the checkout's own crates, and never from one of a job's",
  async () => {
    await using repo = await checkoutOf(CRATE);
    const kept = () => globSync(`${repo.state}/proving/*/rustc/${CACHE}/*/s-*/*.o`);
    const { id, open } = await repo.pausedJob([{ shell: `test ! -e ${CACHE} && ${EDIT}` }], "--proof", PROOF);
    await eventually(() => kept().length > 0, "the cache is kept");
    const before = kept();
    open();
    for (const job of [await repo.json("wait", id), await repo.jobRunning(EDIT, "--proof", PROOF)]) {
      expect(job.proof).toMatchObject({
        passed: true,
        output: expect.stringMatching(/touched: *0\nreused: *[1-9]/),
      });
      expect(kept()).toEqual(before);
    }
  },
  120_000,
);
