# shellcheck shell=bash
# Sourced by the other scripts. It moves to the repository's root, and gives them ways to get a tool
# that is missing from PATH. It goes under $TOOLS. A system package is only named, unless TRACEWIRE_INSTALL=1.

cd -P "$(dirname "${BASH_SOURCE[0]}")/.." || exit
TOOLS=${TRACEWIRE_TOOLS:-$PWD/target/toolchain}
export PATH=$PATH:$TOOLS/bin
# The scripts run what they find under target/. If cargo built it elsewhere, that would be stale.
export CARGO_TARGET_DIR=$PWD/target
unset CARGO_BUILD_TARGET

have() { command -v "$1" >/dev/null; }

# alone COMMAND...: .ci/run has two lanes, and only one may install at a time.
alone() { mkdir -p "$TOOLS" && flock "$TOOLS/lock" "$@"; }

# need_apt COMMAND PACKAGE: for a library, the absolute path of one of its files stands for COMMAND.
need_apt() {
  if have "$1" || [[ $1 = /* && -e $1 ]]; then return; fi
  if [ "${TRACEWIRE_INSTALL:-}" != 1 ]; then
    echo "error: $1 is missing; install Debian's package $2, or set TRACEWIRE_INSTALL=1 to have apt-get do it" >&2
    exit 1
  fi
  local sudo=()
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  alone "${sudo[@]}" apt-get update -qq
  alone "${sudo[@]}" apt-get install -y -qq --no-install-recommends "$2"
}

# need_cargo CRATE
need_cargo() {
  have "$1" || cargo install --quiet --locked --debug --root "$TOOLS" "$1"
}

# conda_prefix NAME PACKAGE...: installs packages of conda-forge under $TOOLS/NAME.
conda_prefix() {
  local prefix=$TOOLS/$1
  shift
  alone test -d "$prefix/conda-meta" && return
  have micromamba || { echo "error: install $* or micromamba" >&2 && return 1; }
  # shellcheck disable=SC2016
  alone sh -c '[ -d "$0/conda-meta" ] || micromamba create -qy -p "$0" -c conda-forge "$@"' "$prefix" "$@"
}

# need_conda COMMAND NAME PACKAGE...
need_conda() {
  have "$1" && return
  conda_prefix "${@:2}"
  export PATH=$PATH:$TOOLS/$2/bin
}

# need_python PACKAGE...: puts a virtual environment that has them first on PATH. VENV names another
# than the usual one.
need_python() {
  local venv=$TOOLS/${VENV:-venv}
  [ -x "$venv/bin/pip" ] || alone python3 -m venv "$venv"
  alone "$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
  export PATH=$venv/bin:$PATH
}

# need_llvm: sets LLVM_BIN to a folder of LLVM's tools, in the version that rustc uses.
need_llvm() {
  LLVM_BIN=$(dirname "$(rustc --print target-libdir)")/bin
  [ -x "$LLVM_BIN/llvm-cov" ] && return
  conda_prefix llvm "llvm-tools=$(rustc -vV | sed -n 's/^LLVM version: //p')"
  LLVM_BIN=$TOOLS/llvm/bin
}

# for_target TARGET COMMAND...: runs a command that has cargo build for another target. If rustup has
# not added that target, `core` is built from source.
for_target() {
  if [ -d "$(rustc --print target-libdir --target "$1")" ]; then "${@:2}"; else with_core "${@:2}"; fi
}

# cross_cargo TARGET SUBCOMMAND ARGUMENT...
cross_cargo() {
  for_target "$1" cargo "$2" --target "$1" "${@:3}"
}

# with_core COMMAND...: runs a command, in which cargo builds `core` from source.
with_core() {
  local library
  library=$(rustc --print sysroot)/lib/rustlib/src/rust/library
  if [ ! -d "$library" ]; then
    conda_prefix src "rust-src=$(rustc -vV | sed -n 's/^release: //p')"
    library=$TOOLS/src/lib/rustlib/src/rust/library
  fi
  __CARGO_TESTS_ONLY_SRC_ROOT=$library RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=core "$@"
}

# build_fuzzers ARGUMENT...: runs `cargo fuzz build`, and sets FUZZERS to the folder of its programs.
# PROFILE=dev builds sooner, and gives slower programs.
build_fuzzers() {
  need_cargo cargo-fuzz
  local host folder=release
  host=$(rustc --print host-tuple)
  [ "${PROFILE:-}" != dev ] || { folder=debug && set -- --dev "$@"; }
  cargo fuzz build --sanitizer none --codegen-units 8 --target "$host" --target-dir fuzz/target "$@"
  # shellcheck disable=SC2034
  FUZZERS=fuzz/target/$host/$folder
}
