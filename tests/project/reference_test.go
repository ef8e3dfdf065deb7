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
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/isaac"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/tools"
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

// docs/programs.md says in words that annotations, the usual exceptions and the built-in types' methods work, so those are not listed.
func TestSubsetReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	subset := pytest.SubsetOf(python.At(object.Latest))
	groups := append([]pytest.Group{{Name: "builtins", Names: subset.Builtins}}, subset.Modules...)
	forAnnotations := []string{"collections.abc", "numpy.typing", "typing"}
	var current strings.Builder
	for _, group := range groups {
		if len(group.Names) > 0 && !slices.Contains(forAnnotations, group.Name) {
			current.WriteString("\n" + wrapped(group.Name+":", group.Names))
		}
	}
	requireGenerated(t, "docs/subset.txt", current.String())
}

// wrapped continues a line with words, on as many lines as they need.
func wrapped(line string, words []string) (text string) {
	const width = 150
	for _, word := range words {
		if len(line)+1+len(word) > width {
			text, line = text+line+"\n", " "
		}
		line += " " + word
	}
	return text + line + "\n"
}

// declaredTools lists every tool. It makes no connection.
func declaredTools(t *testing.T) []*sdk.Tool {
	t.Helper()
	bridge, err := isaac.New(isaac.Settings{Address: isaac.DefaultAddress})
	require.NoError(t, err)
	set := tools.NewSet(tools.Options{Isaac: bridge})
	defer set.Close()
	return set.Declarations()
}

// explainedArguments has the sections of the manual that explain some arguments, which the reference then only links to.
var explainedArguments = map[string][]string{
	"conditions.md":             {"config"},
	"limits.md#bounded-replies": {"max_bytes"},
	"models.md":                 {"attach", "actuators", "floating_base", "plain_urdf"},
	"programs.md#real-python":   {"python", "files", "program_sha256"},
	"stepping.md#stepping":      {"ctrl", "ramp", "forces", "mocap", "until", "segments"},
	"studies.md":                {"calls", "configs", "seeds", "trials", "resume", "max_seconds"},
	"studies.md#grids":          {"grid"},
	"studies.md#searches":       {"vary", "maximize", "minimize"},
	"studies.md#verdicts":       {"require"},
	"tools.md#replies":          {"include", "precision"},
	"viewer.md#pictures":        {"camera", "lookat", "distance", "azimuth", "elevation", "frames", "contacts"},
}

// explanationOf gives the link to an argument's section, or "".
func explanationOf(argument string) string {
	for section, arguments := range explainedArguments {
		if slices.Contains(arguments, argument) {
			return section
		}
	}
	return ""
}

func TestToolReferenceIsCurrent(t *testing.T) {
	t.Parallel()
	var current strings.Builder
	for _, tool := range declaredTools(t) {
		schema := tool.InputSchema.(*jsonschema.Schema)
		fmt.Fprintf(&current, "\n### `%s`\n\n%s *%s*\n", tool.Name, firstLine(tool.Description), hints(tool.Annotations))
		current.WriteString(describeArguments(schema))
	}
	requireGenerated(t, "docs/tools.md", current.String())
}

func TestPagesExplainWhatTheReferenceOnlyNames(t *testing.T) {
	t.Parallel()
	for _, tool := range declaredTools(t) {
		for name, property := range tool.InputSchema.(*jsonschema.Schema).Properties {
			page, _, _ := strings.Cut(explanationOf(name), "#")
			if page == "" {
				continue
			}
			path := "docs/" + page
			prose := generatedMark.Split(read(t, inCheckout(t, path)), 2)[0]
			if property.Items != nil {
				property = property.Items
			}
			for _, word := range append([]string{name}, property.PropertyOrder...) {
				asCode := regexp.MustCompile("[`\"]" + word + `\b`)
				assert.True(t, asCode.MatchString(prose), "%s lacks %s, of %s", path, word, tool.Name)
			}
		}
	}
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

// describeArguments names on one line the arguments that need no more, and lists the others with their descriptions.
func describeArguments(schema *jsonschema.Schema) (text string) {
	var named []string
	var listed string
	for _, name := range schema.PropertyOrder {
		property := schema.Properties[name]
		label := "`" + name + "`"
		if slices.Contains(schema.Required, name) {
			label = "**" + label + "**"
		}
		if section := explanationOf(name); section != "" {
			named = append(named, fmt.Sprintf("[%s](%s)", label, section))
		} else if property.Description == "" {
			named = append(named, label+allowedValues(property))
		} else {
			listed += fmt.Sprintf("- %s%s: %s\n", label, allowedValues(property), property.Description)
		}
	}
	if named != nil {
		text = "\nTakes " + strings.Join(named, ", ")
		if listed == "" {
			return text + ".\n"
		}
		text += ", and:\n"
	}
	if listed != "" {
		text += "\n" + listed
	}
	return text
}

// allowedValues gives an argument's choices or range in brackets, if it has any.
func allowedValues(schema *jsonschema.Schema) string {
	var choices []string
	for _, value := range schema.Enum {
		choices = append(choices, fmt.Sprintf("`%v`", value))
	}
	plain := func(bound *float64) string { return strconv.FormatFloat(*bound, 'f', -1, 64) }
	switch {
	case choices != nil:
		return " (" + strings.Join(choices, ", ") + ")"
	case schema.Minimum != nil && schema.Maximum != nil:
		return " (" + plain(schema.Minimum) + "–" + plain(schema.Maximum) + ")"
	}
	return ""
}
