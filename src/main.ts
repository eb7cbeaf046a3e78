// The bundler joins no chunks under a module that awaits at its top, so this one imports nothing itself.
await (await import("./start.ts")).start(process.argv.slice(2));

export {};
