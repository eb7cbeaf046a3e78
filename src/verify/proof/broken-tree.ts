import { type Bytes, bytePath, bytes, encode, NO_BYTES } from "../../git/bytes.ts";
import { editTree, readBlobs, writeBlobs } from "../../workspace/edit-tree.ts";
import { parentsOf } from "../../workspace/paths.ts";
import { type ProofPlace, readProof } from "./control-trees.ts";
import { onlyTestsDecide, reachableScripts, readPackage, withLintersExcused } from "./proof-command.ts";

// An error in C's family, in scripts, and in templates that take most text as it is.
const BROKEN = ")]} claudor broke this file on purpose\n#error\n<script>)]}</script><?php )]}\n";

/** The tree with `paths` unable to parse, and the proof with only its tests able to fail. */
export async function breakFiles(
  place: ProofPlace,
  tree: string,
  paths: Bytes[],
): Promise<{ tree: string; command: string; excused: boolean }> {
  const { repo, folder } = place;
  const { words, entries } = await readProof(place, [tree]);
  const homes = new Set([NO_BYTES, encode(folder), ...paths.flatMap(parentsOf)]);
  const runners = [
    ...Array.from(homes, (home) => bytePath.join(home, bytes`package.json`)),
    ...(words.has("make") ? [bytePath.join(encode(folder), bytes`Makefile`)] : []),
    ...entries.values().filter((path) => path.match(/^[^./].*(\.(ba)?sh|\/[^.]+)$/)),
  ].filter((path) => !paths.includes(path));
  // Go reads no further than a constraint that leaves the file out of the build.
  const read = [...runners, ...paths.filter((path) => path.endsWith(".go"))];
  const texts = new Map(
    (
      await readBlobs(
        repo,
        read.map((path) => bytes`${encode(tree)}:${path}`),
      )
    ).map((text, at) => [read[at], text]),
  );

  const excused = runners.flatMap((path) => {
    const text = texts.get(path);
    if (!text) return [];
    const lenient = path.endsWith("package.json")
      ? withLenientScripts(text, words)
      : withLintersExcused(text);
    return lenient === text ? [] : [{ path, text: lenient }];
  });
  const broken = paths.map((path) => ({
    path,
    text:
      (texts
        .get(path)
        ?.match(/^\/\/go:build .*\n/m)?.[0]
        .concat("\n") ?? "") + BROKEN,
  }));
  const files = [...broken, ...excused].map((file) => ({ ...file, mode: "100755" }));
  const command = onlyTestsDecide(place.command);
  return {
    tree: await editTree(repo, tree, await writeBlobs(repo, files)),
    command,
    excused: command !== place.command || excused.length > 0,
  };
}

function withLenientScripts(text: string, words: Set<string>): string {
  const manifest = readPackage(text);
  const scripts = { ...manifest.scripts };
  for (const name of reachableScripts(scripts, words)) {
    const isHook = Object.hasOwn(scripts, name.match(/^(?:pre|post)(.+)/)?.[1] ?? "");
    scripts[name] = isHook ? `(${scripts[name]}) || true` : onlyTestsDecide(scripts[name] ?? "");
  }
  return Bun.deepEquals(scripts, manifest.scripts) ? text : JSON.stringify({ ...manifest, scripts }, null, 2);
}
