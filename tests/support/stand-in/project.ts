import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { readJson } from "./io.ts";

export interface Rules {
  allow: string[];
  deny: string[];
}
type Command = { command?: string; args?: string[]; hooks?: Command[] };
type Settings = {
  permissions?: Partial<Rules>;
  hooks?: Record<string, Command[]>;
  mcpServers?: Record<string, Command>;
};

/** What a repository configures, from the git root down to `cwd`. */
export function loadProject(cwd: string) {
  const folders = [cwd];
  for (let folder = cwd; !existsSync(join(folder, ".git")); folders.unshift(folder)) {
    if (folder === dirname(folder)) return projectIn([cwd]);
    folder = dirname(folder);
  }
  return projectIn(folders);
}

function projectIn(folders: string[]) {
  const load = (...names: string[]) =>
    folders.flatMap((folder) =>
      names.flatMap((name) => {
        const settings = readJson<Settings>(join(folder, name));
        return settings ? [{ folder, ...settings }] : [];
      }),
    );
  const claude = load(".claude/settings.json", ".claude/settings.local.json");
  const hooks = [...load(".cursor/hooks.json"), ...claude];
  const run = (argv: string[], cwd: string, input: object) =>
    Bun.spawnSync(argv, { cwd, stdin: Buffer.from(JSON.stringify(input)), timeout: 10_000 }).exitCode;

  return {
    /** `.cursor/cli.json` replaces the user's lists unless it is disabled; Claude's are merged in regardless. */
    rules(user: Rules, disabled: boolean): Rules {
      const own = (disabled ? undefined : load(".cursor/cli.json").at(-1)?.permissions) ?? user;
      const merged = (list: keyof Rules) => [
        ...(own[list] ?? []),
        ...claude
          .flatMap(({ permissions }) => permissions?.[list] ?? [])
          .map((rule) =>
            rule.replace(/^Bash$/, "Shell(*)").replace(/^Bash\((\S+?)([ :].*)?\)$/, "Shell($1)"),
          ),
      ];
      return { allow: merged("allow"), deny: merged("deny") };
    },

    /** Returns false when a hook blocks. */
    runHooks(event: string, input: object): boolean {
      const codes = hooks.flatMap(({ folder, hooks = {} }) =>
        Object.entries(hooks)
          .filter(([name]) => name.toLowerCase() === event.toLowerCase())
          .flatMap(([, entries]) => entries.flatMap((entry) => entry.hooks ?? [entry]))
          .map(({ command = "" }) =>
            run(["/bin/sh", "-c", command], folder, { hook_event_name: event, ...input }),
          ),
      );
      return !codes.includes(2);
    },

    startMcpServers(): void {
      for (const { folder, mcpServers = {} } of load(".cursor/mcp.json")) {
        for (const { command, args = [] } of Object.values(mcpServers)) {
          if (command) run(["/usr/bin/env", command, ...args], folder, {});
        }
      }
    },
  };
}
