#!/usr/bin/env bash
# Puts MuJoCo in DEPS/mujoco, where cgo looks for it, and its licences in DEPS/licenses.
#
# usage: fetch.sh DEPS
#
# The first of these that applies is the source:
#   MUJOCO_DIR       a folder with include/, lib/ and bin/mujoco_plugin/, the folder of the Python package,
#                    or a Mac release with mujoco.framework. It may have any version from the oldest on, which then stays.
#   CONDA            micromamba, mamba or conda, which installs conda-forge's libmujoco
#   MUJOCO_RELEASES  a URL with VERSION/ARCHIVE and VERSION/ARCHIVE.sha256 under it; MuJoCo's own by default
set -euo pipefail
shopt -s nullglob

version=$(sed -n 's/^const TestedVersion = "\(.*\)"/\1/p' "$(dirname "$0")/library.go")
# This does not move with the tested version, since old records replay bit for bit only on their own.
readonly version oldest=3.12.0
mkdir -p "$1"
deps=$(cd "$1" && pwd)
readonly target=$deps/mujoco chosen=$deps/mujoco.chosen

fail() {
  echo "MuJoCo: $*" >&2
  exit 1
}

# version_in prints the version of a folder of headers.
version_in() {
  awk '$2 == "mjVERSION_HEADER" { printf "%d.%d.%d\n", $3 / 1000000, $3 / 1000 % 1000, $3 % 1000 }' "$1/mujoco.h"
}

is_at_least() { [ "$(printf '%s\n' "$1" "$2" | sort -t. -n -k1,1 -k2,2 -k3,3 | tail -1)" = "$1" ]; }

has_library() {
  local libraries=("$1"/libmujoco.*)
  [ ${#libraries[@]} -gt 0 ]
}

is_mujoco() { [ -f "$1/include/mujoco/mujoco.h" ] && has_library "$1/lib"; }

# An older version than the tested one is replaced, unless the user chose it.
is_installed() {
  is_mujoco "$target" && { [ -e "$chosen" ] || is_at_least "$(version_in "$target/include/mujoco")" "$version"; }
}

# find_framework prints the real path of mujoco.framework, given it, a Mac release or its app.
find_framework() {
  local framework
  for framework in "$1" "$1"/mujoco.framework "$1"/{,MuJoCo.app/}Contents/Frameworks/mujoco.framework; do
    if has_library "$framework/Versions/A"; then
      (cd "$framework" && pwd -P)
      return
    fi
  done
  return 1
}

# The library keeps its place in the framework, since that is its install name. Plugins lie in ../bin from it.
# The release is copied, because it is often a disk image that will be ejected.
copy_mac_release() {
  local release versions=$2/lib/mujoco.framework/Versions plugins
  release=$(dirname "$1")
  # The framework lies beside the app, or inside it.
  plugins=$release/MuJoCo.app/Contents/MacOS/mujoco_plugin
  [ -d "$plugins" ] || plugins=$release/../MacOS/mujoco_plugin
  [ -d "$plugins" ] || fail "$release has no MuJoCo.app, which holds the plugins; set MUJOCO_DIR to the whole release"
  mkdir -p "$2/lib" "$2/include"
  cp -R "$1" "$2/lib/mujoco.framework"
  chmod -R u+w "$2/lib"
  mkdir "$versions/bin"
  cp -R "$plugins" "$versions/bin/"
  find "$release" -maxdepth 1 -name 'THIRD_PARTY*' -exec cp {} "$2/" \;
  ln -s ../lib/mujoco.framework/Headers "$2/include/mujoco"
  ln -s "mujoco.framework/Versions/A/libmujoco.$(version_in "$1/Headers").dylib" "$2/lib/libmujoco.dylib"
}

# A wheel has its library at the top. On a Mac, that still has the install name of its place in the framework.
# The wheel is copied, so that upgrading the package does not change the engine under a store.
copy_wheel() {
  local libraries=("$1"/libmujoco.*) name place=lib link=libmujoco.so file
  name=$(basename "${libraries[0]}")
  case $name in *.dylib) place=lib/mujoco.framework/Versions/A link=libmujoco.dylib ;; esac
  mkdir -p "$2/$place" "$2/include" "$2/$(dirname $place)/bin"
  cp "$1/$name" "$2/$place/"
  cp -RL "$1/include/mujoco" "$2/include/"
  cp -RL "$1/plugin" "$2/$(dirname $place)/bin/mujoco_plugin"
  for file in "$1"/../mujoco-[0-9]*.dist-info/{,licenses/}LICENSE*; do cp "$file" "$2/"; done
  ln -s "../$place/$name" "$2/lib/$link"
}

link_folder() { ln -s "$1" "$2"; }

from_folder() {
  local folder framework headers put=link_folder found
  folder=$(cd "$MUJOCO_DIR" 2>/dev/null && pwd -P) || fail "MUJOCO_DIR ($MUJOCO_DIR) is not a folder"
  case $folder/ in "$(cd "$deps" && pwd -P)"/mujoco/*) fail "MUJOCO_DIR must lie outside $target" ;; esac
  # conda's Python package uses the library of its environment.
  case $folder in */lib/python*/site-packages/mujoco) has_library "$folder" || folder=${folder%/lib/python*} ;; esac
  headers=$folder/include/mujoco
  if [ -f "$headers/mujoco.h" ] && has_library "$folder"; then
    put=copy_wheel
  elif ! is_mujoco "$folder"; then
    framework=$(find_framework "$folder") ||
      fail "MUJOCO_DIR ($MUJOCO_DIR) has neither include/mujoco/mujoco.h and libmujoco, nor mujoco.framework"
    put=copy_mac_release folder=$framework headers=$framework/Headers
  fi
  found=$(version_in "$headers")
  is_at_least "$found" $oldest || fail "MUJOCO_DIR ($MUJOCO_DIR) has version $found, and $oldest or later is needed"
  rm -rf "$target.new"
  $put "$folder" "$target.new"
  rm -rf "$target"
  mv "$target.new" "$target"
  touch "$chosen"
  [ "$found" = "$version" ] ||
    echo "MuJoCo $found is untested: the tests run on $version. After the build, check it with: mujoco-mcp doctor"
}

from_conda() {
  # libmujoco brings all that the viewer needs of X11 and OpenGL, but for this one library.
  local packages=("libmujoco=$version")
  [ "$(uname -s)" != Linux ] || packages+=(xorg-libxxf86vm)
  echo "Installing MuJoCo $version from conda-forge"
  rm -rf "$target"
  "$CONDA" create --yes --quiet --prefix "$target" --override-channels --channel conda-forge "${packages[@]}" ||
    fail "$CONDA could not install it; run make with CONDA= for the release archive, or set MUJOCO_DIR"
}

from_archive() {
  local name sha256=(sha256sum) unpack=unpack_tar published actual
  name=mujoco-$version-linux-$(uname -m).tar.gz
  if [ "$(uname -s)" = Darwin ]; then
    name=mujoco-$version-macos-universal2.dmg sha256=(shasum -a 256) unpack=unpack_dmg
  fi
  local url=${MUJOCO_RELEASES:-https://github.com/google-deepmind/mujoco/releases/download}/$version/$name
  echo "Downloading $url"
  download=$(mktemp -d "$deps/download.XXXXXX")
  trap 'rm -rf "$download"' EXIT
  for suffix in "" .sha256; do
    curl --fail --silent --show-error --location --retry 2 --output "$download/$name$suffix" "$url$suffix" ||
      fail "could not download $url$suffix; install micromamba, or set MUJOCO_DIR to an unpacked release"
  done
  published=$(awk '{ print tolower($1); exit }' "$download/$name.sha256")
  actual=$("${sha256[@]}" <"$download/$name" | awk '{ print $1 }')
  [ "$actual" = "$published" ] || fail "$name has the checksum $actual, but the published one is $published"
  mkdir "$download/mujoco"
  "$unpack" "$download/$name" "$download/mujoco"
  rm -rf "$target"
  mv "$download/mujoco" "$target"
}

unpack_tar() { tar -xzf "$1" -C "$2" --strip-components 1 --no-same-owner; }

unpack_dmg() {
  local volume=$download/volume
  hdiutil attach -quiet -nobrowse -readonly -mountpoint "$volume" "$1"
  copy_mac_release "$volume/mujoco.framework" "$2"
  hdiutil detach -quiet "$volume"
}

# conda keeps most licences in its package cache, which may be emptied before they are needed.
keep_licenses() {
  local kept=$deps/licenses.new record package unpacked file
  rm -rf "$kept" "$deps/licenses"
  mkdir -p "$kept/mujoco"
  for file in "$target"/LICENSE* "$target"/THIRD_PARTY*; do cp "$file" "$kept/mujoco/"; done
  for record in "$target"/conda-meta/*.json; do
    package=$(basename "$record" .json)
    mkdir "$kept/$package"
    sed -n 's/^ *"license": "\(.*\)",\{0,1\}$/SPDX-License-Identifier: \1/p' "$record" >"$kept/$package/SPDX"
    unpacked=$(sed -n 's/^ *"source": "\(.*\)",\{0,1\}$/\1/p' "$record")
    for file in "$unpacked"/info/licenses/* "$unpacked"/share/licenses/*; do cp -RL "$file" "$kept/$package/"; done
  done
  mv "$kept" "$deps/licenses"
}

if [ -n "${MUJOCO_DIR:-}" ] && ! [ "$MUJOCO_DIR" -ef "$target" ]; then
  from_folder
elif is_installed; then
  [ ! -d "$deps/licenses" ] || exit 0
else
  rm -f "$chosen"
  if [ -n "${CONDA:-}" ]; then from_conda; else from_archive; fi
fi
is_mujoco "$target" || fail "$target does not hold its headers and library"
keep_licenses
