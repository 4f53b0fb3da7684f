name: decodebench gate
description: Fail a job if decoding got slower, accepts fewer drafts or takes more memory.

inputs:
  base:
    description: A revision, an engine or a result file. The default is a pull request's merge base. Empty checks budgets alone.
    default: ${{ github.event.pull_request.base.sha && format('{0}...HEAD', github.event.pull_request.base.sha) || 'HEAD~1' }}
  head:
    description: The side that is judged.
    default: HEAD
  config:
    description: A YAML file or a preset.
    default: ci-cpu
  args:
    description: More flags, one on each line, such as --budget=5m.
    default: ""
  artifact:
    description: The name under which the samples and reports are uploaded. Empty uploads nothing.
    default: decodebench

outputs:
  verdict:
    description: pass, regression or inconclusive.
    value: ${{ steps.gate.outputs.verdict }}
  folder:
    description: The folder that has result.jsonl, gate.md, gate.xml and gate.json.
    value: ${{ steps.gate.outputs.folder }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false

    - name: Build decodebench
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/decodebench-bin/" .

    - name: Gate
      id: gate
      shell: bash
      env: # so that no input is ever read as shell code
        GATE_BASE: ${{ inputs.base }}
        GATE_HEAD: ${{ inputs.head }}
        GATE_CONFIG: ${{ inputs.config }}
        GATE_ARGS: ${{ inputs.args }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/decodebench.XXXXXX")
        echo "folder=$folder" >>"$GITHUB_OUTPUT"
        flags=(--config "$GATE_CONFIG" --out "$folder/result.jsonl")
        for ending in md xml json; do flags+=(--report "$folder/gate.$ending"); done
        while read -r flag; do
          if [[ -n $flag ]]; then flags+=("$flag"); fi
        done <<<"$GATE_ARGS"
        status=0
        "$RUNNER_TEMP/decodebench-bin/decodebench" gate "${flags[@]}" -- ${GATE_BASE:+"$GATE_BASE"} "$GATE_HEAD" || status=$?
        if [[ -f $folder/gate.json ]]; then
          sed -n 's/^  "verdict": "\(.*\)",$/verdict=\1/p' "$folder/gate.json" >>"$GITHUB_OUTPUT"
        fi
        exit "$status"

    - if: ${{ always() && inputs.artifact != '' && steps.gate.outputs.folder != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.gate.outputs.folder }}
