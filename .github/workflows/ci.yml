name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  checks:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup component add clippy llvm-tools rust-src rustfmt
      - run: echo "$HOME/micromamba-bin" >> "$GITHUB_PATH"
      - run: sudo sysctl kernel.perf_event_paranoid=1
      # The other stage needs reference programs and traces that are not ours to publish.
      - run: .ci/run own

  fuzz:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: fuzz/target/corpus
          key: fuzz-corpus-${{ github.run_id }}
          restore-keys: fuzz-corpus-
      - run: scripts/fuzz 300
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: fuzz/target/corpus
          key: fuzz-corpus-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings
          path: fuzz/artifacts
