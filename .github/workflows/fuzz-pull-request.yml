name: Fuzz a pull request

on:
  pull_request:
    paths: ["src/**", "crates/**", "fuzz/**", ".clusterfuzzlite/**", "Cargo.*"]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: rust
          sanitizer: address
          github-token: ${{ secrets.GITHUB_TOKEN }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          language: rust
          sanitizer: address
          mode: code-change
          fuzz-seconds: 600
          github-token: ${{ secrets.GITHUB_TOKEN }}
