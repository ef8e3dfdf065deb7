#!/bin/sh
# Builds what is out of date, then runs the server with these arguments in the caller's directory.
set -eu
checkout=$(cd "$(dirname "$0")" && pwd)
make --silent --no-print-directory -C "$checkout" build </dev/null >&2 # stdin and stdout belong to the protocol
exec "$checkout/bin/mujoco-mcp" "$@"
