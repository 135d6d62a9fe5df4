name: noworse
description: Checks that a prompt, tool or model change is no worse for any group of users.

inputs:
  suite:
    description: The suite's file or folder.
    default: noworse.yaml
  base:
    description: The branch to compare with. By default the pull request's base, or else the default branch.
    default: ""
  arguments:
    description: More flags for `noworse check`, such as `--allow-thin --max-cost 2`.
    default: ""
  extras:
    description: What else to install, with commas between. `mcp`, `ray`, `providers`, or a vendor's extra of any-llm, such as `bedrock` or `vertexai`.
    default: ""
  comment:
    description: Set it to false to leave no comment on the pull request.
    default: "true"

outputs:
  verdict:
    description: ship, block, inconclusive or incomplete. It is empty after an error.
    value: ${{ steps.check.outputs.verdict }}
  folder:
    description: The run folder, with result.json and junit.xml.
    value: ${{ steps.places.outputs.folder }}

runs:
  using: composite
  steps:
    - name: Refuse pull_request_target
      if: github.event_name == 'pull_request_target'
      shell: bash
      run: |
        echo "::error::A suite runs code, and pull_request_target gives it your secrets. Use pull_request."
        exit 2

    - name: Get a Python, apart from the job's own
      id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false

    - name: Name the folders
      id: places
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SUITE: ${{ inputs.suite }}
      run: exec bash "$GITHUB_ACTION_PATH/action/python.sh" places.py

    - name: Install noworse
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        UV_TOOL_DIR: ${{ runner.temp }}/noworse/tools
        UV_TOOL_BIN_DIR: ${{ runner.temp }}/noworse/bin
        EXTRAS: ${{ inputs.extras }}
        FOLDER: ${{ steps.places.outputs.folder }}
      run: exec bash "$GITHUB_ACTION_PATH/action/python.sh" install.py

    - name: Fetch the base
      id: base
      shell: bash
      env:
        BASE: ${{ inputs.base || github.base_ref || github.event.merge_group.base_ref || github.event.repository.default_branch }}
        TOKEN: ${{ github.token }}
      run: bash "$GITHUB_ACTION_PATH/action/fetch_base.sh"

    - name: Restore the answers
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.places.outputs.state }}
        key: ${{ steps.places.outputs.cache-key }}
        restore-keys: ${{ steps.places.outputs.cache-prefix }}

    # This runs the pull request's code, so it gets no token.
    - name: Check
      id: check
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        NOWORSE_DIR: ${{ steps.places.outputs.state }}
        NOWORSE_ACTION_SUITE: ${{ inputs.suite }}
        NOWORSE_ACTION_ARGUMENTS: ${{ inputs.arguments }}
        NOWORSE_ACTION_BASE: ${{ steps.base.outputs.ref }}
        NOWORSE_ACTION_FOLDER: ${{ steps.places.outputs.folder }}
      run: exec bash "$GITHUB_ACTION_PATH/action/python.sh" check.py

    - name: Keep the answers
      if: always() && steps.check.outcome != 'skipped'
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.places.outputs.state }}
        key: ${{ steps.places.outputs.cache-key }}

    - name: Upload the run folder
      id: upload
      if: ${{ !cancelled() && steps.check.outputs.verdict }}
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.places.outputs.artifact }}
        path: ${{ steps.places.outputs.folder }}

    # A cancelled run says nothing, since a newer one may have spoken.
    - name: Write the summary and the comment
      if: ${{ !cancelled() && steps.places.outcome == 'success' }}
      continue-on-error: true
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        TOKEN: ${{ github.token }}
        PULL_REQUEST: ${{ inputs.comment != 'false' && github.event.pull_request.number || '' }}
        COMMIT: ${{ github.event.pull_request.head.sha || github.sha }}
        SUITE: ${{ inputs.suite }}
        SUITE_ID: ${{ steps.places.outputs.suite-id }}
        FOLDER: ${{ steps.places.outputs.folder }}
        VERDICT: ${{ steps.check.outputs.verdict }}
        ARTIFACT_URL: ${{ steps.upload.outputs.artifact-url }}
      run: exec bash "$GITHUB_ACTION_PATH/action/python.sh" report.py
