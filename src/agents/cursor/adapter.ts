import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { writePrivate } from "../../store/files.ts";
import {
  type Adapter,
  type Emit,
  everythingUnder,
  flag,
  protectedFolder,
  type SessionPlace,
} from "../adapter.ts";
import { waitSeconds } from "../background/watch.ts";
import { lostSession } from "../failures.ts";
import { borrowedReads, deniedReads, nameReadable } from "../restrictions/denied-reads.ts";
import type { Turn } from "../types.ts";
import { cursorConfigDir } from "./definition.ts";
import { serversOff, switchOffInCopy } from "./mcp-servers.ts";
import { cursorReader } from "./reader.ts";
import { denyRules, readCursorConfig } from "./restrictions.ts";

const BACKGROUND_FLAG = "--background-shell-timeout";

export const adapter: Adapter = {
  launch(turn, { sandbox, interactive, emit }) {
    // Cursor saves --model as its default, so each conversation gets its own copy of the user's settings.
    const configDir = join(turn.stateDir, "cursor");
    // Asked to resume a chat that it lacks, Cursor starts an empty one under the same id and reports success.
    if (turn.session && !existsSync(chatFile({ ...turn, session: turn.session }))) throw lostSession(turn);
    const off = serversOff(turn);
    writePrivate(join(configDir, "cli-config.json"), JSON.stringify(config(turn, off, emit)));
    return {
      args: [
        ...(interactive ? [] : ["-p", "--output-format", "stream-json", "--trust"]),
        // A project's lists would replace ours, with every deny rule in them.
        "--disable-project-configs",
        ...accessFlags(turn, sandbox),
        ...flag(BACKGROUND_FLAG, interactive ? null : waitSeconds(turn)),
        ...flag("--model", turn.model),
        ...flag("--resume", turn.session),
      ],
      stdin: turn.prompt,
      env: { CURSOR_CONFIG_DIR: configDir },
      cleanUp: switchOffInCopy(turn, off),
    };
  },
  reader: cursorReader,
  commandMark: "CURSOR_AGENT",
  sessionFiles: (where) => [chatFile(where), `${chatFile(where)}-wal`].filter(existsSync),
  checkSettings: deniedReads,
  optionalFlags: [BACKGROUND_FLAG],
  sandboxMissing: /Sandbox mode is enabled but not available/,
  requiresSandbox() {
    const path = join(cursorConfigDir(), "cli-config.json");
    return Object(readCursorConfig(path).sandbox).mode === "enabled" ? `sandbox.mode in ${path}` : undefined;
  },
  needsVersionCheck: true,
};

function accessFlags({ access }: Turn, sandbox: boolean): string[] {
  if (access.level === "all") return ["--force", "--sandbox", "disabled"];
  // A reviewer is denied every command, which leaves a sandbox nothing to confine.
  if (access.level === "read-only") return ["--mode", "ask", "--sandbox", "disabled"];
  return ["--sandbox", sandbox ? "enabled" : "disabled"];
}

function config(turn: Turn, serversOff: string[], emit: Emit): object {
  const user = readCursorConfig(join(cursorConfigDir(), "cli-config.json"));
  let allow = user.permissions?.allow ?? [];
  const borrowed = borrowedReads(turn);
  if (turn.access.level !== "read-only") nameReadable(turn, emit);
  let deny = [...new Set([...denyRules(turn, emit), ...borrowed.map((pattern) => `Read(${pattern})`)])];
  deny.push(...serversOff.map((name) => `Mcp(${name}:*)`));

  const { access } = turn;
  if (access.level === "read-only") {
    allow = access.mcp ? ["Mcp(*:*)"] : [];
    deny = [...deny, "Shell(*)", "Write(**)", "WebFetch(*)", ...(access.mcp ? [] : ["Mcp(*:*)"])];
  }
  if (access.level === "default") {
    const checkout = protectedFolder(turn);
    allow = [...allow, ...access.run.map((program) => `Shell(${program})`)];
    if (checkout) deny = [...deny, `Write(${everythingUnder(checkout)})`];
  }
  return {
    editor: { vimMode: false },
    ...user,
    version: 1,
    approvalMode: "allowlist",
    permissions: { allow, deny },
  };
}

function chatFile({ stateDir, cwd, session }: SessionPlace): string {
  return join(stateDir, "cursor/chats", Bun.MD5.hash(realpathSync(cwd), "hex"), session, "store.db");
}
