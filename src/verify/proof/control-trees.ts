// The trees that control runs are made on, each a mix of the base and the change.
import { basename, join, relative, resolve } from "node:path";
import { type Bytes, decode, encode } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { ABSENT, changedEntries, type TreeEntryChange } from "../../workspace/changes.ts";
import { editTree, oldEntry, readBlobs, type TreeEntry, writeBlobs } from "../../workspace/edit-tree.ts";
import { parentsOf } from "../../workspace/paths.ts";
import { type FileKind, isCode, isToolConfig, kindOf } from "./file-kinds.ts";
import { markCheckout, TOP } from "./move-command.ts";
import { entryScripts, reachableScripts, readPackage, wordsOf } from "./proof-command.ts";
import { hasTestParts, withTestsOf } from "./test-parts.ts";

/** A proof, and the folder of the repository that it starts in. */
export interface ProofPlace {
  repo: Repo;
  command: string;
  folder: string;
}

export interface ControlTrees {
  /** The job's source under the base's tests. Null if it changed no existing test, nor how tests run. */
  underOldTests: string | null;
  /** The job's tests on the base's source. Null if that is just the base, or just the job's tree. */
  testsAlone: string | null;
  /** Whether the proof runs a script that the job wrote, and the job changed no source for it to check. */
  onlyOwnProof: boolean;
  /** The files to break: the changed source or, with none, the changed tests. */
  toBreak: Bytes[];
}

interface ChangedFile extends TreeEntryChange {
  kind: FileKind | "entry";
  /** For a file with test parts: its new text with the old ones, and its old text with the new ones. */
  mixed?: { oldTests: string | null; newTests: string | null; onlyTests: boolean; text: string };
}

/** What lets a new test file keep the old ones from running, or from seeing the real code. */
const SILENCES_OTHERS =
  /\.only\b|\b[fF](it|describe|context|It|Describe)\b ?[("']|focus(: *true|\b.*\bdo$)|\bTestMain\b|\bfunc init\(|\b_?[eE]xit\b|sys\.modules|\bload_tests\b|^\w+(\.\w+)+ *= /m;

/** What the proof names, directly or through the scripts of package.json. */
export async function readProof(
  { repo, command, folder }: ProofPlace,
  trees: string[],
): Promise<{ words: Set<string>; entries: Set<Bytes> }> {
  const homes = [...new Set([folder, ...parentsOf(`${folder}/.`), ""])];
  const names = trees.flatMap((tree) => homes.map((home) => encode(`${tree}:${join(home, "package.json")}`)));
  const words = new Set(wordsOf(command));
  const entries = entryScripts(markCheckout(command, repo.cwd)).map((path) =>
    relative(TOP, resolve(TOP, folder, path)),
  );
  for (const [at, text] of (await readBlobs(repo, names)).entries()) {
    const { scripts } = readPackage(text ?? "");
    for (const script of Array.from(reachableScripts(scripts, words), (name) => scripts[name] ?? "")) {
      for (const word of wordsOf(script)) words.add(word);
      entries.push(...entryScripts(script).map((path) => join(homes[at % homes.length] ?? "", path)));
    }
  }
  return { words, entries: new Set(entries.map(encode)) };
}

async function readChange(place: ProofPlace, base: string, tree: string): Promise<ChangedFile[]> {
  const [changes, { words, entries }] = await Promise.all([
    changedEntries(place.repo, base, tree),
    readProof(place, [base, tree]),
  ]);
  const files = changes.map((change): ChangedFile => {
    const kind = kindOf(decode(change.path), change.mode === ABSENT ? change.oldMode : change.mode);
    return { ...change, kind: entries.has(change.path) && kind !== "manifest" ? "entry" : kind };
  });
  const mixed = files.filter(
    ({ path, kind, mode, oldMode }) =>
      hasTestParts(decode(path)) &&
      ["source", "manifest", "other"].includes(kind) &&
      ![mode, oldMode].includes(ABSENT),
  );
  const texts = await readBlobs(
    place.repo,
    mixed.flatMap(({ oldObject, object }) => [oldObject, object].map(encode)),
  );
  for (const [at, file] of mixed.entries()) {
    const [before, after] = [texts[2 * at] ?? "", texts[2 * at + 1] ?? ""];
    const oldTests = withTestsOf(decode(file.path), after, before, words);
    const same = oldTests === after;
    file.mixed = {
      oldTests: same ? null : oldTests,
      newTests: same ? null : withTestsOf(decode(file.path), before, after, words),
      onlyTests: oldTests.replace(/\s/g, "") === before.replace(/\s/g, ""),
      text: after,
    };
  }
  return files;
}

export async function planControls(place: ProofPlace, base: string, tree: string): Promise<ControlTrees> {
  const { repo } = place;
  const files = await readChange(place, base, tree);
  const ofKind = (...kinds: ChangedFile["kind"][]): ChangedFile[] =>
    files.filter(({ kind }) => kinds.includes(kind));
  const isNew = ({ oldMode }: ChangedFile): boolean => oldMode === ABSENT;
  const remains = ({ mode }: ChangedFile): boolean => mode !== ABSENT;
  const rewritten = (from: ChangedFile[], side: "oldTests" | "newTests"): Promise<TreeEntry[]> =>
    writeBlobs(
      repo,
      from.flatMap(({ path, mode, mixed }) =>
        typeof mixed?.[side] === "string" ? [{ path, mode, text: mixed[side] }] : [],
      ),
    );

  const tests = ofKind("test", "entry");
  const withTestParts = files.filter(({ mixed }) => typeof mixed?.oldTests === "string");
  const altering = [...tests.filter((file) => !isNew(file)), ...ofKind("test-config")];
  // A new test may need the changed helpers, so it goes too, unless a list of sources or the proof names it.
  const lists = ofKind("manifest").map(({ mixed }) => mixed?.oldTests ?? mixed?.text ?? "");
  const isListed = ({ path }: ChangedFile): boolean =>
    lists.some((list) => list.includes(basename(decode(path)).replace(/\.\w+$/, ""))) ||
    place.command.includes(basename(decode(path)));
  const added = ofKind("test").filter((file) => isNew(file) && !isListed(file));
  const addedCode = added.filter(({ path, mode }) => isCode(decode(path), mode));
  const silences = (
    await readBlobs(
      repo,
      addedCode.map(({ object }) => encode(object)),
    )
  ).some((text) => SILENCES_OTHERS.test(text ?? ""));
  const underOldTests =
    silences || altering.length + withTestParts.length > 0
      ? await editTree(repo, tree, [
          ...[...altering, ...added].map(oldEntry),
          ...(await rewritten(files, "oldTests")),
        ])
      : null;

  const rest = ofKind("source", "other");
  const testsAlone =
    tests.some(remains) || rest.some((file) => withTestParts.includes(file))
      ? await editTree(repo, tree, [...rest.map(oldEntry), ...(await rewritten(rest, "newTests"))])
      : null;

  const source = ofKind("source").filter((file) => remains(file) && !file.mixed?.onlyTests);
  const testCode = [...tests, ...ofKind("source")].filter((file) => isCode(decode(file.path), file.mode));
  const [toBreak = []] = [source.filter(({ path }) => !isToolConfig(decode(path))), source, testCode].filter(
    (group) => group.length > 0,
  );
  return {
    underOldTests,
    testsAlone: testsAlone === tree || testsAlone === base ? null : testsAlone,
    onlyOwnProof: ofKind("entry").some(isNew) && rest.length === 0,
    toBreak: toBreak.map(({ path }) => path),
  };
}
