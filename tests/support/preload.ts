import { afterAll, setDefaultTimeout } from "bun:test";
import { globSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compile } from "../../scripts/compile.ts";
import { BINARY } from "./sandbox.ts";

const ROOT = join(import.meta.dir, "../..");
const INPUTS = ["{src,skills,subagents,hooks}/**/*.*", "{package.json,bun.lock}", "scripts/compile.ts"];

/** Of the inputs and the binary together, so that a binary built in any other way is not trusted. */
function stamp(): string {
  const inputs = globSync(INPUTS, { cwd: ROOT }).sort();
  const contents = inputs.map((path) => `${path}\0${readFileSync(join(ROOT, path), "latin1")}`);
  return `${Bun.hash(contents.join("\0"))} ${statSync(BINARY, { throwIfNoEntry: false })?.mtimeMs}`;
}

// Tests that call the source directly must not write to the developer's own store.
const state = mkdtempSync(join(tmpdir(), "claudor-state-"));
process.env.XDG_STATE_HOME = state;
delete process.env.CLAUDOR_HOME;
afterAll(() => rmSync(state, { recursive: true, force: true }));

setDefaultTimeout(60_000);
// With `bun test --parallel` this runs once for each file.
const saved = Bun.file(`${BINARY}.stamp`);
if (!(await saved.exists()) || (await saved.text()) !== stamp()) {
  await compile();
  await saved.write(stamp());
}
