#!/usr/bin/env bash
# Builds every fuzz target into $OUT, with its seeds and its dictionary, for ClusterFuzzLite and for
# OSS-Fuzz. Both run it in the checkout, with a nightly compiler and cargo-fuzz at hand.
set -euo pipefail

# A variable and not a flag, as the coverage build runs plain cargo and drops our flags.
export CARGO_TARGET_DIR=${WORK:?}/target
host=$(rustc --print host-tuple)
# Debug assertions turn a broken invariant into a finding.
cargo fuzz build --debug-assertions --codegen-units 8 --target "$host"

for source in fuzz/fuzz_targets/*.rs; do
  target=$(basename "$source" .rs)
  cp "$CARGO_TARGET_DIR/$host/release/$target" "${OUT:?}"
  rm -f "$OUT/${target}_seed_corpus.zip"
  zip --quiet --junk-paths "$OUT/${target}_seed_corpus.zip" "fuzz/corpus/$target"/*
  fuzz/dictionaries/print "$target" >"$OUT/$target.dict"
  printf '[libfuzzer]\nmax_len = 4096\n' >"$OUT/$target.options"
done
