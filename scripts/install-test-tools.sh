#!/bin/sh
# Installs what the tests drive: the pinned agent CLIs and, given root and apt-get, the system tools.
set -eu
cd "$(dirname "$0")/../tests/real-agents"

bun install --frozen-lockfile --ignore-scripts --silent

# Grok ships compressed, and its own install script would unpack it into the user's home.
for packed in node_modules/@xai-official/grok-*/bin/grok.br; do
  binary=${packed%.br}
  if [ -f "$packed" ] && [ ! -x "$binary" ]; then
    PACKED=$packed bun -e 'await Bun.stdout.write(zlib.brotliDecompressSync(fs.readFileSync(process.env.PACKED)))' >"$binary.$$"
    chmod +x "$binary.$$"
    mv "$binary.$$" "$binary"
  fi
done

if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
  missing=
  for tool in tmux:tmux bwrap:bubblewrap socat:socat ip:iproute2 git-lfs:git-lfs ps:procps; do
    command -v "${tool%:*}" >/dev/null || missing="$missing ${tool#*:}"
  done
  if [ -n "$missing" ]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >&2
  fi
fi
