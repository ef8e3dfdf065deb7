package project

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/mujoco-mcp/mujoco-mcp/"

// layers are the top-level folders. Each may import only from itself and from those after it.
var layers = []string{"tests", "cmd", "mcp", "viewer", "replay", "engine", "eventlog", "samples"}

// logParts are the packages in eventlog/internal. Each may import only those after it.
var logParts = []string{
	"bundle", "database", "journal", "index", "signing", "event", "merkle", "pages", "format", "storelock", "disk", "damage",
}

func logPart(path string) int {
	return slices.IndexFunc(logParts, func(part string) bool { return within(path, "eventlog/internal/"+part) })
}

// engineParts are the packages in engine, with "" for engine itself. Each may import only those after it.
var engineParts = []string{
	"calls", "compiler", "cpython", "program", "pairing", "", "tape", "configs", "set", "signals", "reply", "noise", "lookup", "cores",
	"mujoco/variant", "mujoco/mjspec", "mujoco/ik", "mujoco", "mujoco/internal/mem", "python", "args", "tape",
}

// enginePart is -1 for a package that is not listed. The language's packages count as one.
func enginePart(path string) int {
	if within(path, "engine/python") {
		path = "engine/python"
	}
	return slices.IndexFunc(engineParts, func(part string) bool { return path == strings.TrimSuffix("engine/"+part, "/") })
}

func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") })
}

func layer(path string) int {
	return slices.IndexFunc(layers, func(folder string) bool { return within(path, folder) })
}

// objection says why our package may not import a path, or "" if it may.
func objection(importer, path string) string {
	imported, ours := strings.CutPrefix(path, module)
	switch {
	case layer(importer) < 0:
		return "it lies in no layer"
	case within(importer, "tests"), imported == "tests/testkit" && strings.HasSuffix(importer, "test"):
		return ""
	case ours && layer(imported) < layer(importer):
		return "imports run down the layers"
	case ours && logPart(imported) >= 0 && logPart(imported) < logPart(importer):
		return "imports run down the log's parts"
	case within(importer, "engine") && enginePart(importer) < 0:
		return "it has no place in engineParts"
	case ours && enginePart(imported) >= 0 && enginePart(imported) < enginePart(importer):
		return "imports run down the engine's parts"
	case ours && within(importer, "engine") && within(imported, "eventlog") && imported != "eventlog/content":
		return "the engine knows no log"
	case within(path, module+"viewer/window", "github.com/go-gl") && !within(importer, "viewer/window", "cmd/mujoco-mcp-viewer"):
		return "the server needs no display libraries"
	case ours && within(importer, "mcp/transport") && within(imported, "mcp/tools", "mcp/recorder"),
		ours && within(importer, "mcp/tools", "mcp/recorder") && within(imported, "mcp/transport"):
		return "tools and transports meet only in package mcp"
	case ours && within(importer, "cmd/mujoco-mcp/internal/trials") && within(imported, "mcp"):
		return "a study is not an MCP matter"
	case within(path, "github.com/modelcontextprotocol") && (!within(importer, "cmd", "mcp") || within(importer, "mcp/recorder")):
		return "only the top layers know MCP"
	case within(path, "go.etcd.io/bbolt") && !within(importer, "eventlog/internal/database", "eventlog/internal/pages"):
		return "the database is private to the log"
	case path == "C" && !within(importer, "engine/mujoco", "viewer"):
		return "C stays behind the binding and the viewer"
	}
	return ""
}

func TestImportsRunDownTheLayers(t *testing.T) {
	t.Parallel()
	listing := run(t, inCheckout(t, "."), nil, "go", "list", "-tags", "window", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	require.Contains(t, listing, module+"cmd/mujoco-mcp-viewer ")
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		if importer, ours := strings.CutPrefix(paths[0], module); ours {
			for _, path := range paths[1:] {
				assert.Empty(t, objection(importer, path), "%s imports %s", importer, path)
			}
		}
	}
}

func TestWrongImportsAreRefused(t *testing.T) {
	t.Parallel()
	for importer, path := range map[string]string{
		"eventlog": module + "engine", "engine": module + "eventlog", "mcp": module + "viewer/window", "cmd/mujoco-mcp": module + "tests/harness",
		"mcp/transport/stdio": module + "mcp/tools", "mcp/tools": module + "mcp/transport", "cmd/mujoco-mcp/internal/trials": module + "mcp/recorder",
		"replay": "go.etcd.io/bbolt", "viewer": "github.com/modelcontextprotocol/go-sdk/mcp", "mcp/recorder": "C", "util": "fmt",
		"eventlog/internal/journal": module + "eventlog/internal/database", "eventlog/internal/index": "go.etcd.io/bbolt",
		"engine/configs": module + "engine", "engine/mujoco": module + "engine/mujoco/variant", "engine/set": "C", "engine/util": "fmt",
	} {
		assert.NotEmpty(t, objection(importer, path), "%s imports %s", importer, path)
	}
}
