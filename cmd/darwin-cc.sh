#!/usr/bin/env bash
# Writes OUT/cc, a C compiler that links for Apple silicon on Linux, with no Apple SDK. What it links is only a check.
# Zig has Apple's C library. Each other library is a text stub, which lists the names that the real one exports.
#
# usage: darwin-cc.sh DEPS OUT, with absolute paths
set -euo pipefail

readonly deps=$1 out=$2

# stub FILE INSTALL_NAME takes the names from stdin.
stub() {
  mkdir -p "$(dirname "$out/$1")"
  cat >"$out/$1" <<EOF
--- !tapi-tbd
tbd-version: 4
targets: [arm64-macos]
install-name: '$2'
exports:
  - targets: [arm64-macos]
    symbols:
$(sort -u | sed 's/^/      - _/')
...
EOF
}

# Only what the headers declare, so that a call of a private function does not link.
grep -ohE '^MJAPI[^;=]*' "$deps"/mujoco/include/mujoco/*.h | grep -oE '\bmj\w+' | stub libmujoco.tbd @rpath/libmujoco.dylib

# What Go's standard library calls, by the paths that its source gives.
imports=$(grep -rh '^//go:cgo_import_dynamic' --include='*darwin*.go' --include=corefoundation.go --include=security.go \
  "$(go env GOROOT)"/src/{crypto/x509,internal/syscall/unix} | tr -d '"')
for library in $(awk '$4 !~ /libSystem/ { print $4 }' <<<"$imports" | sort -u); do
  name=$(basename "$library")
  case $library in
  *.framework/*) file=$name.framework/$name.tbd ;;
  *) file=${name%%.*}.tbd ;;
  esac
  awk -v library="$library" '$4 == library { print $3 }' <<<"$imports" | stub "$file" "$library"
done

cat >"$out/cc" <<EOF
#!/bin/sh
export ZIG_GLOBAL_CACHE_DIR="$out/cache" ZIG_LOCAL_CACHE_DIR="$out/cache"
# When Go asks what compiler this is, Zig leaves an empty object in the working directory.
case "\$*" in *-###*) cd "$out" ;; esac
exec "$deps/zig/bin/zig" cc -target aarch64-macos -fno-sanitize=all -Wno-unused-command-line-argument -L"$out" -F"$out" "\$@"
EOF
chmod +x "$out/cc"
