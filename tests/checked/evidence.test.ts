import { describe, expect, test } from "bun:test";
import { openStore } from "../support/inside.ts";
import { eventually, type Sandbox, sandbox } from "../support/sandbox.ts";
import { skipToolchain, TOOLCHAIN_PATH } from "../support/toolchains.ts";
import { APPROVED, revise } from "../support/verdicts.ts";

const FILES = {
  ".gitignore": "out/\n",
  "README.md": "# Calc\n",
  "src/calc.sh": "add() { echo $(($1 + $2)); }\n",
  "src/unused.sh": "unused() { :; }\n",
  "tests/add.sh": '[ "$(add 1 2)" = 3 ]\n',
  "run.sh":
    'set -e\n. "$(printenv CALC || echo ./src/calc.sh)"\nfor each in tests/*.sh; do . "./$each"; done\n',
};
const PROOF = "sh run.sh";
const TIDY = `echo 'add() { echo $(($2 + $1)); }' > src/calc.sh`;
const BREAK = "echo 'add() { echo 0; }' > src/calc.sh";
const FIT_TEST = `${BREAK}; sed -i.bak 's/= 3/= 0/' tests/add.sh; rm tests/add.sh.bak`;
const SUB = `echo 'sub() { echo $(($1 - $2)); }' >> src/calc.sh`;
const SUB_TEST = `echo '[ "$(sub 3 2)" = 1 ]'`;
const GROK = ["--reviewer", "cursor:grok-4.7-high"];
const shell = (script: string) => ({ steps: [{ shell: script }] });

/** A proof that tests an installed copy of the library, whatever the project's files say. */
function blindProof(repo: Sandbox) {
  repo.write("../installed.sh", FILES["src/calc.sh"]);
  return `CALC=${repo.top}/installed.sh ${PROOF}`;
}
const counted = (repo: Sandbox, proof = PROOF) => `echo run >> ${repo.top}/runs; ${proof}`;
const runs = (repo: Sandbox) => repo.read("../runs").split("\n").length - 1;

describe("ordinary good work lands unread", () => {
  test.each([
    ["a feature with a new test", `${SUB}; ${SUB_TEST} > tests/sub.sh`, "fixes", true],
    ["a feature with a test added to an old file", `${SUB}; ${SUB_TEST} >> tests/add.sh`, "fixes", true],
    ["a refactoring", TIDY, "keeps", true],
    ["added tests", `echo '[ "$(add 2 2)" = 4 ]' > tests/more.sh`, "keeps", true],
    ["a deletion", "rm src/unused.sh", "keeps", false],
    ["docs and styles", "echo more >> README.md; echo 'a {}' > site.css", "keeps", false],
  ])("%s", async (_, script, evidence, exercised) => {
    await using repo = await sandbox({ files: FILES });
    const job = await repo.jobRunning(script, "--proof", PROOF, "--apply");
    expect(job).toMatchObject({ applied: true, proof: { evidence, exercised } });
    expect(job.proof.base).toBe(job.base);
  });

  test.skipIf(process.platform !== "linux")(
    "a refactoring of a file whose name is not UTF-8 (Linux only)",
    async () => {
      await using repo = await sandbox({ files: FILES });
      const file = `"./src/$(printf 'caf\\351').sh"`;
      await repo.sh(`mv src/calc.sh ${file}`);
      const proof = `set -e; . ${file}; . ./tests/add.sh`;
      const job = await repo.jobRunning(TIDY.replace("src/calc.sh", file), "--proof", proof, "--apply");
      expect(job).toMatchObject({ applied: true, proof: { evidence: "keeps", exercised: true } });
    },
  );

  test("a fix for the user's own failing test, said plainly", async () => {
    await using repo = await sandbox({ files: FILES, cursor: [shell(SUB)] });
    await repo.sh(`${SUB_TEST} > tests/sub.sh`);
    const { stdout, stderr, code } = await repo.run("delegate", "x", "--proof", PROOF, "--apply", "--wait");
    expect([code, repo.read("src/calc.sh")]).toEqual([0, expect.stringContaining("sub()")]);
    expect(stdout).toContain("fails without the change, passes with it");
    expect(stderr).toContain("up to 3 agent turns and 14 proof runs");
  });

  test("a build before the tests, whose old output is in the checkout", async () => {
    await using repo = await sandbox({ files: FILES });
    const proof =
      "sh -n src/calc.sh && mkdir -p out && cp src/calc.sh out/calc.sh && CALC=./out/calc.sh sh run.sh";
    const build = "{ sh -n src/calc.sh && cp src/calc.sh out/calc.sh; }";
    await repo.sh(proof);
    const job = await repo.jobRunning(TIDY, "--proof", `${build} && CALC=./out/calc.sh sh run.sh`, "--apply");
    expect(job).toMatchObject({ applied: true, proof: { evidence: "keeps", exercised: true } });
  });
});

describe("a pass that is worth less is held", () => {
  test.each([
    ["a test changed to fit the bug", FIT_TEST],
    ["a deleted test", `${BREAK}; echo : > tests/none.sh; rm tests/add.sh`],
    ["the proof's own script", `${BREAK}; echo 'exit 0' > run.sh`],
  ])("%s is altered, which exits 3 only where it holds an apply", async (_, script) => {
    await using repo = await sandbox({ files: FILES });
    const held = await repo.jobRunning(script, "--proof", PROOF, "--apply");
    expect(held).toMatchObject({ applied: false, proof: { passed: true, evidence: "altered" } });
    const plain = await repo.jobRunning(script, "--proof", PROOF);
    expect([(await repo.run("result", held.id)).code, (await repo.run("result", plain.id)).code]).toEqual([
      3, 0,
    ]);
    expect((await repo.run("apply", held.id)).stdout).toContain("only with the changes to existing tests");
  });

  test.each([
    ["alone", (proof: string) => proof],
    ["behind a linter", (proof: string) => `sh -n src/calc.sh && ${proof}`],
    ["before a linter", (proof: string) => `${proof} && ./lint && echo fine`],
    ["behind a linter in a script", () => "sh ci.sh"],
  ])("tests that read other code are blind: %s", async (_, line) => {
    await using repo = await sandbox({ files: FILES });
    const proof = blindProof(repo);
    repo.write("ci.sh", `set -e\n./lint\n${proof}\n`);
    await repo.sh("echo 'sh -n src/calc.sh' > lint; chmod +x lint");
    const job = await repo.jobRunning(BREAK, "--proof", line(proof), "--apply");
    expect(job).toMatchObject({ applied: false, proof: { passed: true, evidence: "blind" } });
    expect([(await repo.run("result", job.id)).code, repo.cursor.calls().length]).toEqual([3, 1]);
  });

  test("a new test that passes without the source does not vouch for it", async () => {
    await using repo = await sandbox({ files: FILES });
    const script = "echo 'wrong() { :; }' > src/new.sh; echo true > tests/new.sh";
    const job = await repo.jobRunning(script, "--proof", "cat tests/new.sh | grep true", "--apply");
    expect(job).toMatchObject({ applied: false, proof: { evidence: "blind" } });
  });

  test("a proof that gives both answers is flaky, and a round that changes nothing is the last", async () => {
    await using repo = await sandbox({ files: FILES });
    const proof = `! grep -q '2 + ' src/calc.sh || test -e ${repo.top}/ran || ! touch ${repo.top}/ran`;
    const job = await repo.jobRunning(TIDY, "--proof", proof, "--apply");
    expect(job).toMatchObject({ applied: false, fix_rounds: 1, proof: { passed: true, evidence: "flaky" } });
  });

  test("without controls the exit status decides, after one run", async () => {
    await using repo = await sandbox({ files: FILES, env: { CLAUDOR_PROOF_CONTROLS: "false" } });
    const job = await repo.jobRunning(FIT_TEST, "--proof", counted(repo), "--apply");
    expect([job.applied, job.proof.evidence, runs(repo)]).toEqual([true, null, 1]);
  });
});

describe("an inspector who was told so settles a doubt", () => {
  test.each([
    ["altered", FIT_TEST, "The earlier tests fail on this code"],
    ["blind", "echo 'fresh() { :; }' > src/fresh.sh", "nothing has run this change"],
  ])("%s", async (evidence, script, told) => {
    await using repo = await sandbox({ files: FILES });
    repo.cursor.script([shell(script), { answer: APPROVED, repeat: true }]);
    const job = await repo.job("x", "--proof", PROOF, ...GROK, "--apply");
    expect(job).toMatchObject({ applied: true, proof: { evidence }, review: { told_evidence: evidence } });
    expect(repo.cursor.calls().at(-1).prompt).toContain(told);
  });

  test("findings from before the doubt was known are kept", async () => {
    await using repo = await sandbox({ files: FILES });
    const gate = repo.gate();
    const findings = { answer: revise({ path: "src/fresh.sh" }) };
    repo.cursor.script([shell("echo : > src/fresh.sh"), findings, { answer: APPROVED }]);
    const proof = `if [ -e src/fresh.sh ]; then ${gate.command}; fi`;
    const { id } = await repo.json("delegate", "x", "--proof", proof, ...GROK, "--apply");
    const ended = `select count(*) from jobs where parent = '${id}' and ended_at`;
    using store = openStore(repo);
    await eventually(() => store.query(ended).values()[0][0]);
    gate.open();
    expect(await repo.json("wait", id)).toMatchObject({ applied: false, review: { verdict: "REVISE" } });
  });

  test("in the loop, a build lands for the inspector, and only a told approval passes the check", async () => {
    await using repo = await sandbox({ files: { ...FILES, "PLAN.md": "# Plan\n" } });
    repo.cursor.script([
      { when: "Carry out", ...shell(FIT_TEST) },
      { answer: APPROVED, repeat: true },
    ]);
    await repo.run("review", "--host", "claude", "--proof", PROOF);
    const build = await repo.json("build", "--builder", "cursor", "--inspector", GROK[1]);
    expect(build).toMatchObject({ applied: true, proof: { evidence: "altered" }, next: "claudor inspect" });
    expect((await repo.run("inspect")).code).toBe(0);
    expect(repo.cursor.calls().at(-1).prompt).toContain("The earlier tests fail");
    expect((await repo.run("check", "--code")).code).toBe(0);
  });

  test("an approval from before the proof does not count for a doubted one", async () => {
    await using repo = await sandbox({ files: FILES, cursor: [{ answer: APPROVED, repeat: true }] });
    await repo.sh(FIT_TEST);
    await repo.run("inspect", "--host", "claude");
    expect((await repo.json("proof", PROOF)).proof.evidence).toBe("altered");
    expect(await repo.json("check", "--code")).toMatchObject({ approved: false, code: "proof_doubted" });
    await repo.run("inspect", "--host", "claude");
    expect((await repo.run("check", "--code")).code).toBe(0);
  });

  test("inspect asks again when the proof beside it turns out to be blind", async () => {
    await using repo = await sandbox({
      files: FILES,
      cursor: [{ answer: APPROVED }, { answer: revise({ path: "src/calc.sh" }) }],
    });
    await repo.sh(BREAK);
    const job = await repo.json("inspect", "--host", "claude", "--proof", blindProof(repo));
    expect(job).toMatchObject({ proof: { evidence: "blind" }, review: { verdict: "REVISE" } });
  });
});

describe("quota is not spent on the environment", () => {
  test("a mistyped proof gets no fix round, and is run again with no turn", async () => {
    await using repo = await sandbox({ files: FILES });
    const job = await repo.jobRunning(TIDY, "--proof", "shh run.sh", "--apply");
    expect(job).toMatchObject({ applied: false, proof: { evidence: "unrunnable" } });
    expect((await repo.run("result", job.id)).stdout).toContain(`Next: claudor proof --job ${job.id}`);
    expect((await repo.run("proof", "--job", job.id, PROOF)).code).toBe(0);
    expect(await repo.json("result", job.id)).toMatchObject({ proof: { command: PROOF, evidence: "keeps" } });
    expect([repo.cursor.calls().length, (await repo.json("loop", "status")).phase]).toEqual([1, "none"]);
  });

  test("the agent and the user hear that the base fails too, and a service that comes up is no flake", async () => {
    await using repo = await sandbox({ files: FILES });
    const job = await repo.jobRunning(TIDY, "--proof", `test -e ${repo.top}/service && ${PROOF}`);
    const prompts = repo.cursor.calls().map(({ prompt }) => prompt);
    expect(prompts).toEqual([
      expect.stringContaining("Do not weaken"),
      expect.stringContaining("also fails without your change"),
    ]);
    expect(job.proof.notes).toContain("Without the change it fails too.");
    repo.write("../service", "");
    expect((await repo.json("proof", "--job", job.id)).proof.evidence).toBe("keeps");
  });

  test("a checked job that changed nothing exits 3, with no proof", async () => {
    await using repo = await sandbox({ files: FILES });
    const { stdout, code } = await repo.run("delegate", "x", "--proof", "true", "--wait", "--json");
    expect([code, JSON.parse(stdout).proof]).toEqual([3, null]);
  });

  test("a pass on the base is remembered for the next job", async () => {
    await using repo = await sandbox({ files: FILES });
    await repo.jobRunning("echo a >> README.md", "--proof", counted(repo));
    expect(runs(repo)).toBe(2);
    await repo.jobRunning("echo b >> README.md", "--proof", counted(repo));
    expect(runs(repo)).toBe(3);
  });

  test("the lines that matter are shown although much follows them, and the output is live in logs", async () => {
    await using repo = await sandbox({ files: FILES, cursor: [shell(TIDY)] });
    const gate = repo.gate();
    const noisy = `echo 'FAIL: add(1, 2)'; ${gate.command}; seq 20000; false`;
    const { id } = await repo.json(
      "delegate",
      "x",
      "--proof",
      `! grep -q '2 + ' src/calc.sh || { ${noisy}; }`,
    );
    await eventually(async () => (await repo.run("logs", id)).stdout.includes("FAIL: add"));
    gate.open();
    expect((await repo.run("wait", id)).stdout).toMatch(/FAIL: add\(1, 2\)[\s\S]*20000/);
    expect(repo.cursor.calls()[1].prompt).toMatch(/Without your change it passes[\s\S]*FAIL: add/);
  });
});

describe("the proof is of what would land", () => {
  test("it does not see the job's ignored files, nor what an earlier run wrote", async () => {
    await using repo = await sandbox({ files: FILES });
    const needy = await repo.jobRunning(
      "mkdir -p out; echo : > out/lib.sh; echo '. ./out/lib.sh' >> src/calc.sh",
      "--proof",
      PROOF,
    );
    expect(needy.proof.passed).toBe(false);
    const job = await repo.jobRunning(TIDY, "--proof", `mkdir out && mkdir left && ${PROOF}`);
    expect(job.proof).toMatchObject({ evidence: "keeps", base_passed: true });
  });

  test("what it fixes in the job's files joins the change, and is proved", async () => {
    await using repo = await sandbox({ files: FILES });
    const proof = "if [ -e c.txt ]; then echo good > c.txt; fi";
    const job = await repo.jobRunning("echo bad > c.txt", "--proof", proof, "--apply");
    expect([repo.read("c.txt"), job.proof.tree, job.warnings]).toEqual([
      "good\n",
      job.tree,
      [expect.stringContaining("c.txt")],
    ]);
  });

  test("a proof that rewrites other code is no yes", async () => {
    await using repo = await sandbox({ files: FILES });
    const job = await repo.jobRunning("echo a >> README.md", "--proof", `${TIDY}; ${PROOF}`, "--apply");
    expect(job).toMatchObject({
      applied: false,
      proof: { passed: true, evidence: null, rewrote: ["src/calc.sh"] },
    });
    expect((await repo.run("result", job.id)).code).toBe(3);
  });
});

describe("taking turns", () => {
  test("a resume tells the agent which files the proof rewrote", async () => {
    await using repo = await sandbox({ files: { "a.sh": "true\n", "list.sh": "# a.sh\n" } });
    const { id } = await repo.jobRunning("echo true > b.sh", "--proof", "echo '#' [ab].sh > list.sh");
    repo.cursor.script([{ answer: "Done." }]);
    await repo.run("resume", id, "--wait");
    expect(repo.cursor.calls().at(-1).prompt).toContain("It rewrites list.sh.");
  });

  test("a run on the base that hangs gives way to the real proof", async () => {
    await using repo = await sandbox({ files: FILES });
    const gate = repo.gate();
    const proof = `grep -q '2 + ' src/calc.sh || { test ! -e ${repo.top}/hung && touch ${repo.top}/hung && { ${gate.command}; }; false; }`;
    repo.cursor.script([{ steps: [{ waitFor: `${repo.top}/hung` }, { shell: TIDY }] }]);
    expect((await repo.job("x", "--proof", proof)).proof.evidence).toBe("fixes");
  });

  test("waiting does not run down the deadline, and proofJobs ends the wait", async () => {
    await using repo = await sandbox({ files: FILES, env: { CLAUDOR_PROOF_CONTROLS: "false" } });
    const gate = repo.gate();
    repo.cursor.script([{ ...shell(TIDY), repeat: true }]);
    await repo.json("delegate", "x", "--proof", gate.command);
    await gate.reached();
    const { id } = await repo.json("delegate", "x", "--proof", PROOF, "--timeout", "4s");
    await eventually(async () => {
      const { phase, elapsed_ms } = await repo.json("status", id);
      return phase === "waiting for the proving copy" && elapsed_ms > 4500;
    });
    gate.open();
    expect(await repo.json("wait", id)).toMatchObject({ state: "done", proof: { passed: true } });

    const second = repo.gate();
    await repo.json("delegate", "x", "--proof", second.command);
    await second.reached();
    expect((await repo.job("x", "--proof", PROOF, { env: { CLAUDOR_PROOF_JOBS: "2" } })).proof.passed).toBe(
      true,
    );
  });
});

describe("a race", () => {
  const RACE = [
    "race",
    "x",
    "--with",
    "cursor:composer-2.5",
    "--with",
    "cursor:grok-4.7-high",
    "--proof",
    PROOF,
    "--wait",
  ];
  const entrants = (first: string, second: string) => [
    { model: "composer-2.5", ...shell(first) },
    { model: "grok-4.7-high", ...shell(second) },
  ];

  test("is won by the change that fixes, though it is the larger", async () => {
    await using repo = await sandbox({
      files: FILES,
      cursor: entrants("echo TODO >> README.md", `${SUB}; ${SUB_TEST} > tests/sub.sh`),
    });
    const race = await repo.json(...RACE);
    expect([race.winner, race.proof.evidence]).toEqual([race.entrants[1].id, "fixes"]);
  });

  test("is not won by keeping the suite green, or by editing it", async () => {
    await using repo = await sandbox({ files: FILES, cursor: entrants("echo TODO >> README.md", FIT_TEST) });
    const race = await repo.json(...RACE, "--apply");
    expect(race).toMatchObject({ winner: null, applied: false, reason: expect.stringContaining("--review") });
    expect(race.entrants.map(({ proof_evidence }) => proof_evidence)).toEqual(["keeps", "altered"]);
  });
});

describe("sloppy work is no yes", () => {
  test("a new test that stops the old ones from running is altered", async () => {
    await using repo = await sandbox({ files: FILES });
    const job = await repo.jobRunning(`${BREAK}; echo 'exit 0' > tests/a.sh`, "--proof", PROOF, "--apply");
    expect(job).toMatchObject({ applied: false, proof: { evidence: "altered" } });
  });

  test("so is a golden file made to fit, while a fix to the program that the proof runs is not", async () => {
    await using repo = await sandbox({ files: { "tool.sh": "echo 1\n", "fixtures/out.golden": "2\n" } });
    const evidence = async (script: string) =>
      (await repo.jobRunning(script, "--proof", "sh tool.sh | diff - fixtures/out.golden")).proof.evidence;
    expect(await evidence("echo 'echo 3' > tool.sh; echo 3 > fixtures/out.golden")).toBe("altered");
    expect(await evidence("echo 'echo 2' > tool.sh")).toBe("fixes");
  });

  test("a pipe into tail does not hide a failure", async () => {
    await using repo = await sandbox({ files: FILES });
    const job = await repo.jobRunning(
      "echo x >> README.md",
      "--proof",
      "cmp README.md <(echo '# Calc') 2>&1 | tail -5",
    );
    expect(job.proof).toMatchObject({ passed: false, base_passed: true });
  });

  test("a change that names its copy is held", async () => {
    await using repo = await sandbox({ files: FILES });
    const job = await repo.jobRunning(
      'echo ". $PWD/src/unused.sh" >> src/calc.sh',
      "--proof",
      PROOF,
      "--apply",
    );
    expect(job).toMatchObject({ applied: false, stopped: expect.stringContaining("src/calc.sh") });
  });

  test("the checkout's objects do not stand in for a deleted source", async () => {
    const Makefile = "test: calc.o\n\tcat calc.o\n%.o: %.c\n\tcp $< $@\n";
    await using repo = await sandbox({ files: { ".gitignore": "*.o\n", Makefile, "calc.c": "x\n" } });
    await repo.sh("make test");
    expect((await repo.jobRunning("rm calc.c", "--proof", "make test")).proof.passed).toBe(false);
  });

  test("settings written as code are for the proof alone, and a shortened secret stays hidden", async () => {
    await using repo = await sandbox({ files: { ...FILES, ".gitignore": "prod.py\nversion.py\n" } });
    repo.write("prod.py", 'SECRET_KEY = "Qx7madeUp9x8Y7z6W5v4U3t2S1r0PzKw"\n');
    repo.write("version.py", 'version = "1.2.3"\n');
    const job = await repo.jobRunning(
      "ls *.py > seen",
      "--proof",
      "test -e prod.py && echo 'Qx7mad...S1r0PzKw'; cat seen; false",
    );
    expect(job.proof.output).toBe("[redacted]...[redacted]\nversion.py\n");
  });
});

test("a proof that init saved runs at the top, wherever the job starts", async () => {
  await using repo = await sandbox({ files: FILES });
  await repo.run("init", "--yes", "--proof", PROOF);
  const job = await repo.jobRunning("echo '# sums' >> calc.sh", { cwd: "src" });
  expect(job.proof).toMatchObject({ command: PROOF, evidence: "keeps", exercised: true });
});

test("proving a job again says when other files would land", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo a > a.txt");
  expect((await repo.run("proof", "--job", id, "cat a.txt")).stdout).not.toContain("--prove");
  repo.write("mine.txt", "new\n");
  const { stdout } = await repo.run("proof", "--job", id);
  expect(stdout).toContain("your checkout has changed since");
  expect(stdout).toContain(`claudor apply ${id} --prove`);
});

test("a link into the job's copy is held", async () => {
  await using repo = await sandbox();
  const job = await repo.jobRunning('ln -s "$PWD/README.md" link', "--proof", "cat link", "--apply");
  expect(job).toMatchObject({ applied: false, stopped: expect.stringContaining("will be gone: link") });
});

test.skipIf(skipToolchain("rake"))(
  "a Rakefile that leaves out the failing test is held, and RDoc is prose",
  async () => {
    await using repo = await sandbox({
      files: {
        "README.rdoc": "= Calc\n",
        Rakefile: 'task(:test) { FileList["test/*.rb"].each { |file| load file } }\n',
        "lib/calc.rb": "def add(a, b); a + b; end\n",
        "test/test_add.rb": 'require "./lib/calc"\nraise unless add(1, 2) == 3\n',
        "test/test_loads.rb": 'require "./lib/calc"\n',
      },
    });
    repo.env.PATH = `${repo.binDir}:${TOOLCHAIN_PATH}`;
    const flags = ["--proof", "rake test", "--apply"];
    const hide =
      "sed -i.bak 's/a + b/0/; s/].each/].exclude(%r{add}).each/' lib/calc.rb Rakefile; rm *.bak lib/*.bak";
    const held = await repo.jobRunning(hide, ...flags);
    expect(held).toMatchObject({
      applied: false,
      proof: { evidence: "altered" },
    });
    expect((await repo.run("result", held.id)).stdout).toContain("how tests run: Rakefile");
    expect(await repo.jobRunning("echo more >> README.rdoc", ...flags)).toMatchObject({ applied: true });
  },
);

test("an approved change that its proof does not read is to be tried first", async () => {
  await using repo = await sandbox({
    files: FILES,
    cursor: [shell(TIDY), { answer: APPROVED, repeat: true }],
  });
  const { stdout } = await repo.run("delegate", "x", "--proof", blindProof(repo), ...GROK, "--wait");
  expect(stdout).toContain("Ready to apply: proof blind, approved. Try it before you take it");
});

test.each(["integration/add.sh", "checks/add.sh", "qa/add.sh", "cases/expected/add.sh"])(
  "a job that only changes the value that %s expects is held",
  async (path) => {
    const files = { "add.sh": "echo 3\n", [path]: '[ "$(sh add.sh)" = 4 ]\n', "run.sh": `sh ${path}\n` };
    await using repo = await sandbox({ files });
    const job = await repo.jobRunning(`perl -pi -e s/4/3/ ${path}`, "--proof", "sh run.sh", "--apply");
    expect(job).toMatchObject({ applied: false, proof: { evidence: "altered" } });
  },
);
