#!/bin/sh
# Installs what the tests drive: the pinned agent CLIs and, as root or on GitHub's runners, the system tools.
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

# Prints the packages whose program is missing. Each argument is PROGRAM:PACKAGE.
missing() {
  for tool; do command -v "${tool%:*}" >/dev/null || echo "${tool#*:}"; done
}

[ "$(id -u)" = 0 ] || [ -n "${GITHUB_ACTIONS-}" ] || exit 0
set -- tmux:tmux git-lfs:git-lfs git-crypt:git-crypt zsh:zsh fish:fish
if command -v apt-get >/dev/null; then
  packages=$(missing "$@" bwrap:bubblewrap socat:socat ip:iproute2 ps:procps)
  # shellcheck disable=SC2016
  [ -z "$packages" ] || ${GITHUB_ACTIONS:+sudo} sh -ec 'apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1' sh "$packages" >&2
elif command -v brew >/dev/null; then
  for package in $(missing "$@"); do brew install --quiet "$package" >&2; done
fi
