package examples

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

var testedBlock = regexp.MustCompile("(?ms)^```sh tested\n(.*?)^```$")

// testedCommands joins a page's code blocks that open with "sh tested".
func testedCommands(t *testing.T, page string) (script string) {
	t.Helper()
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	for _, block := range testedBlock.FindAllStringSubmatch(string(text), -1) {
		script += block[1]
	}
	return script
}

func TestCommandsInTheManualRun(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob(root + "/docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, testedCommands(t, root+"/README.md"))
	for _, page := range append(pages, root+"/README.md") {
		script := testedCommands(t, page)
		if script == "" {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			if strings.Contains(script, "python ") {
				harness.Setting(t, harness.PythonSetting)
			}
			mustShell(newReader(t), script)
		})
	}
}
