name: test

on:
  push:
    branches: [main]
  pull_request:
  # These two run the long tests too.
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: mamba-org/setup-micromamba@v2
      # The agent CLIs run in a network namespace, which Ubuntu lets only root make by default.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run "$TARGET"
        env:
          TARGET: ${{ (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch') && 'test-all' || 'test' }}
