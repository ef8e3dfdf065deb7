package project

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/mcp"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the manual")

var generatedMark = regexp.MustCompile(`<!-- "make docs" writes the rest of this page .*-->\n`)

// requireGenerated compares the end of a page with what the code gives, or under -update, rewrites it.
func requireGenerated(t *testing.T, page, current string) {
	t.Helper()
	path := inCheckout(t, page)
	text := read(t, path)
	mark := generatedMark.FindStringIndex(text)
	require.NotNil(t, mark)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(text[:mark[1]]+current), 0o644))
		return
	}
	require.Equal(t, current, text[mark[1]:], "%s is out of date; run make docs", page)
}

func TestSubsetReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	subset := python.Standard().Subset()
	var current strings.Builder
	table := func(heading string, groups []python.Group) {
		fmt.Fprintf(&current, "\n| %s | Has |\n|---|---|\n", heading)
		for _, group := range groups {
			fmt.Fprintf(&current, "| `%s` | %s |\n", group.Name, strings.Join(group.Names, " "))
		}
	}
	table("Module", append([]python.Group{{Name: "builtins", Names: slices.Concat(subset.Builtins, subset.Exceptions)}}, subset.Modules...))
	table("Type", subset.Types)
	requireGenerated(t, "docs/programs.md", current.String())
}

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
	var current strings.Builder
	for _, tool := range declaredTools(t) {
		fmt.Fprintf(&current, "\n### `%s`\n\n%s\n\n*%s*\n", tool.Name, firstLine(tool.Description), hints(tool.Annotations))
		if rows := argumentRows("", tool.InputSchema.(*jsonschema.Schema)); rows != "" {
			current.WriteString("\n| Argument | Type | Meaning |\n|---|---|---|\n" + rows)
		}
	}
	requireGenerated(t, "docs/tools.md", current.String())
}

// firstLine leaves out a description's example, which another page has.
func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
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
