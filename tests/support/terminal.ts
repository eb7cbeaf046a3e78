import type { Sandbox } from "./sandbox.ts";

/** Runs a program on an 80-column terminal, and gives what that is left showing. */
export async function onTerminal(repo: Sandbox, argv: string[], env = {}) {
  const chunks: Buffer[] = [];
  const closed = Promise.withResolvers();
  const child = Bun.spawn(argv, {
    cwd: repo.root,
    env: { ...repo.env, TERM: "xterm", PAGER: "cat", ...env },
    terminal: { cols: 80, data: (_, bytes) => chunks.push(Buffer.from(bytes)), exit: closed.resolve },
  });
  const [code] = await Promise.all([child.exited, closed.promise]);
  child.terminal.close();
  // A progress line is written over by what follows it.
  const lines = Buffer.concat(chunks).toString().split("\r\n");
  return { code, screen: lines.map((line) => line.split("\r\x1b[K").at(-1)).join("\n") };
}
