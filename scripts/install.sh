#!/bin/sh
# Builds claudor into ~/.local/bin, and offers to set up the hosts. Run it again to upgrade.
# Usage: scripts/install.sh [FOLDER]
set -eu

case $#:${1-} in
  0: | 1:[!-]*) ;;
  *)
    echo "Usage: scripts/install.sh [FOLDER]   (default ~/.local/bin)" >&2
    exit 2
    ;;
esac
folder=${1:-$HOME/.local/bin}
mkdir -p "$folder"
folder=$(CDPATH='' cd "$folder" && pwd)
binary=$folder/claudor
if [ ! -w "$folder" ]; then
  echo "$folder is not writable. Name another folder: scripts/install.sh FOLDER" >&2
  exit 1
fi

sh "$(dirname "$0")/build.sh" "$binary"
version=$("$binary" --version)
echo "Installed claudor $version as $binary"

found=$(command -v claudor || true)
if [ -z "$found" ]; then
  echo "$folder is not on your PATH. Add this to your shell's profile:"
  echo "  export PATH=\"$folder:\$PATH\""
elif [ ! "$found" -ef "$binary" ]; then
  echo "Your PATH finds $found instead. Remove it, or put $folder first."
fi

if [ -t 0 ] && [ -t 1 ]; then
  printf 'Set up Claude Code and Cursor now? It shows its changes first. [y/N] '
  read -r answer || true
  case $answer in [yY]*) "$binary" setup && exit ;; esac
fi
echo "To add the skills, hooks and statusline to your hosts: claudor setup"
