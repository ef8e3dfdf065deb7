#!/usr/bin/env bash
# Adds to a release tree all but its programs and MuJoCo: the installer, the manual, shell completion,
# and the licences of Go and of every module that is linked in.
#
# usage, from the checkout: cmd/stage.sh TREE
set -euo pipefail

readonly tree=$1
readonly share=$tree/share

copy_licenses() {
  local name=$1 source=$2 file
  # The Go fonts, in which charts are set, have their licence in a README.
  (cd "$source" && find . -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS \
    -o -ipath '*licenses/*' -o -path './font/gofont/ttfs/README' \) \
    ! -name '*.go' ! -path '*/testdata/*') |
    while read -r file; do
      mkdir -p "$(dirname "$share/licenses/$name/$file")"
      install -m 644 "$source/$file" "$share/licenses/$name/$file"
    done
  [ -d "$share/licenses/$name" ] || { echo "$name has no licence file" >&2 && exit 1; }
}

completion() {
  mkdir -p "$(dirname "$share/$2")"
  "$tree/bin/mujoco-mcp" completion "$1" >"$share/$2"
}

mkdir -p "$share/doc"
cp install.sh "$tree/"
cp -R README.md CHANGELOG.md LICENSE docs "$share/doc/"

completion bash bash-completion/completions/mujoco-mcp
completion zsh zsh/site-functions/_mujoco-mcp
completion fish fish/vendor_completions.d/mujoco-mcp.fish

# Go's own licence is that of its extended libraries, and unlike GOROOT's copy, theirs is always in one place.
copy_licenses go "$(go list -m -f '{{.Dir}}' golang.org/x/sys)"
go list -tags window -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/... | sort -u |
  while read -r module source; do copy_licenses "$module" "$source"; done
