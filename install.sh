#!/bin/sh
# Installs the release tree that this script lies in. From a checkout, run "make install".
#
# usage: [PREFIX=~/.local] [DESTDIR=] install.sh [--uninstall]
#
# The tree goes whole into PREFIX/lib/mujoco-mcp, so that its libraries shadow no other program's.
set -eu

tree=$(cd "$(dirname "$0")" && pwd)
prefix=${DESTDIR:-}${PREFIX:-$HOME/.local}
installed=$prefix/lib/mujoco-mcp
links="bin/mujoco-mcp
share/bash-completion/completions/mujoco-mcp
share/zsh/site-functions/_mujoco-mcp
share/fish/vendor_completions.d/mujoco-mcp.fish"

case $* in
"") ;;
--uninstall)
  for link in $links; do rm -f "$prefix/$link"; done
  rm -rf "$installed"
  echo "Removed mujoco-mcp from $prefix. Its stores and signing key are untouched."
  exit
  ;;
*)
  echo "usage: [PREFIX=DIR] $0 [--uninstall]" >&2
  exit 2
  ;;
esac

if [ ! -d "$tree/lib" ]; then
  echo "$tree is not a release tree; in a checkout, run make install" >&2
  exit 2
fi

# New files, not overwritten ones: a running server has the old libraries mapped.
rm -rf "$installed.new"
mkdir -p "$installed.new"
cp -R "$tree/bin" "$tree/lib" "$tree/share" "$tree/install.sh" "$installed.new/"
rm -rf "$installed"
mv "$installed.new" "$installed"
for link in $links; do
  folder=$(dirname "$link")
  mkdir -p "$prefix/$folder"
  ln -sf "$(echo "$folder" | sed 's|[^/][^/]*|..|g')/lib/mujoco-mcp/$link" "$prefix/$link"
done
echo "Installed $prefix/bin/mujoco-mcp. With that folder on PATH, try: mujoco-mcp doctor"
