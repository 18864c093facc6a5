name: clonegate
description: Flags the duplicated Java and C that a pull request adds, and the bugs that copies spread.
branding:
  icon: copy
  color: purple

inputs:
  fail-on:
    description: The lowest level that fails the step, one of error, warning and never.
    default: error
  token:
    description: A token to fetch and comment with. Without write access, findings become annotations.
    default: ${{ github.token }}
  comments:
    description: Whether to comment on the pull request, true or false.
    default: "true"
  comment-key:
    description: Runs with the same key share their comments. By default each job, and each leg of a matrix, has its own.
    default: ""
  path:
    description: The checkout's folder within the workspace.
    default: .
  image:
    description: Another address for the image, such as a mirror's. The CUDA image is this with -cuda appended.
    default: ""
  device:
    description: cpu, cuda, or auto for the CUDA image on a runner that has an NVIDIA GPU and its container toolkit.
    default: auto
  args:
    description: More arguments for clonegate check, separated by white space.
    default: ""

outputs:
  verdict:
    description: passed, failed, could-not-check, or indexed after a push to the default branch.
    value: ${{ steps.gate.outputs.verdict }}
  errors:
    description: The number of errors.
    value: ${{ steps.gate.outputs.errors }}
  warnings:
    description: The number of warnings.
    value: ${{ steps.gate.outputs.warnings }}
  json-file:
    description: The path of the JSON report, if there is one.
    value: ${{ steps.gate.outputs.json-file }}
  sarif-file:
    description: The path of the SARIF report, if there is one.
    value: ${{ steps.gate.outputs.sarif-file }}

runs:
  using: composite
  steps:
    # Any older index is a valid start.
    - id: restore
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/clonegate-index
        key: clonegate-index-${{ github.sha }}
        restore-keys: clonegate-index-

    - id: gate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action.sh"'
      env:
        CLONEGATE_COMMENT_KEY: ${{ inputs.comment-key || format('{0}/{1}/{2}', github.workflow, github.job, strategy.job-index) }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMENTS: ${{ inputs.comments }}
        INPUT_DEVICE: ${{ inputs.device }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_IMAGE: ${{ inputs.image }}
        INPUT_PATH: ${{ inputs.path }}

    # Under pull_request_target, the cache belongs to the default branch and is read-only.
    - if: >-
        !cancelled() && steps.gate.outputs.has-index == 'true' && steps.restore.outputs.cache-hit != 'true'
        && github.event_name != 'pull_request_target'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/clonegate-index
        key: ${{ steps.restore.outputs.cache-primary-key }}
