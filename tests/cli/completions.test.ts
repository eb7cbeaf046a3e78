import { describe, expect, test } from "bun:test";
import { shellQuote } from "../../src/text/shell-quote.ts";
import { eventually, type Sandbox, sandbox } from "../support/sandbox.ts";

async function offered(repo: Sandbox, line: string): Promise<string[]> {
  const { stdout } = await repo.run("complete", "--", ...line.split(" "));
  return stdout.match(/^[^\t\n]+/gm) ?? [];
}

test.each([
  ["del", ["delegate"]],
  ["lo", ["logs", "loop"]],
  ["loop st", ["status", "start"]],
  ["help pair o", ["on", "off"]],
  ["diff --", ["--stat", "--json"]],
  ["delegate fix --agent ", ["cursor", "claude", "codex", "grok"]],
  ["delegate --agent=co", ["--agent=codex"]],
  ["delegate --agent = co", ["codex"]],
  ["route --situation ", ["task", "plan", "code", "stuck", "feature"]],
  ["race --with g", ["grok"]],
  ["review --plan ", ["<files>"]],
  ["delegate --retry ", []],
  ["delegate -- --", []],
  ["config proofT", ["proofTimeout"]],
  ["completions z", ["zsh"]],
  ["nonsense ", []],
])("completes `%s`", async (line, words) => {
  await using repo = await sandbox({ git: false });
  expect(await offered(repo, line)).toEqual(words);
});

test("offers this repository's jobs, newest first, where a job's id goes", async () => {
  await using repo = await sandbox();
  const [first, second] = [await repo.job("one"), await repo.job("two")];
  expect(await offered(repo, "apply --check ")).toEqual([second.id, first.id]);
  expect(await offered(repo, `wait --timeout 1m ${second.id} `)).toEqual([first.id]);
  expect(await offered(repo, `resume ${first.id} `)).toEqual([]);
  expect(await offered(repo, "pair ack ")).toEqual([]);
  expect((await repo.run("complete", "--", "apply", "", { cwd: repo.home })).stdout).toBe("");
});

test("names the shells that it knows", async () => {
  await using repo = await sandbox({ git: false });
  const { code, stderr } = await repo.run("completions", "tcsh");
  expect([code, stderr]).toEqual([2, expect.stringContaining("bash, zsh, fish")]);
});

const SHELLS = [
  { shell: "bash", file: ".bashrc", content: 'eval "$(claudor completions bash)"; PS1="ready> "' },
  {
    shell: "zsh",
    file: ".zshrc",
    content: 'autoload -U compinit; compinit -u; eval "$(claudor completions zsh)"; PS1="ready> "',
  },
  {
    shell: "zsh",
    how: ", loading it from fpath",
    file: ".zshrc",
    content:
      'claudor completions zsh > ~/_claudor; fpath+=~; autoload -U compinit; compinit -u; PS1="ready> "',
  },
  {
    shell: "fish",
    file: ".config/fish/config.fish",
    content: `claudor completions fish | source
      set fish_autosuggestion_enabled 0; function fish_prompt; echo "ready> "; end`,
  },
];
const TITLE = "$(touch a) `touch b` (touch c); %F{red}:x \x1b]0;title\x07end";

for (const { shell, how = "", file, content } of SHELLS) {
  const [tmux, program] = [Bun.which("tmux"), Bun.which(shell)];
  if (!tmux || !program) console.warn(`Skipping: needs tmux and ${shell} (scripts/install-test-tools.sh)`);

  describe.skipIf(!tmux || !program)(`in the real ${shell}${how}`, () => {
    test("Tab completes commands, flags, values, files and job ids, and a title stays text", async () => {
      await using repo = await sandbox({ env: { LANG: "C.UTF-8" } });
      repo.write(`${repo.home}/${file}`, content);
      // With this folder present, fish starts no scan of the manual pages.
      repo.write(`${repo.home}/.local/share/fish/generated_completions/.keep`, "");
      const [titled, other] = [await repo.job(TITLE), await repo.job("plain")];
      // A relative path, because a socket's is limited to about 100 bytes.
      const terminal = (...args: string[]) => repo.exec([tmux, "-S", "../tmux", "-f", "/dev/null", ...args]);
      const shows = (text: string) =>
        eventually(async () => {
          const { stdout } = await terminal("capture-pane", "-p");
          return stdout.includes(text) && stdout;
        }, `the screen shows ${text}`);
      const type = (text: string) => terminal("send-keys", "C-u", "C-l", text, "Tab");

      await terminal("new-session", "-d", "-x", "200", `exec ${shellQuote(program)} -i`);
      try {
        await shows("ready>");
        for (const [typed, completed] of [
          ["claudor dele", "claudor delegate"],
          ["claudor pair pau", "claudor pair pause"],
          ["claudor delegate 'two words' --in-p", "--in-place"],
          ["claudor delegate --agent cu", "--agent cursor"],
          ["claudor delegate --agent=cod", "--agent=codex"],
          ["claudor review --plan REA", "--plan README.md"],
          [`claudor wait ${other.id} `, `${other.id} ${titled.id}`],
        ]) {
          await type(typed);
          await shows(completed);
        }
        await terminal("send-keys", "C-u", "C-l", "claudor apply ", "Tab", "Tab", "Tab");
        await shows(titled.id);
        await shows(shell === "bash" ? other.id : "$(touch a) `touch b` (touch c); %F{red}:x end");
        expect(await repo.git("status", "--short")).toBe("");
      } finally {
        await terminal("kill-server");
      }
    });
  });
}
