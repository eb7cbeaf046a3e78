name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # npm and Bun install from a clone of this checkout, and cannot clone a shallow one.
          # The upgrade tests build the last release from its history.
          fetch-depth: 0
      - name: Allow user namespaces, for the offline tests and the agents' sandboxes
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/test.sh
      - run: scripts/test-installs.sh
        if: ${{ !cancelled() }}
