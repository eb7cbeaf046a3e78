// A proof, from a project's own files. Nothing is run to find it.
import { existsSync, globSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { shellQuote } from "../../text/shell-quote.ts";
import { at, isSample, type ProjectFiles, parsed } from "../../verify/project/project-files.ts";
import { inFolder } from "../../verify/project/shell-steps.ts";
import { pythonProject, virtualEnvironment } from "../../verify/project/toolchains.ts";
import { nodeProof } from "./node-proof.ts";

/** The command that tests the project in `folder`, run from there, if it is of this kind. */
type Proposer = (files: ProjectFiles, folder: string) => Promise<string | null>;

const LANGUAGES: Proposer[] = [
  nodeProof,
  pythonProof,
  cargoProof,
  goProof,
  rubyProof,
  phpProof,
  jvmProof,
  cmakeProof,
];
const PYTHON_MARKS = ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"];
const NESTED_MARK =
  /^[^/]+(\/[^/]+)?\/(package\.json|pyproject\.toml|requirements\.txt|Cargo\.toml|go\.mod|Gemfile|composer\.json|pom\.xml)$/;
const NOT_THE_PRODUCT = /^(\.|(docs?|examples?|samples?|vendor|third[_-]party|bench(marks)?)\/)/;

/** The tests of each language at the top; else the Makefile's; else those of the projects just below. */
export async function proposeProof(files: ProjectFiles): Promise<string | null> {
  const atTop = (await proofIn(files, ".")) || (await makeProof(files));
  if (atTop) return atTop;
  const marks = files.paths.filter(
    (path) => NESTED_MARK.test(path) && !NOT_THE_PRODUCT.test(path) && !isSample(path),
  );
  const found = new Map<string, string>();
  for (const folder of new Set(marks.map(dirname).sort())) {
    const proof = found.has(dirname(folder)) ? "" : await proofIn(files, folder);
    if (proof) found.set(folder, inFolder(folder, proof));
  }
  return [...found.values()].join(" && ") || (await pythonTests(files, "."));
}

async function proofIn(files: ProjectFiles, folder: string): Promise<string> {
  return (await Promise.all(LANGUAGES.map((propose) => propose(files, folder)))).filter(Boolean).join(" && ");
}

/** Whether a path below `folder`, taken from there, matches. */
function holds({ paths }: ProjectFiles, folder: string, pattern: RegExp): boolean {
  const start = folder === "." ? "" : `${folder}/`;
  return paths.some((path) => path.startsWith(start) && pattern.test(path.slice(start.length)));
}

async function pythonProof(files: ProjectFiles, folder: string): Promise<string | null> {
  return PYTHON_MARKS.some((name) => files.has(folder, name)) ? pythonTests(files, folder) : null;
}

async function pythonTests(files: ProjectFiles, folder: string): Promise<string | null> {
  if (!holds(files, folder, /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/)) return null;
  const settings = (await Promise.all(PYTHON_MARKS.map((name) => files.read(folder, name)))).join("\n");
  const isDjango = files.has(folder, "manage.py") && !settings.includes("pytest");
  const { manager } = await pythonProject(files, folder);
  const environment = virtualEnvironment(files, folder);

  if (manager !== "pip" && (Bun.which(manager) || !environment)) {
    const choice =
      manager === "uv" ? uvGroupWithPytest(parsed(Bun.TOML, await files.read(folder, "pyproject.toml"))) : "";
    return `${manager} run ${choice}${isDjango ? "python manage.py test" : "pytest"}`;
  }
  // By its path, so that the proof is the same whether or not the environment is active.
  const python = environment
    ? shellQuote(`./${relative(folder, environment)}/bin/python`).replace(/^\.\/(?=\.)/, "")
    : "python3";
  if (isDjango) return `${python} manage.py test`;
  return !environment && Bun.which("pytest") ? "pytest" : `${python} -m pytest`;
}

/** `uv run` installs only the group "dev" unasked. */
function uvGroupWithPytest(project: unknown): string {
  const holder = (lists: unknown): string | undefined =>
    Object.entries(lists ?? {}).find(([, list]) => /"pytest(?![\w-])/.test(JSON.stringify(list)))?.[0];
  const group = holder(at(project, "dependency-groups"));
  if (group) return group === "dev" ? "" : `--group ${shellQuote(group)} `;
  const extra = holder(at(project, "project", "optional-dependencies"));
  return extra ? `--extra ${shellQuote(extra)} ` : "";
}

async function cargoProof(files: ProjectFiles, folder: string): Promise<string | null> {
  if (!files.has(folder, "Cargo.toml")) return null;
  return /^\[workspace[\].]/m.test(await files.read(folder, "Cargo.toml"))
    ? "cargo test --workspace"
    : "cargo test";
}

async function goProof(files: ProjectFiles, folder: string): Promise<string | null> {
  return files.has(folder, "go.mod") ? "go test ./..." : null;
}

async function rubyProof(files: ProjectFiles, folder: string): Promise<string | null> {
  // Without a lock file the bundle was never installed, and the gems are the machine's.
  const bundled = files.has(folder, "Gemfile.lock") ? "bundle exec " : "";
  if (holds(files, folder, /^spec\/.*_spec\.rb$/)) return `${bundled}rspec`;
  if (!holds(files, folder, /^test\/(.*\/)?(test_[^/]*|[^/]*_test)\.rb$/)) return null;
  if (files.has(folder, "bin/rails")) return "bin/rails test";
  return files.has(folder, "Rakefile") ? `${bundled}rake test` : null;
}

async function phpProof(files: ProjectFiles, folder: string): Promise<string | null> {
  if (!files.has(folder, "composer.json")) return null;
  if (at(parsed(JSON, await files.read(folder, "composer.json")), "scripts", "test")) return "composer test";
  if (files.has(folder, "tests/Pest.php")) return "vendor/bin/pest";
  return holds(files, folder, /^phpunit(\.dist)?\.xml(\.dist)?$/) ? "vendor/bin/phpunit" : null;
}

async function jvmProof(files: ProjectFiles, folder: string): Promise<string | null> {
  if (!holds(files, folder, /(^|\/)src\/(test|\w+Test)\//)) return null;
  if (files.has(folder, "pom.xml")) return `${files.has(folder, "mvnw") ? "./mvnw" : "mvn"} -B test`;
  if (!holds(files, folder, /^(build|settings)\.gradle(\.kts)?$/)) return null;
  // A daemon that is running already would do the work outside the proof's sandbox.
  return `${files.has(folder, "gradlew") ? "./gradlew" : "gradle"} --no-daemon test`;
}

async function cmakeProof(files: ProjectFiles, folder: string): Promise<string | null> {
  if (!/enable_testing|include\s*\(\s*CTest/i.test(await files.read(folder, "CMakeLists.txt"))) return null;
  // The user's own build folder has their options, and keeps the build incremental.
  const cwd = join(files.checkout, folder);
  const caches = existsSync(cwd)
    ? globSync(["*/CMakeCache.txt", "{build,out,out/build}/*/CMakeCache.txt"], { cwd })
    : [];
  const folders = caches.map(dirname).sort();
  const name = folders.includes("build") ? "build" : (folders[0] ?? "build");
  const build = shellQuote(name.startsWith("-") ? `./${name}` : name);
  return `cmake -S . -B ${build} && cmake --build ${build} && ctest --test-dir ${build} --output-on-failure --no-tests=error`;
}

async function makeProof(files: ProjectFiles): Promise<string | null> {
  const name = ["GNUmakefile", "makefile", "Makefile"].find((each) => files.has(".", each));
  const rules = name ? await files.read(".", name) : "";
  const target = ["test", "check", "tests"].find((each) =>
    new RegExp(`^([\\w-]+ +)*${each}( +[\\w-]+)* *:(?!=)`, "m").test(rules),
  );
  return target ? `make ${target}` : null;
}
