name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python scripts/tasks.py demo --minutes 0.1
      # The whole suite also forks, sends signals and sets limits as Linux does.
      - run: python scripts/tasks.py test && python scripts/tasks.py test-slow && python scripts/tasks.py reference
        if: runner.os == 'Linux'
      - run: python scripts/tasks.py bounds
      - run: python scripts/tasks.py soak --decisions 2e7
      - run: python scripts/tasks.py check-install

  pins:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      - run: python scripts/tasks.py check-pins
