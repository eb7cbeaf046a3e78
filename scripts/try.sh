#!/bin/sh
# Builds claudor and, in a scratch repository, shows it hold back a bad change and apply a good one.
# Usage: scripts/try.sh [--live]
set -eu
cd "$(dirname "$0")/.."
. scripts/bootstrap.sh
bun run --silent compile >/dev/null
exec bun scripts/try.ts "$@"
