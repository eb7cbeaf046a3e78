#!/bin/sh
# Runs the real agents' tests against the oldest Claude Code and Codex that claudor accepts. Run scripts/test.sh first.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/.tools/bin:$PATH
oldest=$PWD/.tools/oldest-agents

mkdir -p "$oldest"
bun -e 'import { AGENTS } from "./src/agents/registry.ts";
  const [claude, codex] = [AGENTS.claude, AGENTS.codex].map(({ program }) => program.oldest.version);
  console.log(JSON.stringify({ dependencies: { "@anthropic-ai/claude-code": claude, "@openai/codex": codex } }))' >"$oldest/package.json"
bun install --cwd "$oldest" --ignore-scripts --silent
CLAUDOR_TEST_AGENTS=$oldest/node_modules exec sh scripts/offline.sh bun test tests/agents/restrictions.test.ts "$@"
