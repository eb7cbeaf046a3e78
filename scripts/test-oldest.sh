#!/bin/sh
# Runs the tests of kept settings and stopped commands against the oldest Claude Code and Codex that claudor accepts.
# Run scripts/test.sh first, whose Grok is the oldest already. To try an old git, put it first on PATH.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/.tools/bin:$PATH
oldest=$PWD/.tools/oldest-agents

mkdir -p "$oldest"
bun -e 'import { AGENTS } from "./src/agents/registry.ts";
  const [claude, codex] = [AGENTS.claude, AGENTS.codex].map(({ program }) => program.oldest.version);
  console.log(JSON.stringify({ dependencies: { "@anthropic-ai/claude-code": claude, "@openai/codex": codex } }))' >"$oldest/package.json"
bun install --cwd "$oldest" --ignore-scripts --silent

set -- bun test tests/agents/restrictions.test.ts tests/agents/switched-off.test.ts tests/agents/denied-files.test.ts tests/agents/left-running.test.ts "$@"
# The namespace makes everyone root, for whom the oldest Claude Code's sandbox runs no command.
[ "$(uname)" != Linux ] || set -- unshare --map-user=1000 --map-group=1000 "$@"
CLAUDOR_TEST_AGENTS=$oldest/node_modules exec sh scripts/offline.sh "$@"
