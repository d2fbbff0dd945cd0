# shellcheck shell=bash
# Shared by the scripts beside it, which source it. Written for bash 3.2, which macOS has.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

fail() {
  echo "error: $*" >&2
  exit 1
}

command -v cargo >/dev/null || fail "cargo is not on PATH: install Rust first"
command -v cc >/dev/null || fail "no C compiler: install build-essential, or Xcode's command line tools"

# Where cargo puts what it builds, whatever the user has configured.
built=$(cargo metadata --no-deps --format-version 1 | sed 's/.*"target_directory":"\([^"]*\)".*/\1/')/debug

# Builds the named targets together with the helper behind `obtain`. Building an example makes cargo
# choose the same features as for the tests, so no dependency is compiled twice.
build() {
  cargo build --locked --workspace --example obtain "$@"
}

# Prints the folder of these conda-forge packages, which it installs on first use.
obtain() {
  build --quiet && "$built/examples/obtain" "$@"
}

# Debian packages the library apart from its headers, and programs such as Doxygen bring only the
# library. The build takes the newest one that it finds, so each must have them.
has_whole_libclang() {
  local library
  for library in /usr/lib/llvm-*/lib/libclang-[0-9]*.so*; do
    compgen -G "${library%/*}/clang/*/include/stdbool.h" >/dev/null && [[ -e $library ]] || return 1
  done
}

# pg_query cannot be built without libclang. On macOS it comes with the C compiler.
find_libclang() {
  if [[ -n ${LIBCLANG_PATH:-} || $(uname) == Darwin ]] || has_whole_libclang; then
    return
  fi
  build
  LIBCLANG_PATH=$(obtain libclang=18)/lib
  # That package has no headers of its own, so it borrows the C compiler's.
  BINDGEN_EXTRA_CLANG_ARGS="--sysroot=/ -isystem $(cc -print-file-name=include)"
  export LIBCLANG_PATH BINDGEN_EXTRA_CLANG_ARGS
}

# OpenSSL is compiled from source, which takes minutes, with Perl and make. For work in this folder
# the system's serves as well.
find_openssl() {
  if pkg-config --atleast-version=3 openssl 2>/dev/null; then
    export OPENSSL_NO_VENDOR=${OPENSSL_NO_VENDOR:-1}
  elif ! command -v make >/dev/null || ! perl -MFindBin -MIPC::Cmd -MTime::Piece -e '' 2>/dev/null; then
    PATH=$(obtain perl make)/bin:$PATH
  fi
}

find_build_tools() {
  find_libclang
  find_openssl
}
