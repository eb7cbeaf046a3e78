// What this imports is loaded by every process, so the bundler joins it into a few chunks. Each chunk costs a hook
// about as much as a query does.
import { runHook } from "./hooks/run-hook.ts";
import { runStatusline } from "./hooks/statusline.ts";
import { loadKindsWith } from "./jobs/stored/kind-table.ts";

// Records are read synchronously, so this cannot be an `import()`. What always reads one imports it, which is quicker.
loadKindsWith(() => require("./features/kinds.ts"));

export async function start(argv: string[]): Promise<void> {
  const [name, flag, value] = argv;
  if (!Bun.isMainThread) {
    Bun.unsafe.setJITPolicy(1);
    await (await import("./workspace/environment/thread.ts")).answer({
      walk: async () => (await import("./workspace/environment/stock.ts")).walkAlone,
      copy: async () => (await import("./workspace/environment/moving/copy-plain.ts")).copyPlain,
    });
  } else if (name === "hook" && flag !== "--help" && flag !== "-h") {
    // Hosts run this and the statusline on every turn, so they skip the parser, whose exit code 2 would also block the
    // host. Setting the code, instead of exiting, lets large output drain into a pipe.
    process.exitCode = await runHook({ wait: argv.includes("--wait") });
  } else if (name === "statusline" && (argv.length === 1 || (argv.length === 3 && flag === "--after"))) {
    await runStatusline({ after: value });
  } else {
    if (name === "supervise") Bun.unsafe.setJITPolicy(1);
    else setTimeout(() => Bun.unsafe.setJITPolicy(1), 30).unref();
    process.exitCode = await (await import("./cli/run-cli.ts")).runCli(argv);
  }
}
