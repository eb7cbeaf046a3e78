#!/bin/sh
# Sets up what is missing, then lints, type-checks and runs the tests. Arguments go to `bun test`.
set -eu
cd "$(dirname "$0")/.."
. scripts/bootstrap.sh
sh scripts/install-test-tools.sh

bun run --silent lint
bun run --silent typecheck
exec sh scripts/offline.sh bun test --timeout 90000 "$@"
