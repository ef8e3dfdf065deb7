#!/usr/bin/env bash
# Copies into a release tree what its server needs of MuJoCo: the libraries that it loads, the plugins
# and their licences. The C library, X11 and OpenGL stay the system's own.
#
# usage: stage.sh DEPS TREE, where TREE/bin/mujoco-mcp is built
set -euo pipefail
shopt -s nullglob

readonly deps=$1 tree=$2
readonly mujoco=$deps/mujoco licenses=$tree/share/licenses

# needed prints the libraries that a file names, as paths under lib/.
needed() {
  if [ "$(uname -s)" = Darwin ]; then
    otool -L "$1" | sed -n 's|^[[:space:]]*@rpath/\([^ ]*\) .*|\1|p'
  else
    objdump -p "$1" | awk '$1 == "NEEDED" { print $2 }'
  fi
}

copy_licenses() {
  local record
  for record in "$mujoco"/conda-meta/*.json; do
    if grep -qF "\"lib/$1\"" "$record"; then cp -R "$deps/licenses/$(basename "$record" .json)" "$licenses/"; fi
  done
}

copy_libraries() {
  local library
  for library in $(needed "$1"); do
    if [ -e "$mujoco/lib/$library" ] && [ ! -e "$tree/lib/$library" ]; then
      mkdir -p "$(dirname "$tree/lib/$library")"
      cp -L "$mujoco/lib/$library" "$tree/lib/$library"
      copy_licenses "$library"
      copy_libraries "$tree/lib/$library"
    fi
  done
}

mkdir -p "$licenses"
[ -z "$(ls "$deps/licenses/mujoco")" ] || cp -R "$deps/licenses/mujoco" "$licenses/"
copy_libraries "$tree/bin/mujoco-mcp"
plugins=lib/$(dirname "$(needed "$tree/bin/mujoco-mcp" | grep libmujoco)")/../bin/mujoco_plugin
mkdir -p "$tree/$plugins"
for plugin in "$mujoco/$plugins"/*; do
  cp -L "$plugin" "$tree/$plugins/"
  copy_libraries "$plugin"
done
