name: claudor
description: Have an agent review a pull request, or turn a task into a proved pull request

inputs:
  command:
    description: inspect or delegate
    default: inspect
  pr:
    description: For inspect, the pull request's number. By default that of the event
  range:
    description: For inspect, commits as A..B, in place of a pull request
  focus:
    description: For inspect, what to pay special attention to
  task:
    description: For delegate, what to do
  agent:
    description: For delegate, who does it
  reviewer:
    description: Who inspects, as agent or agent:model
  proof:
    description: The command that proves the change. delegate needs one. It is never run on a fork's pull request
  setup:
    description: The command that prepares a copy for the agent and the proof
  timeout:
    description: The deadline, such as 20m
  github-token:
    description: For reading the pull request, or pushing and opening one
    default: ${{ github.token }}

outputs:
  verdict:
    description: APPROVED, REVISE or BLOCKED; empty if there is none
    value: ${{ steps.run.outputs.verdict }}
  json:
    description: The path of the job as JSON
    value: ${{ steps.run.outputs.json }}
  sarif:
    description: For inspect, the path of the findings as SARIF
    value: ${{ steps.run.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Build claudor
      shell: bash
      run: |
        if [ ! -x "$RUNNER_TEMP/claudor/bin/claudor" ]; then
          sh "$GITHUB_ACTION_PATH/scripts/build.sh" "$RUNNER_TEMP/claudor/bin/claudor"
          echo "$RUNNER_TEMP/claudor/bin" >>"$GITHUB_PATH"
        fi
    - name: Run claudor
      id: run
      shell: bash
      # Inputs reach the script as variables only, so none of their text is ever run.
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PR: ${{ inputs.pr }}
        INPUT_RANGE: ${{ inputs.range }}
        INPUT_FOCUS: ${{ inputs.focus }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_REVIEWER: ${{ inputs.reviewer }}
        INPUT_PROOF: ${{ inputs.proof }}
        INPUT_SETUP: ${{ inputs.setup }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_TOKEN: ${{ inputs.github-token }}
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action.sh"
