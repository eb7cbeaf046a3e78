# shellcheck shell=sh
# Sourced by the other scripts, from the project's root: puts the pinned Bun on PATH and installs dependencies.
bun_version=$(sed -n 's/.*"packageManager": "bun@\([^"]*\)".*/\1/p' package.json)
PATH="$PWD/.tools/bin:$PATH"

if [ "$(bun --version 2>/dev/null)" != "$bun_version" ]; then
  if ! command -v npm >/dev/null; then
    echo "Building claudor needs Bun $bun_version, or npm to get it with. Install either one." >&2
    exit 1
  fi
  echo "Getting Bun $bun_version from npm" >&2
  # The platform package holds the binary, so no install script has to run.
  npm install --prefix .tools --no-save --ignore-scripts --no-update-notifier --loglevel=error "bun@$bun_version" >&2
  mkdir -p .tools/bin
  for candidate in "$PWD"/.tools/node_modules/@oven/bun-*/bin/bun; do
    if "$candidate" --version >/dev/null 2>&1; then
      ln -sf "$candidate" .tools/bin/bun
      break
    fi
  done
  hash -r
fi

bun install --frozen-lockfile --silent >&2
