// Builds dist/claudor. Usage: bun scripts/compile.ts [--target bun-darwin-arm64] [--outfile PATH]
import { mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";

const root = dirname(import.meta.dir);

const FLAGS = [
  "--compile",
  // Bytecode and one chunk per command keep start-up near that of an empty program.
  "--bytecode",
  "--format=esm",
  "--splitting",
  // Each chunk has a cost of its own, which many tiny ones make the larger part of a hook.
  "--min-chunk-size=2000",
  "--minify",
  // Most commands end before compiled code would pay for its compiling. start.ts lifts this for those that go on.
  "--compile-jit-policy=512",
  // Otherwise the binary runs the preload and loads the .env of whatever folder it starts in.
  "--no-compile-autoload-bunfig",
  "--no-compile-autoload-dotenv",
];

export async function compile({
  entry = join(root, "src/main.ts"),
  outfile = join(root, "dist/claudor"),
  target = undefined as string | undefined,
} = {}): Promise<string> {
  mkdirSync(dirname(outfile), { recursive: true });
  // Renamed into place, so that running jobs keep the binary they started with.
  const draft = `${outfile}-${process.pid}`;
  const targetFlag = target ? [`--target=${target}`] : [];
  await $`${process.execPath} build ${FLAGS} ${targetFlag} ${entry} --outfile ${draft}`.cwd(root).quiet();
  // macOS kills a binary whose signature no longer matches its contents.
  if (process.platform === "darwin" && !target?.includes("linux"))
    await $`codesign --force --sign - --identifier claudor ${draft}`;
  renameSync(draft, outfile);
  return outfile;
}

/** A failed command's own words, without the stack of the script that ran it. */
export function reportFailure(error: Error): void {
  console.error((error instanceof $.ShellError && error.stderr.toString().trimEnd()) || error.message);
  process.exitCode = 1;
}

if (import.meta.main) {
  const { values } = parseArgs({ options: { target: { type: "string" }, outfile: { type: "string" } } });
  await compile(values).then(console.log, reportFailure);
}
