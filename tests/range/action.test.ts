import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { copyOfProject, lend, ROOT } from "../install/machine.ts";
import { noGh } from "../support/github.ts";
import { BINARY, type Sandbox, sandbox } from "../support/sandbox.ts";
import { APPROVED, revise } from "../support/verdicts.ts";
import { branched, onGitHub } from "./support.ts";

const source = readFileSync(join(ROOT, "action.yml"), "utf8");
// biome-ignore lint/suspicious/noExplicitAny: it is read as the runner reads it.
const action: any = Bun.YAML.parse(source);
const LINTERS = `${process.env.PATH}:${join(ROOT, ".tools/linters/bin")}`;
const actionlint = Bun.which("actionlint", { PATH: LINTERS });
if (!actionlint)
  console.warn("Skipping: actionlint is not installed, and comes only through micromamba or Homebrew");
if (!Bun.which("jq")) console.warn("Skipping: the action needs jq (scripts/install-test-tools.sh)");
const skip = noGh || !Bun.which("jq");

/** Takes the action's steps as GitHub's runner does. Unless it is given the source, claudor is built already. */
async function runAction(repo: Sandbox, cwd: string, event: string, inputs = {}, actionPath = ROOT) {
  const temp = await repo.sh("mktemp -d");
  if (actionPath === ROOT) {
    mkdirSync(join(temp, "claudor/bin"), { recursive: true });
    symlinkSync(BINARY, join(temp, "claudor/bin/claudor"));
  }
  const files = ["PATH", "OUTPUT", "STEP_SUMMARY", "EVENT_PATH"].map((name) => [
    `GITHUB_${name}`,
    join(temp, name),
  ]);
  for (const [, path] of files) repo.write(path, "");
  repo.write(
    join(temp, "EVENT_PATH"),
    JSON.stringify(/^pull/.test(event) ? { pull_request: { number: 7 } } : {}),
  );
  const input = (expression: string): string => {
    const [, name] = expression.match(/^\$\{\{ inputs\.([\w-]+) \}\}$/);
    return { "github-token": "made-up-token", ...inputs }[name] ?? action.inputs[name].default ?? "";
  };
  let last: Awaited<ReturnType<Sandbox["exec"]>>;
  for (const step of action.runs.steps) {
    const env = {
      ...Object.fromEntries(files),
      ...Object.fromEntries(
        Object.entries<string>(step.env ?? {}).map(([name, value]) => [name, input(value)]),
      ),
      PATH: repo.read(join(temp, "PATH")).replaceAll("\n", ":") + repo.env.PATH,
      RUNNER_TEMP: temp,
      GITHUB_ACTION_PATH: actionPath,
      GITHUB_EVENT_NAME: event,
      GITHUB_REPOSITORY: "acme/widgets",
      GITHUB_SERVER_URL: "https://github.com",
    };
    last = await repo.exec(["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.run], {
      cwd,
      env,
    });
    if (last.code !== 0) break;
  }
  const outputs = [...repo.read(join(temp, "OUTPUT")).matchAll(/^(\w+)=(.*)$/gm)].map(([, ...pair]) => pair);
  return {
    ...last,
    /** What the runner reads commands in. */
    obeyed: last.stdout.replace(/^::stop-commands::(\w+)$.*?^::\1::\n/gms, ""),
    outputs: Object.fromEntries(outputs),
    summary: repo.read(join(temp, "STEP_SUMMARY")),
  };
}

test.skipIf(!actionlint)(
  "actionlint passes the recipes, the action's steps and our own workflows",
  async () => {
    await using repo = await sandbox({ files: { "action.yml": source } });
    const recipes = [...readFileSync(join(ROOT, "docs/ci.md"), "utf8").matchAll(/```yaml\n(.*?)```/gs)];
    expect(recipes).toHaveLength(2);
    for (const [at, [, recipe]] of recipes.entries())
      repo.write(`.github/workflows/${at}.yml`, recipe.replace("OWNER/claudor@COMMIT", "./"));
    // It reads only the inputs and outputs of an action, so its steps go into a workflow.
    const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: "string" }]));
    const jobs = { steps: { "runs-on": "ubuntu-24.04", steps: action.runs.steps } };
    repo.write(".github/workflows/steps.yml", JSON.stringify({ on: { workflow_call: { inputs } }, jobs }));
    const lint = (cwd = ".") => repo.exec([actionlint, "-no-color"], { cwd, env: { PATH: LINTERS } });
    for (const cwd of [".", ROOT]) expect(await lint(cwd)).toEqual({ code: 0, stdout: "", stderr: "" });
    repo.write("action.yml", source.replace("  reviewer:", "  other:"));
    expect((await lint()).stdout).toContain('input "reviewer" is not defined');
  },
);

test("no step has an expression in its script", () => {
  for (const { run } of action.runs.steps) expect(run).not.toContain("${{");
});

test.skipIf(skip)("it builds claudor and reviews a fork's pull request, without its proof", async () => {
  await using repo = await branched([
    { answer: revise({ path: "feature.txt", evidence: "Bad.\n::add-mask::x" }) },
  ]);
  using hub = await onGitHub(repo);
  await repo.sh(`rm ${repo.binDir}/claudor`);
  lend(repo, "bun");
  const focus = `--proof=true "$(touch ${repo.top}/ran)" \`id\`\nit's`;
  const inputs = { focus, proof: `touch ${repo.top}/ran`, reviewer: "cursor" };
  const run = await runAction(repo, hub.clone, "pull_request_target", inputs, copyOfProject(repo));
  expect(run).toMatchObject({ code: 3, stderr: "", outputs: { verdict: "REVISE" } });
  expect(run.obeyed.trimEnd().split("\n")).toEqual([
    expect.stringMatching(/^::warning .*The proof was not run/),
    expect.stringMatching(/^::error title=claudor::REVISE/),
    expect.stringMatching(/^::error file=feature.txt,line=1,/),
  ]);
  expect(run.summary).toContain("    Fix: Keep it.");
  expect(JSON.parse(repo.read(run.outputs.sarif)).runs[0].results).toHaveLength(1);
  expect(JSON.parse(repo.read(run.outputs.json)).proof).toBeNull();
  expect(repo.cursor.calls()[0].prompt).toContain(focus);
  expect(repo.has("../ran")).toBe(false);
});

test.skipIf(skip)(
  "it proves the repository's own pull request, and no code that may be a fork's",
  async () => {
    await using repo = await branched();
    using hub = await onGitHub(repo, { isCrossRepository: false });
    const proof = "grep -q branch feature.txt";
    const own = await runAction(repo, hub.clone, "pull_request", { proof });
    expect(own).toMatchObject({ code: 0, obeyed: expect.stringContaining("fails without the change") });
    const range = await runAction(repo, repo.root, "workflow_run", { proof, range: "main..feature" });
    expect(range).toMatchObject({ code: 0, obeyed: expect.stringContaining("The proof was not run") });
    const task = { command: "delegate", task: "do it", proof };
    for (const [event, inputs] of [
      ["pull_request_target", task],
      ["push", { ...task, proof: "" }],
      ["push", {}],
      ["push", { command: "apply" }],
    ] as const)
      expect(await runAction(repo, hub.clone, event, inputs)).toMatchObject({ code: 2, outputs: {} });
    expect(repo.cursor.calls()).toHaveLength(2);
  },
);

test.skipIf(skip)("a task ends in a pull request only when it is proved", async () => {
  const writes = (content: string) => ({ steps: [{ write: "made.txt", content }] });
  await using repo = await branched([{ ...writes("wrong\n"), repeat: true }]);
  using hub = await onGitHub(repo);
  await repo.sh("git config --global --remove-section user");
  const task = `--help Make "it" $(touch ${repo.top}/ran)\n::add-mask::x`;
  const proof = 'test -z "$GH_TOKEN$INPUT_TOKEN" && grep -q right made.txt';
  const inputs = { command: "delegate", task, proof, agent: "cursor" };
  expect((await runAction(repo, hub.clone, "workflow_dispatch", inputs)).code).toBe(3);
  expect(hub.opened).toEqual([]);

  repo.cursor.script([writes("right\n"), { answer: APPROVED }]);
  const reviewer = "cursor:grok-4.7-high";
  const run = await runAction(repo, hub.clone, "workflow_dispatch", { ...inputs, reviewer });
  expect(run).toMatchObject({ code: 0, summary: expect.stringContaining("acme/widgets/pull/8") });
  expect(run.obeyed).not.toMatch(/^\s*::add-mask/m);
  expect(hub.opened).toMatchObject([{ baseRefName: "main", body: expect.stringContaining("APPROVED") }]);
  expect(await repo.git("-C", hub.bare, "show", `${hub.opened[0].headRefName}:made.txt`)).toBe("right");
  expect(repo.cursor.calls()[0].prompt).toContain(task);
  expect(JSON.stringify(repo.cursor.calls())).not.toContain("made-up-token");
  expect(repo.has("../ran")).toBe(false);
});
