// The proof for a project with a package.json.
import { dirname, join, relative } from "node:path";
import { at, isSample, type ProjectFiles } from "../../verify/project/project-files.ts";
import { inFolder } from "../../verify/project/shell-steps.ts";
import {
  type NodeManager,
  nodeManager,
  readPackage,
  workspaceMembers,
} from "../../verify/project/toolchains.ts";
import { reachableScripts } from "../../verify/proof/proof-command.ts";

interface Package {
  folder: string;
  manifest: unknown;
  scripts: Record<string, string>;
}

const TEST_SCRIPTS = ["test", "test:ci", "test:run", "test:once", "test:unit", "tests"];
const WATCHES =
  /--watch(All)?(?![\w-]|[= ]false)|\b(jest|mocha|vitest|ava|tsc)\b[^&|;]* -w\b|\bvitest (watch|dev)\b|--ui\b|\b(nodemon|cypress open)\b|\b(karma start|ng test)\b(?!.*(single-run|watch[= ]false|no-watch))/;
/** These watch unless CI is set. */
const WATCHES_BY_DEFAULT = /\b(react-scripts|craco) test\b|(?<![\w:.-])vitest(?![.\w:-]| run|.*--run)/;
const PLACEHOLDER = /^(\s*(echo\b("[^"]*"|'[^']*'|[^&|;])*|exit \d+|true|false|:)\s*(&&|\|\||;|$))*\s*$/;
const RUNS_MEMBERS = /\s(-r|--recursive|-ws|--workspaces|workspaces|--filter)\s|\b(turbo|lerna|nx)\b/;

const IN_EVERY_MEMBER: Partial<Record<NodeManager, (script: string) => string>> = {
  npm: (script) => `npm run ${script} --workspaces --if-present`,
  pnpm: (script) => `pnpm -r ${script}`,
  "yarn-berry": (script) => `yarn workspaces foreach -At run ${script}`,
  bun: (script) => `bun run --filter '*' ${script}`,
};

export async function nodeProof(files: ProjectFiles, folder: string): Promise<string | null> {
  if (!files.has(folder, "package.json")) return null;
  const manager = await nodeManager(files, folder);
  const isMember = await workspaceMembers(files, folder);
  const folders = files.paths
    .filter((path) => path.endsWith("/package.json") && !isSample(path))
    .map(dirname);
  const root = await load(files, folder);
  const members = await Promise.all(
    folders.filter((each) => each !== folder && isMember(each)).map((each) => load(files, each)),
  );
  const runIn = (where: Package, script: string): string => {
    const once = WATCHES_BY_DEFAULT.test(expand(where, script)) ? "CI=true " : "";
    // `bun test` is Bun's own runner, whatever the script says.
    const verb = script === "test" && manager !== "bun" ? "test" : `run ${script}`;
    return inFolder(relative(folder, where.folder) || ".", `${once}${manager.replace("-berry", "")} ${verb}`);
  };
  const inMembers = (script: string, pick: (member: Package) => string | undefined): string => {
    const together = IN_EVERY_MEMBER[manager];
    const regular = members.every(
      (member) => pick(member) === (script in member.scripts ? script : undefined),
    );
    const each = members.flatMap((member) => (pick(member) ? [runIn(member, pick(member) as string)] : []));
    return each.length > 0 && together && regular ? together(script) : each.join(" && ");
  };

  const own = testScript(root);
  const ownText = own ? expand(root, own) : "";
  const reachesWatcher =
    RUNS_MEMBERS.test(ownText) && members.some((member) => WATCHES.test(expand(member, "test")));
  const hasBunTests = manager === "bun" && files.paths.some((path) => /[._](test|spec)\.[jt]sx?$/.test(path));
  const test =
    own && !reachesWatcher
      ? runIn(root, own)
      : inMembers("test", testScript) || (hasBunTests ? "bun test" : "");
  if (!test) return null;

  const buildsItself = !reachesWatcher && /\b(build|turbo|nx)\b/.test(ownText);
  if (buildsItself || ![root, ...members].some((each) => pointsAtBuildOutput(files, each))) return test;
  const build = buildScript(root) ? runIn(root, "build") : inMembers("build", buildScript);
  return build ? `${build} && ${test}` : test;
}

async function load(files: ProjectFiles, folder: string): Promise<Package> {
  const manifest = await readPackage(files, folder);
  const scripts = Object.entries(at(manifest, "scripts") ?? {}).filter(
    ([, text]) => typeof text === "string",
  );
  return { folder, manifest, scripts: Object.fromEntries(scripts) };
}

/** A script with its hooks and the scripts that it runs in turn. */
function expand({ scripts }: Package, name: string): string {
  return Array.from(reachableScripts(scripts, [name]), (each) => scripts[each]).join(" ; ");
}

function endsByItself(where: Package, name: string): boolean {
  return !PLACEHOLDER.test(where.scripts[name] ?? "") && !WATCHES.test(expand(where, name));
}

function testScript(where: Package): string | undefined {
  return TEST_SCRIPTS.find((name) => endsByItself(where, name));
}

function buildScript(where: Package): string | undefined {
  return endsByItself(where, "build") ? "build" : undefined;
}

/** Whoever imports such a package gets the last build, and not the source. */
function pointsAtBuildOutput(files: ProjectFiles, { folder, manifest }: Package): boolean {
  const entries = stringsIn(["main", "module", "exports", "bin"].map((key) => at(manifest, key)));
  const homes = entries
    .map((entry) => dirname(join(folder, entry)))
    .filter((home) => home !== folder && !home.includes("*"));
  return homes.some((home) => !files.paths.some((path) => path.startsWith(`${home}/`)));
}

function stringsIn(value: unknown): string[] {
  return typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn);
}
