import { expect, test } from "bun:test";
import { parametersOf } from "../../src/mcp/tool.ts";
import { TOOLS } from "../../src/mcp/tools.ts";
import { OPERATIONS } from "../../src/operations/catalog.ts";
import { sandbox } from "../support/sandbox.ts";
import { connect } from "./connect.ts";

const namesOf = (op) => parametersOf(op).map(({ name }) => name);
const parametersBehind = ({ op, steps }) =>
  [op, ...Object.values(steps?.named ?? {}).map((step) => step.op)]
    .filter(Boolean)
    .flatMap((name) => parametersOf(OPERATIONS[name]));
const reachable = Object.values(TOOLS).flatMap(parametersBehind);

test("an input is not in MCP unless it says so", () => {
  const flags = { plain: { help: "" }, twoWords: { help: "", mcp: true } };
  expect(namesOf({ args: { text: {} }, flags })).toEqual(["two_words"]);
});

// Before adding to this, make sure that the argument names no command or program and widens no access.
const REVIEWED = `after agent all apply base branch builder commit effort fallback feedback files first focus for fresh gate harness host_model id ignore
  include inspect inspector job limit log max_fix_rounds max_inspection_rounds model offset only plan pr priority proof prove question
  range read_only rebase retry review reviewer rounds seconds session situation staged stat task text timeout transcript unreviewed_spec
  wait wait_for_quota with yes`;

test("the tools take only arguments that were reviewed for running outside the sandbox", () => {
  expect([...new Set(reachable.map(({ name }) => name))].sort()).toEqual(REVIEWED.split(/\s+/));
});

test("no tool takes a command or a program, and a plan or log is kept inside the project", () => {
  const guardsOf = (wanted) => [...new Set(reachable.filter(wanted).map(({ guard }) => guard))];
  expect(guardsOf(({ value }) => ["command", "program"].includes(value))).toEqual(["configured-proof"]);
  expect(guardsOf(({ key }) => ["plan", "log"].includes(key))).toEqual(["project-file"]);
  expect(guardsOf(({ key }) => key === "readOnly")).toEqual(["only-on"]);
});

test.each(Object.keys(TOOLS))("the steps of %s agree on each argument's type", (name) => {
  const byName = Map.groupBy(parametersBehind(TOOLS[name]), ({ name }) => name);
  for (const same of byName.values())
    expect(new Set(same.map(({ value, many, number }) => `${!value} ${many} ${number}`)).size).toBe(1);
});

test("a job takes retries, is resumed on another model, and shows its log", async () => {
  await using repo = await sandbox({ cursor: [{ answer: "Looked around.", repeat: true }] });
  await using mcp = await connect(repo);
  await mcp.call("delegate", { task: "t", retry: 2, wait: true });
  const [first] = await repo.json("status");
  expect(first.max_turns).toBe(3);
  expect((await mcp.call("logs", { id: first.id })).text).toMatch(/message +Looked around/);
  expect((await mcp.call("logs", { id: first.id, offset: -1 })).isError).toBe(true);

  await mcp.call("resume", { id: first.id, text: "more", model: "composer-2.5", retry: 0, wait: true });
  const [second] = await repo.json("status");
  expect(second).toMatchObject({ resumed_from: first.id, model: "composer-2.5", max_turns: 1 });
  expect((await mcp.call("status", { limit: 1 })).text).not.toContain(first.id);
});

test("resume cannot lift a job's read-only access", async () => {
  await using repo = await sandbox({ cursor: [{ answer: "Read.", repeat: true }] });
  const { id } = await repo.job("look", "--read-only");
  await using mcp = await connect(repo);
  await mcp.call("resume", { id, text: "more", read_only: false, wait: true });
  expect((await repo.json("status"))[0]).toMatchObject({ resumed_from: id, access: { level: "read-only" } });
});

test("a job is proved again with its own proof, and never with a command", async () => {
  await using repo = await sandbox({ cursor: [{ steps: [{ write: "new.txt", content: "hi\n" }] }] });
  const { id } = await repo.job("add it", "--proof", "test -f new.txt");
  await using mcp = await connect(repo);
  const again = { step: "proof", job: id };
  expect((await mcp.call("loop", again)).text).toContain("Proof passed: test -f new.txt");
  expect((await repo.json("status"))[0]).toMatchObject({ proof_of: id });
  expect((await mcp.call("loop", { ...again, command: "touch ran" })).text).toContain("no option command");
});
