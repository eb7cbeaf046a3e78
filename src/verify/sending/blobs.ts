import { type Bytes, encode, joinLines } from "../../git/bytes.ts";
import { type GitPlace, git, gitBytes } from "../../git/git.ts";

const BATCH_BYTES = 32 * 1024 ** 2;

/** The bytes of these objects, a batch at a time. It passes over what is no blob, or what `wanted` refuses. */
export async function* eachBlob(
  repo: GitPlace,
  objects: Iterable<string>,
  wanted: (object: string, size: number) => boolean,
): AsyncGenerator<[object: string, content: Bytes]> {
  const input = joinLines([...new Set(objects)]);
  const listed = input && (await git(repo, ["cat-file", "--batch-check"], { input }));
  let total = 0;
  const blobs = Array.from(listed.matchAll(/^(\w+) blob (\d+)$/gm), ([, object = "", size]) => ({
    object,
    size: Number(size),
  })).filter(({ object, size }) => wanted(object, size));
  const batches = Map.groupBy(blobs, ({ size }) => {
    total += size;
    return Math.floor(total / BATCH_BYTES);
  });
  for (const batch of batches.values()) {
    const input = encode(joinLines(batch.map(({ object }) => object)));
    const output = await gitBytes(repo, ["cat-file", "--batch"], { input });
    let end = -1;
    for (const { object, size } of batch) {
      const start = output.indexOf("\n", end + 1) + 1;
      end = start + size;
      yield [object, output.slice(start, end)];
    }
  }
}
