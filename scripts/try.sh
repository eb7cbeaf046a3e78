#!/bin/sh
# Builds claudor and takes one job from delegate to apply in a scratch repository.
# Usage: scripts/try.sh [--live]
set -eu
cd "$(dirname "$0")/.."
. scripts/bootstrap.sh
bun run --silent compile >/dev/null
exec bun scripts/try.ts "$@"
