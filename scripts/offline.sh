#!/bin/sh
# Runs a command with loopback as its only network, where Linux allows that, so that no real agent can call home.
if command -v ip >/dev/null; then
  for how in "-n" "-rn"; do
    if unshare "$how" true 2>/dev/null; then
      exec unshare "$how" sh -c 'ip link set lo up && exec "$@"' sh "$@"
    fi
  done
fi
exec "$@"
