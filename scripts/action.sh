#!/bin/bash
# What action.yml runs, in the workflow's checkout, once claudor is built.
set -euo pipefail
# The runner keeps no order between two streams, and its commands need one.
exec 2>&1

# Only the commands that talk to GitHub are given the token.
token=$INPUT_TOKEN
unset INPUT_TOKEN GH_TOKEN GITHUB_TOKEN
export CLAUDOR_NOTIFY_DESKTOP=false GH_HOST=${GITHUB_SERVER_URL#*://} GH_REPO=$GITHUB_REPOSITORY
[ -z "$INPUT_SETUP" ] || export CLAUDOR_SETUP=$INPUT_SETUP
files=$(mktemp -d "$RUNNER_TEMP/claudor/run.XXXXXX")

refuse() {
  echo "::error title=claudor::$1"
  exit 2
}

with_token() {
  GH_TOKEN=$token GH_ENTERPRISE_TOKEN=$token "$@"
}

# The runner obeys commands in a step's output, where an agent's words and a proof's end up.
as_plain_text() {
  local resume code=0
  resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  echo "::stop-commands::$resume" >&2
  "$@" || code=$?
  printf '\n::%s::\n' "$resume" >&2
  return "$code"
}

flags=()
flag() {
  [ -z "$2" ] || flags+=("--$1=$2")
}

# Waits for job $id and publishes its result. Sets $code to its exit code.
report() {
  code=0
  as_plain_text claudor wait "$id" >"$files/result.txt" || code=$?
  claudor result "$id" --json >"$files/job.json" || true
  # Indented, it is a code block that no text can close.
  sed 's/^/    /' "$files/result.txt" >>"$GITHUB_STEP_SUMMARY"
  claudor result "$id" --format github || true
  echo "json=$files/job.json" >>"$GITHUB_OUTPUT"
  echo "verdict=$(jq -r '.review.verdict // ""' "$files/job.json")" >>"$GITHUB_OUTPUT"
}

inspect() {
  local pr=$INPUT_PR proof=$INPUT_PROOF
  [ -n "$pr$INPUT_RANGE" ] || pr=$(jq -r '.pull_request.number // ""' "$GITHUB_EVENT_PATH")
  [ -n "$pr$INPUT_RANGE" ] || refuse "This event has no pull request. Give the input pr or range."
  if [ -n "$proof" ] && ! is_own_code "$pr"; then
    echo "::warning title=claudor::The proof was not run, since this may be a fork's code and the job has secrets."
    proof=
  fi
  flag pr "$pr"
  flag range "$INPUT_RANGE"
  flag proof "$proof"
  flag with "$INPUT_REVIEWER"
  flag timeout "$INPUT_TIMEOUT"
  id=$(as_plain_text with_token claudor inspect --background "${flags[@]}" -- ${INPUT_FOCUS:+"$INPUT_FOCUS"})
  report
  claudor result "$id" --format sarif >"$files/claudor.sarif" || true
  echo "sarif=$files/claudor.sarif" >>"$GITHUB_OUTPUT"
  return "$code"
}

# Of a pull request GitHub can tell. Otherwise only an event that no outsider can bring about vouches for the code.
is_own_code() {
  if [ -n "$1" ]; then
    [ "$(with_token gh pr view --json isCrossRepository --jq .isCrossRepository -- "$1" 2>/dev/null)" = false ]
  else
    [[ $GITHUB_EVENT_NAME =~ ^(push|workflow_dispatch|repository_dispatch|schedule)$ ]]
  fi
}

delegate() {
  is_own_code "" ||
    refuse "delegate runs the checkout's code with secrets, so it takes only push, workflow_dispatch, repository_dispatch and schedule."
  [ -n "$INPUT_PROOF" ] || refuse "delegate needs the input proof."
  flag proof "$INPUT_PROOF"
  flag agent "$INPUT_AGENT"
  flag reviewer "$INPUT_REVIEWER"
  flag timeout "$INPUT_TIMEOUT"
  id=$(printf %s "$INPUT_TASK" | as_plain_text claudor delegate "${flags[@]}" -)
  report
  [ "$code" = 0 ] || return "$code"
  # Exit code 0 leaves changed tests to a reader, and here that can only be the reviewer.
  if ! jq -e '.proof.evidence != "altered" or .review.verdict == "APPROVED"' "$files/job.json" >/dev/null; then
    echo "::error title=claudor::The proof passes only with changed tests, so no pull request was opened. Give the input reviewer."
    return 3
  fi

  if ! git config user.email >/dev/null; then
    export GIT_{AUTHOR,COMMITTER}_NAME="github-actions[bot]"
    export GIT_{AUTHOR,COMMITTER}_EMAIL="41898282+github-actions[bot]@users.noreply.github.com"
  fi
  GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=credential.helper GIT_CONFIG_VALUE_0='!gh auth git-credential' \
    as_plain_text with_token claudor apply "$id" --pr >"$files/applied.txt"
  sed 's/^/    /' "$files/applied.txt" >>"$GITHUB_STEP_SUMMARY"
}

case $INPUT_COMMAND in
  inspect) inspect ;;
  delegate) delegate ;;
  *) refuse "The input command must be inspect or delegate." ;;
esac
