name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:bookworm
    timeout-minutes: 120
    steps:
      - run: apt-get update && apt-get install --yes ca-certificates curl git procps
      - uses: actions/checkout@v5
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ksztau/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run
