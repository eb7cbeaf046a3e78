#!/bin/sh
# Tries the ways of installing that need the npm registry, on the last commit. The others are in scripts/test.sh.
set -eu
cd "$(dirname "$0")/.."
. scripts/bootstrap.sh
exec bun test --timeout 600000 ./tests/install/with-registry.ts "$@"
