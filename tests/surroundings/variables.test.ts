import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { eventually, sandbox } from "../support/sandbox.ts";
import { inCopy, lacks } from "./support.ts";

test("variables move with the copy for setup and the agent, by whole components and through links", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "*.db\n", "src/a": "" } });
  repo.write("data.db", "");
  await repo.sh("ln -s project ../alias");
  const { root, top } = repo;
  const env = {
    PWD: `${top}/alias`,
    FLAGS: `-I${root}/src -L${top}/alias/unbuilt ${root}2/src ${root}/data.db`,
    CODEX_HOME: `${root}/src`,
  };
  const print = 'echo "$FLAGS $CLAUDOR_CHECKOUT"';
  const expected = (copy) => `-I${copy}/src -L${copy}/unbuilt ${root}2/src ${root}/data.db ${root}`;

  const { job, lines } = await inCopy(repo, `${print}; echo $CODEX_HOME; [[ -n $BASH_VERSION ]]`, env);
  expect(lines).toEqual([expected(job.workspace), `${root}/src`]);
  const agents = await repo.jobRunning(`${print} > ${top}/seen`, { env });
  expect(repo.read("../seen")).toBe(`${expected(agents.workspace)}\n`);
});

test("a folder that the change deletes is not found in the checkout", async () => {
  await using repo = await sandbox({ files: { "lib/a": "" } });
  const env = { LIBRARY: repo.path("lib") };
  const job = await repo.jobRunning("rm -rf lib", "--proof", 'test -e "$LIBRARY/a"', { env });
  expect(job.proof.passed).toBe(false);
});

test("folders next to the checkout are next to the copy, and outlive it", async () => {
  await using repo = await sandbox({ name: "app" });
  await repo.sh(`mkdir -p ../group/inner ../group/dep ../group/.claude ../work; cd ../group; mv ../app/.git inner
    echo near > dep/f; echo far > ../work/f; ln -s inner back; git -C inner checkout -q .`);
  const cwd = "../group/inner";
  const script = `cat ../dep/f ../../work/f; test ! -e ../.claude; for way in back inner ../group/inner; do test ../$way -ef .; done`;
  const job = await repo.jobRunning(`{ ${script}; } > seen`, "--proof", `set -e; ${script}`, { cwd });
  expect(job.proof).toMatchObject({ passed: true, output: "near\nfar\n" });
  expect(repo.read(join(job.workspace, "seen"))).toBe("near\nfar\n");

  await repo.run("discard", job.id, { cwd });
  await repo.run("prune", "--all", { cwd });
  await eventually(() => !existsSync(job.workspace));
  expect([repo.read("../group/dep/f"), repo.read("../work/f")]).toEqual(["near\n", "far\n"]);
});

test.each(["variable", "settings"])("a Cargo target folder named by a %s is the copy's own", async (how) => {
  await using repo = await sandbox();
  const shared = join(repo.top, "target");
  if (how === "settings") repo.write("../home/.cargo/config.toml", `[build]\ntarget-dir = "${shared}"\n`);
  const env = how === "variable" ? { CARGO_TARGET_DIR: shared } : {};
  const build = "to=$CARGO_TARGET_DIR$CARGO_BUILD_TARGET_DIR; mkdir -p $to; touch $to/out; echo $to";
  const { job, output } = await inCopy(repo, build, env);
  expect(output).toStartWith(`${job.workspace}/`);
  expect(await repo.jobRunning(build, { env })).toMatchObject({ files: [], ignored_files: [] });
  expect(existsSync(shared)).toBe(false);
});

const noNpm = lacks("npm in /usr/bin", existsSync("/usr/bin/npm"));
test.skipIf(noNpm).each(["true", "false"])(
  "npm link leaves the user's link alone (sandbox: %s)",
  async (on) => {
    const manifest = (name) => JSON.stringify({ name, version: "1.0.0", bin: { [name]: "cli" } });
    await using repo = await sandbox({
      files: {
        "package.json": manifest("tool"),
        cli: "#!/bin/sh\nrealpath $0\n",
        ".gitignore": "node_modules\n",
      },
      env: { CLAUDOR_PROOF_SANDBOX: on },
    });
    repo.write("../home/.npmrc", "prefix=~/global\noffline=true\naudit=false\n");
    repo.write("../dep/package.json", manifest("dep"));
    await repo.sh("chmod +x cli; npm link; cd ../dep; npm link");
    const before = repo.listing(join(repo.home, "global"));

    const { job, lines } = await inCopy(
      repo,
      "npm link; npm link dep; test -f node_modules/dep/package.json; tool",
    );
    expect(lines.at(-1)).toBe(join(job.workspace, "cli"));
    expect(repo.listing(join(repo.home, "global"))).toEqual(before);
  },
);

test.each([
  ["project", (root) => `sh ${root}/check.sh ${root}/a`],
  ["my project", (root) => `cd "${root}" && sh check.sh '${root}/a'`],
  ["my project", (root) => `sh check.sh ${root.replaceAll(" ", "\\ ")}/a`],
  ["home/project", () => 'sh ~/project/check.sh "$HOME/project/a"'],
])("a proof that names the checkout (%s) reads the job's files", async (name, proofOf) => {
  await using repo = await sandbox({ name, files: { a: "good\n", "check.sh": 'grep good "$1"' } });
  repo.env.CLAUDOR_HOME = `${repo.top}/it's $mine`;
  const proved = async (script) => (await repo.jobRunning(script, "--proof", proofOf(repo.root))).proof;
  expect(await proved("echo bad > a")).toMatchObject({ passed: false, exit_code: 1 });
  expect(await proved("echo good too > a")).toMatchObject({ passed: true, output: "good too\n" });
  expect(await proved("echo bad > a; echo true > check.sh")).toMatchObject({ evidence: "altered" });
});
