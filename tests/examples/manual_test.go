package examples

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// A page's commands are in the code blocks of the first kind, and lines that they must print in those of the second.
const (
	testedBlock  = "sh tested"
	printedBlock = "text printed"
)

// blocks joins a page's code blocks of one kind.
func blocks(t *testing.T, page, kind string) (joined string) {
	t.Helper()
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	for _, block := range regexp.MustCompile("(?ms)^```"+kind+"\n(.*?)^```$").FindAllStringSubmatch(string(text), -1) {
		joined += block[1]
	}
	return joined
}

func TestCommandsInTheManualRun(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	pages, err := filepath.Glob(root + "/docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, blocks(t, root+"/README.md", testedBlock))
	for _, page := range append(pages, root+"/README.md") {
		script := blocks(t, page, testedBlock)
		if script == "" {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			if strings.Contains(script, "python ") {
				harness.Setting(t, harness.PythonSetting)
			}
			output := mustShell(newReader(t), script)
			for line := range strings.Lines(blocks(t, page, printedBlock)) {
				if line != "...\n" {
					require.Contains(t, output, line)
				}
			}
		})
	}
}
