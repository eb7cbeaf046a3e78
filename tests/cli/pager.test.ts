import { expect, test } from "bun:test";
import { BINARY, sandbox } from "../support/sandbox.ts";
import { onTerminal } from "../support/terminal.ts";

test("diff on a terminal goes through git's pager and colours, and the change stays text", async () => {
  await using repo = await sandbox({ files: { "a.txt": "old\n" } });
  const { id } = await repo.jobRunning("printf 'new\\033]0;title\\007\\n' > a.txt");
  const shown = async (env = {}) => (await onTerminal(repo, [BINARY, "diff", id], env)).screen;

  await repo.git("config", "core.pager", "sed 's/^/core:/'");
  await repo.git("config", "color.diff.new", "magenta");
  const paged = await shown();
  expect(paged).toContain("core:\x1b[31m-old\x1b[m\ncore:\x1b[35m+new\x1b[m");
  expect(paged).not.toContain("\x1b]");

  await repo.git("config", "pager.diff", "sed 's/^/diff:/'");
  await repo.git("config", "color.ui", "never");
  expect(await shown()).toContain("diff:-old\ndiff:+new");
  expect(await shown({ GIT_PAGER: "head -1" })).toBe("diff --git a/a.txt b/a.txt\n");
  expect(await shown({ GIT_PAGER: "no-such-pager" })).toContain("\n-old\n+new");
  await repo.git("config", "pager.diff", "false");
  expect(await shown()).toContain("\n-old\n+new");

  await repo.git("config", "pager.diff", "echo paged");
  expect((await repo.run("diff", id)).stdout).toStartWith("diff --git");
});
