package project

import (
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

var (
	link    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// code matches a fenced block, an indented line or a span.
	code       = regexp.MustCompile("(?ms)^```.*?^```$|^    [^\n]*$|`[^`]+`")
	ourCommand = regexp.MustCompile("(?m)(?:^|[\\s`]|bin/)mujoco-mcp +([a-z]*)([^\n`#;&]*)")
	makeTarget = regexp.MustCompile("(?m)(?:^ *|`|&& )make ([a-z][a-z-]*)")
	longFlag   = regexp.MustCompile(`--[a-z][a-z-]*`)
	setting    = regexp.MustCompile(`MUJOCO_MCP_[A-Z_]*[A-Z]\b`)
	toolName   = regexp.MustCompile("`(mujoco_[a-z_]+)`")
)

func glob(t *testing.T, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, err := filepath.Glob(inCheckout(t, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, found, pattern)
		paths = append(paths, found...)
	}
	return paths
}

// goFiles lists the Go files under some of the checkout's folders, at any depth.
func goFiles(t *testing.T, folders ...string) (paths []string) {
	t.Helper()
	for _, folder := range folders {
		require.NoError(t, filepath.WalkDir(inCheckout(t, folder), func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") {
				paths = append(paths, path)
			}
			return err
		}))
	}
	return paths
}

func pages(t *testing.T) []string { return glob(t, "*.md", "docs/*.md") }

func anchors(page string) (found []string) {
	dropped := regexp.MustCompile(`[^\pL\d _-]`)
	for _, title := range heading.FindAllStringSubmatch(page, -1) {
		found = append(found, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return found
}

func TestLinksResolve(t *testing.T) {
	t.Parallel()
	for _, page := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(read(t, page), ""), -1) {
			target, err := url.Parse(found[1])
			require.NoError(t, err)
			if target.IsAbs() {
				continue
			}
			path := page
			if target.Path != "" {
				path = filepath.Join(filepath.Dir(page), target.Path)
			}
			if _, err := os.Stat(path); assert.NoError(t, err, "a link in %s", page) && target.Fragment != "" {
				assert.Contains(t, anchors(read(t, path)), target.Fragment, "a link in %s to %s", page, path)
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	readme := read(t, inCheckout(t, "README.md"))
	for _, page := range glob(t, "docs/*.md") {
		assert.True(t, strings.Contains(readme, "(docs/"+filepath.Base(page)+")"), page)
	}
}

// A manual that can be read in two hours gets read. To add to it, cut something else.
func TestManualIsShort(t *testing.T) {
	t.Parallel()
	const mostWords = 28_000
	words := 0
	for _, page := range pages(t) {
		count := len(strings.Fields(read(t, page)))
		t.Logf("%5d %s", count, filepath.Base(page))
		words += count
	}
	assert.Less(t, words, mostWords, "the manual's words, as wc -w counts them")
}

// helpTexts has each subcommand's help, and under "", the server's.
func helpTexts(t *testing.T) map[string]string {
	t.Helper()
	h := harness.NewHome(t)
	texts := map[string]string{"": h.MustRun("--help")}
	for _, listed := range regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(texts[""], -1) {
		texts[listed[1]] = h.MustRun(listed[1], "--help")
	}
	require.Contains(t, texts, "verify")
	return texts
}

// This covers the commands that cannot run as written, since they need a display, a port or the reader's own files.
func TestManualAndCommandLineAgree(t *testing.T) {
	t.Parallel()
	help, makefile := helpTexts(t), read(t, inCheckout(t, "Makefile"))
	for _, page := range pages(t) {
		shown := strings.Join(code.FindAllString(read(t, page), -1), "\n")
		for _, command := range ourCommand.FindAllStringSubmatch(shown, -1) {
			text, exists := help[command[1]]
			assert.True(t, exists, "%s: %s", page, command[0])
			for _, name := range longFlag.FindAllString(command[2], -1) {
				assert.Contains(t, longFlag.FindAllString(text, -1), name, "%s: %s", page, command[0])
			}
		}
		for _, target := range makeTarget.FindAllStringSubmatch(shown, -1) {
			assert.True(t, strings.Contains(makefile, "\n"+target[1]+":"), "%s: make %s", page, target[1])
		}
	}
	commands := read(t, inCheckout(t, "docs/commands.md"))
	for name, text := range help {
		assert.True(t, name == "" || name == "help" || strings.Contains(commands, "| `"+name), "docs/commands.md lacks %s", name)
		for _, name := range longFlag.FindAllString(text, -1) {
			assert.True(t, strings.Contains(commands, name), "docs/commands.md lacks %s", name)
		}
	}
}

func TestManualNamesOnlyRealToolsAndEverySetting(t *testing.T) {
	t.Parallel()
	var manual strings.Builder
	for _, page := range pages(t) {
		manual.WriteString(read(t, page))
	}
	known := map[string]bool{"mujoco_version": true, "mujoco_plugin": true}
	for _, tool := range declaredTools(t) {
		known[tool.Name] = true
	}
	for _, name := range toolName.FindAllStringSubmatch(manual.String(), -1) {
		assert.True(t, known[name[1]], "there is no tool %s", name[1])
	}
	for _, source := range goFiles(t, "cmd", "mcp", "replay", "engine", "eventlog") {
		if !strings.HasSuffix(source, "_test.go") {
			for _, name := range setting.FindAllString(read(t, source), -1) {
				assert.True(t, strings.Contains(manual.String(), name), "the manual lacks %s, of %s", name, source)
			}
		}
	}
}

func TestProjectConfigurationNamesTheDefaultEndpoint(t *testing.T) {
	t.Parallel()
	var project struct {
		MCPServers map[string]struct{ Type, URL string }
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, inCheckout(t, ".mcp.json"))), &project))
	defaults := regexp.MustCompile(`(?s)--host .*?\(default "(.*?)"\).*--port .*?\(default (\d+)\)`).FindStringSubmatch(harness.NewHome(t).MustRun("--help"))
	require.NotNil(t, defaults)
	require.Equal(t, "http", project.MCPServers["mujoco"].Type)
	require.Equal(t, "http://"+defaults[1]+":"+defaults[2]+"/mcp", project.MCPServers["mujoco"].URL)
	require.Contains(t, read(t, inCheckout(t, "Makefile")), "PORT ?= "+defaults[2]+"\n")
}
