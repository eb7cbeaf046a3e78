#!/bin/sh
# Builds claudor from this source, getting Bun and the dependencies first. Usage: scripts/build.sh ABSOLUTE-PATH
set -eu
CDPATH='' cd -P "$(dirname "$0")/.."

# Installed from a git URL, the source may belong to root, and Bun runs no macro below node_modules.
case $PWD in
  */node_modules/*)
    copy=$(mktemp -d)
    trap 'rm -rf "$copy"' EXIT
    cp -R . "$copy"
    cd "$copy"
    ;;
esac

. scripts/bootstrap.sh
bun scripts/compile.ts --outfile "$1" >/dev/null
