name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: All suites
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install actionlint
        run: CGO_ENABLED=0 GOBIN="$PWD/target/actionlint/bin" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
      # The image suite needs root, and a binary that Debian 12 can run.
      - name: Run every suite
        run: >-
          docker run --privileged --network host --volume "$PWD:/src" --workdir /src rust:1-bookworm
          sh -c 'apt-get update && apt-get install --yes npm python3-venv shellcheck && bash .ci/run'
