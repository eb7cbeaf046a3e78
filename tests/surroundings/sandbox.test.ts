import { describe, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { confinedBy } from "../../src/process/confine.ts";
import { eventually, isAlive, type Sandbox, sandbox } from "../support/sandbox.ts";
import { inCopy, noSandbox } from "./support.ts";

/** Those of the files that a command in a copy can append to or make. */
async function writable(repo: Sandbox, paths: string[], env = {}) {
  const tries = paths.map((path) => `if (echo >> "${path}") 2>/dev/null; then echo "${path}"; fi`);
  const { job, output } = await inCopy(repo, tries.join("; "), env);
  expect(job.warnings).toEqual([]);
  return output.split("\n");
}

describe.skipIf(noSandbox)("the sandbox of setup and proof", () => {
  test("keeps them from the checkout, the store and the settings, and from nothing else", async () => {
    await using repo = await sandbox();
    await repo.sh(`cd ..; mkdir -p home/.claude home/.cursor home/.grok home/.cache codex dotfiles
      touch home/.claude.json home/.zshrc dotfiles/claude dotfiles/git; ln -s "$PWD/dotfiles/claude" home/.claude/settings.json
      ln -s /dev/null home/.profile
      git config --global include.path "$PWD/dotfiles/git"; git config -f dotfiles/git claudor.retry 0`);
    const inHome = [
      ".gitconfig",
      ".zshrc",
      ".claude.json",
      ".claude/settings.json",
      ".cursor/hooks.json",
      ".grok/x",
    ];
    const closed = [
      ...["README.md", "new", ".git/config", "../codex/config.toml", "../dotfiles/git"].map(repo.path),
      ...[...inHome.map((path) => `$HOME/${path}`), `${repo.state}/new`, "../new"],
    ];
    const open = ["README.md", `${repo.home}/.cache/x`, `${repo.env.TMPDIR}/x`, "/dev/null"];
    expect(await writable(repo, [...closed, ...open], { CODEX_HOME: repo.path("../codex") })).toEqual(open);
    const off = { CLAUDOR_PROOF_SANDBOX: "false" };
    expect(await writable(repo, [repo.path("new")], off)).toEqual([repo.path("new")]);
  });

  test("covers the git directory of a linked worktree", async () => {
    await using repo = await sandbox();
    await repo.git("worktree", "add", "-q", "../linked");
    const proof = `touch ${repo.root}/.git/hooks/pre-commit; touch ${repo.top}/linked/new`;
    await repo.jobRunning("touch a", "--proof", proof, { cwd: "../linked" });
    expect([repo.has(".git/hooks/pre-commit"), repo.has("../linked/new")]).toEqual([false, false]);
  });

  test("works for a checkout that holds the store", async () => {
    await using repo = await sandbox({ files: { ".gitignore": "/.state\n/.go-cache\n" } });
    repo.write(".go-cache/old", "");
    repo.state = repo.env.CLAUDOR_HOME = repo.path(".state");
    const open = ["new", repo.path(".go-cache/new")];
    const closed = [repo.path("new"), repo.path(".state/new")];
    expect(await writable(repo, [...closed, ...open], { XDG_CACHE_HOME: repo.path(".go-cache") })).toEqual(
      open,
    );
  });

  test("leaves the caches of a checkout that is the home folder writable", async () => {
    const ignore = "/.local/state\n/.cache\n/.cursor\n/.npm\n";
    await using repo = await sandbox({
      files: { ".gitignore": ignore, ".profile": "", ".local/bin/tool": "" },
    });
    await repo.sh("cp -R ../home/. .; mkdir .cache");
    repo.env.HOME = repo.root;
    repo.state = repo.path(".local/state/claudor");
    const open = ["new", ...[".cache/x", ".npm"].map(repo.path)];
    const closed = [".profile", ".local/bin/tool", ".git/config", ".local/state/claudor/new"].map(repo.path);
    expect(await writable(repo, [...closed, ...open])).toEqual(open);
  });

  test("keeps exit codes and loopback, and is named when setup fails", async () => {
    await using repo = await sandbox();
    using server = Bun.serve({ port: 0, hostname: "127.0.0.1", fetch: () => new Response() });
    await inCopy(repo, `: > /dev/tcp/127.0.0.1/${server.port}`);
    for (const [setup, code] of [
      ["./README.md", 126],
      ["no-such-program", 127],
    ] as const) {
      expect((await repo.job("x", "--setup", setup)).error).toMatchObject({
        message: expect.stringContaining(`exited with ${code}`),
        fix: expect.stringContaining("proofSandbox"),
      });
    }
  });

  test("is named when a proof fails on the untouched base too, and only then", async () => {
    await using repo = await sandbox();
    const notes = async (proof) => (await repo.jobRunning("touch a", "--proof", proof)).proof.notes.join(" ");
    expect(await notes('touch "$CLAUDOR_CHECKOUT/new"')).toContain("proofSandbox");
    expect(await notes("! test -e a")).toBe("Without the change it passes.");
  });

  test("does not hide a process from cancel", async () => {
    await using repo = await sandbox();
    const gate = repo.gate();
    const setup = `trap '' TERM; env -i sleep 600 & echo $! > ${repo.top}/pid; ${gate.command}`;
    const { id } = await repo.json("delegate", "x", "--setup", setup);
    await gate.reached();
    const pid = Number(repo.read("../pid"));
    expect(isAlive(pid)).toBe(true);
    await repo.run("cancel", id);
    await eventually(() => !isAlive(pid));
  });
});

test.if(process.platform === "linux")(
  "where the sandbox cannot start, a job goes on and says so once",
  async () => {
    await using repo = await sandbox();
    const refusal = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n";
    writeFileSync(join(repo.binDir, "bwrap"), refusal, { mode: 0o755 });
    const job = await repo.jobRunning("touch a", "--setup", "true", "--proof", "test -e a");
    expect(job.proof.passed).toBe(true);
    expect(job.warnings).toEqual([expect.stringMatching(/without a sandbox.*No permissions/)]);
  },
);

test("on macOS the deepest path decides, and no path is a part of the profile", () => {
  expect(confinedBy({ readOnly: ['/a"'], writable: ['/a"/copy'] }, "darwin")).toEqual([
    ...["/usr/bin/sandbox-exec", "-D", 'P0=/a"', "-D", 'P1=/a"/copy', "-p"],
    '(version 1)(allow default)(deny file-write* (subpath (param "P0")))(allow file-write* (subpath (param "P1")))',
  ]);
});
