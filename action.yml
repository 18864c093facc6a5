name: clonegate
description: Flags the duplicated Java and C that a pull request introduces.
inputs:
  fail-on:
    description: The lowest level that fails the step, one of error, warning and never.
    default: error
  token:
    description: A token that may write to pull requests.
    default: ${{ github.token }}
runs:
  using: docker
  image: Dockerfile
  args: [check, --fail-on, "${{ inputs.fail-on }}"]
  env:
    GITHUB_TOKEN: ${{ inputs.token }}
