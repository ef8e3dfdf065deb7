#!/usr/bin/env bash
# Writes TREE.mcpb, the release tree as an MCP bundle that a desktop client installs, and beside it server.json for
# the MCP registry. That lists each bundle of the version in the folder, so those of other systems can be copied there first.
#
# usage: bundle.sh TREE VERSION PLATFORM
set -euo pipefail

folder=$(cd "$1/.." && pwd)
tree=$folder/$(basename "$1")
readonly folder tree version=$2 platform=$3
readonly repository=mujoco-mcp/mujoco-mcp
readonly description="Real MuJoCo physics for agents, with every experiment recorded and replayable bit for bit"

cat >"$tree/manifest.json" <<EOF
{
  "manifest_version": "0.3",
  "name": "mujoco-mcp",
  "display_name": "MuJoCo",
  "version": "$version",
  "description": "$description",
  "author": {"name": "mujoco-mcp"},
  "license": "Apache-2.0",
  "server": {
    "type": "binary",
    "entry_point": "bin/mujoco-mcp",
    "mcp_config": {"command": "\${__dirname}/bin/mujoco-mcp", "args": []}
  },
  "tools_generated": true,
  "compatibility": {"platforms": ["$platform"]}
}
EOF
rm -f "$tree.mcpb"
# The makers' unpacker takes an entry for a folder as a file.
(cd "$tree" && zip -qrD "$tree.mcpb" manifest.json bin lib share)
rm "$tree/manifest.json"

packages=
for bundle in "$folder/mujoco-mcp-$version"-*.mcpb; do
  sum=$(shasum -a 256 <"$bundle" | cut -d' ' -f1)
  packages+="${packages:+,}
    {
      \"registryType\": \"mcpb\",
      \"identifier\": \"https://github.com/$repository/releases/download/v$version/$(basename "$bundle")\",
      \"fileSha256\": \"$sum\",
      \"transport\": {\"type\": \"stdio\"}
    }"
done
cat >"$folder/server.json" <<EOF
{
  "\$schema": "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
  "name": "io.github.$repository",
  "title": "MuJoCo",
  "description": "$description",
  "version": "$version",
  "repository": {"url": "https://github.com/$repository", "source": "github"},
  "packages": [$packages
  ]
}
EOF
