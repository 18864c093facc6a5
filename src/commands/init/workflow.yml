name: clonegate
on:
  pull_request:
    # A run sees the labels of the event that started it, so the waiver label needs the last two.
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
  # This fills the cache that pull requests start from.
  push:
    branches: [BRANCH]
permissions:
  contents: read
  pull-requests: write
jobs:
  clonegate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ACTION
