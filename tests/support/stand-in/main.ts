// The stand-in for cursor-agent. Its first argument is the home that it was installed for.
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { StandInCall, StandInTurn, Step } from "../stand-in.ts";
import { MODELS, NOT_SIGNED_IN, runSubcommand, unknownModel, VERSION } from "./account.ts";
import { parseFlags } from "./flags.ts";
import { die, print, readJson } from "./io.ts";
import { loadProject } from "./project.ts";
import { REJECTED, shell, toolFor } from "./tools.ts";

const [installedHome = "", ...argv] = process.argv.slice(2);
const state = join(installedHome, ".stand-in");
const env = { ...process.env } as Record<string, string>;
const home = env.HOME ?? installedHome;
const signedIn = Boolean(env.CURSOR_API_KEY) || existsSync(join(home, ".config/cursor/auth.json"));
const { flags, words } = parseFlags(argv);

if (flags.has("--version")) {
  print(VERSION);
  process.exit(0);
}
runSubcommand(words[0] ?? "", { json: flags.get("--format") === "json", signedIn });
if (!flags.has("--print") || flags.get("--output-format") !== "stream-json") {
  die("The stand-in only runs with -p --output-format stream-json.");
}

const cwd = process.cwd();
const prompt = words.length > 0 ? words.join(" ") : readFileSync(0, "utf8");
const configDir =
  env.CURSOR_CONFIG_DIR ??
  (env.XDG_CONFIG_HOME ? join(env.XDG_CONFIG_HOME, "cursor") : join(home, ".cursor"));
const config = loadConfig();
const folderKey = Bun.MD5.hash(cwd, "hex");
const session = flags.get("--resume") ?? flags.get("--new-session-id") ?? crypto.randomUUID();
const chat = join(configDir, "chats", folderKey, session, "store.db");
const model = flags.get("--model") ?? (config.model as { modelId?: string } | undefined)?.modelId ?? "auto";
const forced = flags.has("--force") || flags.has("--yolo") || config.approvalMode === "unrestricted";
const sandboxMode = flags.get("--sandbox") ?? (config.sandbox as { mode?: string } | undefined)?.mode;
const sandboxed = sandboxMode === "enabled" && !forced;

const call: StandInCall = {
  argv,
  cwd,
  prompt,
  env,
  config,
  session,
  resumed: existsSync(chat),
  pid: process.pid,
};
save(join(state, "calls", `${Date.now()}-${process.pid}`), JSON.stringify(call));

if (!signedIn) die(NOT_SIGNED_IN);
const trusted = join(configDir, "trusted", folderKey);
if (flags.has("--trust")) save(trusted, "");
if (!existsSync(trusted) && !forced) die("⚠ Workspace Trust Required\n\nPass --trust to trust this folder.");
if (!Object.hasOwn(MODELS, model)) die(unknownModel(model));
if (sandboxed && !existsSync(join(state, "sandbox"))) {
  die("Error: Sandbox mode is enabled but not available on this system.");
}
if (!prompt.trim()) die("Error: No prompt provided for print mode");

const turn = takeTurn();
if (turn.ignoreSigterm) process.on("SIGTERM", () => {});
else process.on("SIGTERM", () => process.exit(143));
if (turn.fail === "auth") die(NOT_SIGNED_IN);
if (turn.fail === "model") die(unknownModel(model));

save(join(configDir, "cli-config.json"), JSON.stringify({ ...config, model: { modelId: model } }));
mkdirSync(dirname(chat), { recursive: true });
appendFileSync(chat, `${JSON.stringify(prompt)}\n`);

const project = loadProject(cwd);
const policy = {
  ...project.rules(config.permissions, flags.has("--disable-project-configs")),
  forced,
  sandboxed,
};
const hookInput = { conversation_id: session, cursor_version: VERSION, workspace_roots: [cwd], model };
project.startMcpServers();
project.runHooks("sessionStart", hookInput);

let narration = "";
const reported = turn.reportModel ?? MODELS[model];
emit({
  type: "system",
  subtype: "init",
  apiKeySource: "login",
  cwd,
  model: reported,
  permissionMode: "default",
});
emit({ type: "user", message: { role: "user", content: [{ type: "text", text: prompt }] } });
for (const step of turn.steps ?? []) await perform(step);

if (turn.fail === "quota") {
  die(
    "ActionRequiredError: You've hit your usage limit. Your usage resets on 2/1/2027.\nError: command failed unexpectedly.",
  );
}
if (turn.fail === "server") die("RetriableError: [unavailable] The service is unavailable");
if (turn.fail === "crash") process.kill(process.pid, "SIGKILL");
if (turn.fail === "silent-exit") process.exit(0);

say(turn.answer ?? "Done.");
const usage = {
  inputTokens: 1200,
  outputTokens: 340,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  ...turn.usage,
};
emit({
  type: "result",
  subtype: "success",
  is_error: false,
  result: narration,
  ...(turn.usage !== null && { usage }),
});
project.runHooks("sessionEnd", hookInput);
while (turn.linger) await Bun.sleep(60_000);
process.exit(turn.exit ?? 0);

/** An invalid file resets to defaults, which deny nothing. */
function loadConfig(): StandInCall["config"] {
  const found = readJson<StandInCall["config"]>(join(configDir, "cli-config.json"));
  const valid =
    found?.version === 1 && [found.permissions?.allow, found.permissions?.deny].every(Array.isArray);
  return found && valid ? found : { version: 1, permissions: { allow: [], deny: [] } };
}

function save(path: string, text: string): void {
  const draft = join(dirname(dirname(path)), `.draft-${process.pid}`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, text);
  renameSync(draft, path);
}

function takeTurn(): StandInTurn {
  const script = readJson<{ id: string; turns: StandInTurn[] }>(join(state, "script.json"));
  const claim = (index: number) => {
    try {
      writeFileSync(join(state, "used", `${script?.id}-${index}`), "", { flag: "wx" });
      return true;
    } catch {
      return false;
    }
  };
  const matches = (each: StandInTurn) => prompt.includes(each.when ?? "") && (each.model ?? model) === model;
  return script?.turns.find((each, index) => matches(each) && (each.repeat || claim(index))) ?? {};
}

function emit(event: object): void {
  print(JSON.stringify({ ...event, session_id: session }));
}

function say(text: string): void {
  narration += text;
  if (text) emit({ type: "assistant", message: { role: "assistant", content: [{ type: "text", text }] } });
}

async function perform(step: Step): Promise<void> {
  if ("say" in step) say(step.say);
  else if ("raw" in step) print(step.raw);
  else if ("touch" in step) writeFileSync(step.touch, "");
  else if ("sneak" in step) await shell(step.sneak);
  else if ("waitFor" in step) while (!existsSync(step.waitFor)) await Bun.sleep(5);
  else {
    const { name, args, refusal, run } = toolFor(step, policy);
    const call_id = `tool_${crypto.randomUUID()}`;
    const report = (subtype: string, body: object) =>
      emit({
        type: "tool_call",
        subtype,
        call_id,
        tool_call: { [`${name}ToolCall`]: body, toolCallId: call_id },
      });
    const toolInput = { ...hookInput, tool_name: name, tool_input: args };

    report("started", { args });
    const refused = refusal ?? (project.runHooks("preToolUse", toolInput) ? null : REJECTED);
    if (refused && !step.force) return report("completed", { result: refused });
    report("completed", { args, result: await run() });
    project.runHooks("postToolUse", toolInput);
  }
}
