// The last release, built from this repository's history, for tests of an upgrade.
import { copyFileSync, existsSync, mkdtempDisposableSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { $ } from "bun";
import { BINARY, type RunOptions, type Sandbox } from "./sandbox.ts";

const RELEASE = "d7150b0615b2486759fc57ecc15ca4055c63e20a";
const ROOT = join(import.meta.dir, "../..");
const BUILT = join(ROOT, `.tools/released/claudor-${RELEASE.slice(0, 7)}-bun-${Bun.version}`);

/** False where git lacks the release's commit. */
export async function buildRelease(): Promise<boolean> {
  if (existsSync(BUILT)) return true;
  if ((await $`git cat-file -e ${RELEASE}`.cwd(ROOT).nothrow().quiet()).exitCode !== 0) {
    console.warn(
      "Skipping: upgrades need the released commit, which this clone lacks. Run git fetch --unshallow.",
    );
    return false;
  }
  using source = mkdtempDisposableSync(join(tmpdir(), "claudor-release-"));
  await $`git archive ${RELEASE} | tar -x -C ${source.path}`.cwd(ROOT);
  symlinkSync(join(ROOT, "node_modules"), join(source.path, "node_modules"));
  await $`${process.execPath} scripts/compile.ts --outfile ${BUILT}`.cwd(source.path).quiet();
  return true;
}

/** Makes the release the sandbox's `claudor`, until `upgrade` renames today's over it, as an installer does. */
export function installRelease(repo: Sandbox) {
  const path = join(repo.binDir, "claudor");
  rmSync(path);
  copyFileSync(BUILT, path);
  const run = (binary: string, args: (string | RunOptions)[]) =>
    repo.exec(
      [binary, ...args.filter((arg) => typeof arg === "string")],
      args.find((arg) => typeof arg !== "string"),
    );
  return {
    /** The installed binary's `--json`. It must not have found any record damaged. */
    async json(...args: (string | RunOptions)[]) {
      const { stdout, stderr } = await run(path, ["--json", ...args]);
      if (stdout === "" || /damaged/.test(stdout + stderr)) throw new Error(`${args}: ${stdout}${stderr}`);
      return JSON.parse(stdout);
    },
    /** The release, whatever is installed. */
    runRelease: (...args: string[]) => run(BUILT, args),
    upgrade() {
      copyFileSync(BINARY, `${path}.new`);
      renameSync(`${path}.new`, path);
    },
  };
}
