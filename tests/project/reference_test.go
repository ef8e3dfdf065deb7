package project

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/mcp"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/tools.md")

const generatedMark = "<!-- \"make docs\" writes the rest of this page from the tools' schemas. -->\n"

// declaredTools lists every tool. It makes no connection.
func declaredTools(t *testing.T) []*sdk.Tool {
	t.Helper()
	bridge, err := isaac.New(isaac.Settings{Address: isaac.DefaultAddress})
	require.NoError(t, err)
	server := mcp.NewServer(mcp.Options{Isaac: bridge})
	defer server.Close()
	return server.Tools()
}

func TestToolReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	path := inCheckout(t, "docs/tools.md")
	written, generated, marked := strings.Cut(read(t, path), generatedMark)
	require.True(t, marked)
	var current strings.Builder
	for _, tool := range declaredTools(t) {
		fmt.Fprintf(&current, "\n### `%s`\n\n%s\n\n*%s*\n", tool.Name, tool.Description, hints(tool.Annotations))
		if rows := argumentRows("", tool.InputSchema.(*jsonschema.Schema)); rows != "" {
			current.WriteString("\n| Argument | Type | Meaning |\n|---|---|---|\n" + rows)
		}
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(written+generatedMark+current.String()), 0o644))
		return
	}
	require.Equal(t, current.String(), generated, "docs/tools.md is out of date; run make docs")
}

func hints(a *sdk.ToolAnnotations) string {
	words := "Changes state"
	switch {
	case a.ReadOnlyHint:
		words = "Read-only"
	case *a.DestructiveHint:
		words = "Destructive"
	}
	if a.IdempotentHint && !a.ReadOnlyHint {
		words += ", idempotent"
	}
	if *a.OpenWorldHint {
		words += ", reaches outside the server"
	}
	return words + "."
}

// argumentRows has a table row for each property, followed by the rows of its own.
func argumentRows(prefix string, schema *jsonschema.Schema) (rows string) {
	if schema.Items != nil {
		return argumentRows(strings.TrimSuffix(prefix, ".")+"[].", schema.Items)
	}
	for _, name := range schema.PropertyOrder {
		property := schema.Properties[name]
		kind := typeName(property)
		if slices.Contains(schema.Required, name) {
			kind += ", **required**"
		}
		rows += fmt.Sprintf("| `%s%s` | %s | %s |\n", prefix, name, kind, strings.ReplaceAll(property.Description, "|", `\|`))
		rows += argumentRows(prefix+name+".", property)
	}
	return rows
}

func typeName(schema *jsonschema.Schema) string {
	var options []string
	for _, option := range schema.AnyOf {
		options = append(options, typeName(option))
	}
	for _, value := range schema.Enum {
		options = append(options, fmt.Sprintf("`%v`", value))
	}
	plain := func(bound *float64) string { return strconv.FormatFloat(*bound, 'f', -1, 64) }
	switch {
	case options != nil:
		return strings.Join(options, " or ")
	case schema.Items != nil:
		return "[" + typeName(schema.Items) + ", …]"
	case schema.Minimum != nil && schema.Maximum != nil:
		return schema.Type + " from " + plain(schema.Minimum) + " to " + plain(schema.Maximum)
	case schema.Minimum != nil:
		return schema.Type + " from " + plain(schema.Minimum)
	case schema.Maximum != nil:
		return schema.Type + " up to " + plain(schema.Maximum)
	}
	return schema.Type
}
