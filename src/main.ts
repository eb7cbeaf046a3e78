import { runCli } from "./cli/run-cli.ts";

// Setting the code, instead of exiting, lets large output drain into a pipe.
process.exitCode = await runCli(process.argv.slice(2));
