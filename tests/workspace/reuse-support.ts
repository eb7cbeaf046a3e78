import { statSync } from "node:fs";
import { BINARY, eventually, type Sandbox, type SandboxOptions, sandbox } from "../support/sandbox.ts";

/** A checkout with packages, a virtual environment that ignores itself, and build output. */
export async function project(options: SandboxOptions = {}) {
  const tracked = Object.fromEntries(["a", "b", "c", "gone"].map((name) => [`src/${name}`, "1\n"]));
  const repo = await sandbox({
    files: { ".gitignore": "node_modules\ndist\n.env\n", ...tracked },
    ...options,
  });
  const packages = ["x/i.js", "x/j.js", "y/i.js", "z/i.js", ".m/i.js"].map((path) => `node_modules/${path}`);
  for (const path of [...packages, "dist/a.js", "venv/pyvenv.cfg", "venv/lib/p/p.py", "venv/lib/r/r.py"])
    repo.write(path, "1\n");
  repo.write("venv/.gitignore", "*\n");
  repo.write("node_modules/.bin/tool", `${repo.root}/node_modules/z\n`);
  await repo.sh("ln -s x node_modules/link");
  // A file that was written a moment ago is copied again each time.
  await eventually(() => Date.now() - statSync(repo.path("node_modules")).ctimeMs > 50);
  return repo;
}

/** Prints each path's mode, each link's target and each file's content, apart from the one that names its copy. */
export const EVERYTHING = `found() { find . -name .git -prune -o -name .claudor-local -prune -o ! -name . "$@"; }
  { found -exec ls -ld {} + | awk '{ print $1, $9, $11 }'; found -type f ! -name tool -exec grep -H . {} +; } | sort`;

/** Writes in every way, also so that size and modification time stay. */
export const VANDAL = `for f in src/b node_modules/x/i.js; do touch -r $f ../time; echo z > $f; touch -r ../time $f; done
  echo 2 > src/a; rm -r node_modules/y venv/lib/p/p.py; mkdir -p node_modules/w empty/er; echo z > node_modules/w/i.js
  echo z > venv/lib/installed.txt; chmod 700 node_modules/.m; chmod 600 dist/a.js; ln -sfn w node_modules/link`;

/** The same only for the very same file, wherever it has been moved. */
export function identity({ workspace }: { workspace: string }, path: string): string {
  const { ino, birthtimeMs } = statSync(`${workspace}/${path}`);
  return `${ino} ${birthtimeMs}`;
}

/** Supervisors and sweeps tidy up after the command that started them has returned. */
export async function settled(repo: Sandbox): Promise<void> {
  const flags = process.platform === "linux" ? "axeww" : "-AEww";
  const lines = () => Bun.spawnSync(["ps", flags, "-o", "command="]).stdout.toString().split("\n");
  await eventually(() => !lines().some((line) => line.startsWith(`${BINARY} s`) && line.includes(repo.home)));
}
