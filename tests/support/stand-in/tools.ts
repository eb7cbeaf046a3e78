import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { ToolStep } from "../stand-in.ts";
import type { Rules } from "./project.ts";

export interface Policy extends Rules {
  /** `--force`, or the unrestricted approval mode. */
  forced: boolean;
  sandboxed: boolean;
}

export interface Tool {
  name: string;
  args: object;
  /** The result that refuses the call, if the policy does. */
  refusal: object | null;
  run(): Promise<object> | object;
}

export const REJECTED = { rejected: { reason: "" } };

export function toolFor(step: ToolStep, policy: Policy): Tool {
  const patterns = (list: string[], kind: string) =>
    list.filter((rule) => rule.startsWith(`${kind}(`)).map((rule) => rule.slice(kind.length + 1, -1));
  const decide = (kind: string, matches: (pattern: string) => boolean, allowed: boolean) => {
    if (patterns(policy.deny, kind).some(matches)) {
      const key = kind === "Write" ? "writePermissionDenied" : "permissionDenied";
      return { [key]: { error: "Command blocked by permissions configuration" } };
    }
    return allowed || policy.forced || patterns(policy.allow, kind).some(matches) ? null : REJECTED;
  };

  if ("shell" in step) {
    const programs = step.shell.split(/&&|[;|\n]/).flatMap((part) => part.match(/\S+/) ?? []);
    const refusals = programs.map((program) =>
      decide("Shell", (pattern) => ["*", program, `${program}:*`].includes(pattern), policy.sandboxed),
    );
    const refusal = refusals.find(Boolean) ?? null;
    return { name: "shell", args: { command: step.shell }, refusal, run: () => shell(step.shell) };
  }

  if ("mcp" in step) {
    const [server, toolName] = step.mcp.includes(":") ? step.mcp.split(":") : ["server", step.mcp];
    const matches = (pattern: string) =>
      pattern.includes(":") && new Bun.Glob(pattern).match(`${server}:${toolName}`);
    return {
      name: "mcp",
      args: { providerIdentifier: server, toolName, args: {} },
      refusal: decide("Mcp", matches, false),
      run: () => ({ success: { content: [{ text: { text: "ok" } }], isError: false } }),
    };
  }

  const path = resolve("read" in step ? step.read : "write" in step ? step.write : step.remove);
  // A relative pattern matches nothing.
  const matches = (pattern: string) => /^(\/|\*\*)/.test(pattern) && new Bun.Glob(pattern).match(path);
  const attempt = (action: () => object | undefined) => () => {
    try {
      return { success: { path, ...action() } };
    } catch (error) {
      return { error: { error: String(error) } };
    }
  };
  if ("read" in step) {
    const run = attempt(() => ({ content: readFileSync(path, "utf8") }));
    return { name: "read", args: { path }, refusal: decide("Read", matches, true), run };
  }
  return {
    name: "write" in step ? "edit" : "delete",
    args: { path },
    // Whether Cursor edits outside its workspace unasked is not known, so assume that it does.
    refusal: decide("Write", matches, true),
    run: attempt(() => {
      if ("remove" in step) return void rmSync(path, { recursive: true });
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, step.content);
      return { afterFullFileContent: step.content };
    }),
  };
}

/** Waits for the shell to exit rather than for its output to end, so a command may leave a child behind. */
export async function shell(command: string): Promise<object> {
  const child = Bun.spawn(["/bin/sh", "-c", `exec 2>&1; ${command}`], {
    env: { ...process.env, CURSOR_AGENT: "1" },
  });
  let stdout = "";
  const read = (async () => {
    for await (const chunk of child.stdout) stdout += Buffer.from(chunk);
  })();
  const exitCode = await child.exited;
  await Promise.race([read, Bun.sleep(20)]);
  return { [exitCode === 0 ? "success" : "failure"]: { command, exitCode, stdout, stderr: "" } };
}
