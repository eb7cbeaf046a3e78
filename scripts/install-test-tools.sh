#!/bin/sh
# Installs what the tests drive: the pinned agent CLIs, pnpm and Node and, as root or on GitHub's runners, the system tools.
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

# pnpm 11 needs a newer Node than many machines have. The platform package holds the binary.
pnpm=11.29.2 node=22.23.3
# `tsc -b` keeps another kind of record from 5.6 on.
tsc54=5.4.5 tsc58=5.8.3
toolchains=../../.tools/toolchains
if [ "$(cat "$toolchains/versions" 2>/dev/null)" != "$pnpm $node $tsc54 $tsc58" ]; then
  platform=$(bun -p '`${process.platform}-${process.arch}`.replace("darwin-arm64", "bin-darwin-arm64")')
  mkdir -p "$toolchains/bin"
  printf '{"dependencies": {"pnpm": "%s", "node": "npm:node-%s@%s", "tsc54": "npm:typescript@%s", "tsc58": "npm:typescript@%s"}}\n' \
    "$pnpm" "$platform" "$node" "$tsc54" "$tsc58" >"$toolchains/package.json"
  bun install --cwd "$toolchains" --ignore-scripts --silent
  ln -sf ../node_modules/node/bin/node ../node_modules/.bin/pnpm "$toolchains/bin/"
  for name in tsc54 tsc58; do ln -sf "../node_modules/$name/bin/tsc" "$toolchains/bin/$name"; done
  echo "$pnpm $node $tsc54 $tsc58" >"$toolchains/versions"
fi

# The workflows' linter is in neither Debian nor npm, so it comes from conda-forge, or from Homebrew below.
if [ ! -x ../../.tools/linters/bin/actionlint ] && ! command -v actionlint >/dev/null && command -v micromamba >/dev/null; then
  micromamba create -q -y -p "$PWD/../../.tools/linters" --override-channels -c conda-forge actionlint shellcheck >&2 ||
    echo "actionlint could not be installed." >&2
fi

# Prints the packages whose program is missing. Each argument is PROGRAM:PACKAGE.
missing() {
  for tool; do command -v "${tool%:*}" >/dev/null || echo "${tool#*:}"; done
}

# The same for toolchains. Tests get a throwaway HOME, where the shims of pyenv and rustup do not work.
missing_from_system() (
  PATH=/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin
  missing "$@"
)

[ "$(id -u)" = 0 ] || [ -n "${GITHUB_ACTIONS-}" ] || exit 0
set -- tmux:tmux git-lfs:git-lfs git-crypt:git-crypt zsh:zsh fish:fish gh:gh jq:jq
if command -v apt-get >/dev/null; then
  packages=$(
    missing "$@" bwrap:bubblewrap socat:socat ip:iproute2 ps:procps strace:strace mkfs.xfs:xfsprogs
    missing_from_system go:golang-go cargo:cargo cmake:cmake ninja:ninja-build make:make cc:gcc npm:npm rake:rake
    for package in libc6-dev python3-venv python3-pip python3-pytest python3-setuptools python3-wheel; do
      dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || echo "$package"
    done
  )
  # shellcheck disable=SC2016
  [ -z "$packages" ] || ${GITHUB_ACTIONS:+sudo} sh -ec 'apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1' sh "$packages" >&2
elif command -v brew >/dev/null; then
  for package in $(missing "$@" actionlint:actionlint; missing_from_system go:go cargo:rust cmake:cmake); do brew install --quiet "$package" >&2; done
fi
