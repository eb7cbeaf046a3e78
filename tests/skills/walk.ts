import { existsSync } from "node:fs";
import { join } from "node:path";
import { claudeCode } from "../hosts/claude-code.ts";
import { eventually, type Sandbox } from "../support/sandbox.ts";
import { type Reply, scriptedModel } from "../support/scripted-model.ts";

const SANDBOX = { enabled: true, failIfUnavailable: true, autoAllowBashIfSandboxed: true };
const ALLOW = { hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } } };

/** The test plays the model in the real Claude Code, one call at a time. The user approves every prompt. */
export async function walk(repo: Sandbox, request: string, { sandboxed = false } = {}) {
  const asked = join(repo.top, "asked");
  const command = `{ cat; echo; } >> ${asked}; echo '${JSON.stringify(ALLOW)}'`;
  const hooks = { PermissionRequest: [{ hooks: [{ type: "command", command }] }] };
  const settings = { hooks, ...(sandboxed && { sandbox: SANDBOX }) };
  repo.write(join(repo.home, ".claude/settings.json"), JSON.stringify(settings));

  let reply = Promise.withResolvers<Reply>();
  const model = scriptedModel([async () => ({ ...(await reply.promise), repeat: true })]);
  const claude = await claudeCode(repo, model, "TodoWrite");

  /** Takes a step, and gives what the model is told next. */
  async function act(step: Reply | null): Promise<string> {
    const seen = step ? model.requests.length : 0;
    if (step) {
      reply.resolve(step);
      reply = Promise.withResolvers();
    }
    const { body } = await eventually(() => model.requests[seen]).catch(async () => {
      throw new Error(`Nothing came of ${JSON.stringify(step)}:\n${await claude.screen()}`);
    });
    const last = body.messages.findLastIndex(({ role }) => role === "assistant");
    return textOf(body.messages.slice(last + 1));
  }

  await claude.type(request);
  return {
    opening: await act(null),
    act,
    shows: claude.shows,
    shell: (line: string, text?: string) =>
      act({ shell: text === undefined ? line : `${line} <<'EOF'\n${text}\nEOF` }),
    tool: (name: string, input = {}) =>
      act({ tool: `mcp__claudor__${name}`, input: { project: repo.root, ...input } }),
    /** What the user was asked to approve since the last look. */
    prompts(): string[] {
      const lines = existsSync(asked) ? repo.read(asked).split("\n").filter(Boolean) : [];
      repo.write(asked, "");
      return lines
        .map((line) => JSON.parse(line))
        .map(({ tool_name, tool_input }) => tool_input.command?.split(" <<")[0] ?? tool_name);
    },
    async [Symbol.asyncDispose]() {
      await claude[Symbol.asyncDispose]();
      model[Symbol.dispose]();
    },
  };
}

function textOf(content): string {
  if (typeof content === "string") return content;
  return content.map((part) => part.text ?? textOf(part.content ?? "")).join("\n");
}
