# The Action on the example suite, whose local model needs no key.
name: noworse

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: noworse-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        with:
          suite: src/noworse/templates/triage
          arguments: --allow-thin
