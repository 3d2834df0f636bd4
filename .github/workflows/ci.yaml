name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"  # weekly, because a new release of a dependency can break a fresh install

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: backbones-${{ hashFiles('tests/accurate/*.py') }}
          restore-keys: backbones-
      - run: .ci/run
