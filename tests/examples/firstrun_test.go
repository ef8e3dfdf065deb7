package examples

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// leavesNothing runs a command that must succeed, and leave its home and its temporary folder empty.
func leavesNothing(t *testing.T, h *harness.Home, command string) string {
	t.Helper()
	output := h.MustRun(command)
	require.Empty(t, mustShell(h, `find . "$TMPDIR" -mindepth 1 ! -type d`))
	return output
}

func TestDemoNeedsNoFilesAndLeavesNone(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	output := leavesNothing(t, harness.NewHome(t), "demo")
	for _, stage := range []string{
		`outcome "success" after \d+ steps`, `SIGKILL to process \d+`, `resumes the session in the same state`, `\d+% succeed`,
		`\d+ of 40 trials changed`, `N #{40}\n`, `verify: \d+ events`, `replay: \d+ runs`,
	} {
		require.Regexp(t, stage, output)
	}
}

func TestDemoKeepsItsStoreWhenAsked(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := harness.NewHome(t)
	said := numbers(t, h.MustRun("demo", "--store", h.Store), `replay: \d+ runs and (\d+) steps`)
	require.EqualValues(t, said[0], h.Replays())

	h.Start()
	refusal := h.Run("demo", "--store", h.Store)
	require.Equal(t, 2, refusal.Status)
	require.Contains(t, refusal.Stderr, h.Store)
}

func TestDoctorOnAHeadlessMachine(t *testing.T) {
	t.Parallel()
	viewertest.NeedRendering(t)
	viewertest.NeedPrograms(t, "ffmpeg")
	h := harness.NewHome(t)
	output := leavesNothing(t, h, "doctor")
	for _, line := range []string{
		`ok +store`, `ok +engine +MuJoCo ` + mujoco.TestedVersion, `ok +version`, `ok +physics .*Euler, RK4, implicit, implicitfast`,
		`ok +plugins`, `sync +a call takes`, `ok +rendering`, `ok +video`, `warn +display .*DISPLAY`,
	} {
		require.Regexp(t, line, output)
	}
	connectAsConfigured(t, h, regexp.MustCompile(`\{"mcpServers".*`).FindString(output))
}

func TestDoctorNamesWhatIsBroken(t *testing.T) {
	t.Parallel()
	for setting, finding := range map[string]string{
		"MUJOCO_MCP_MAX_SESSIONS=many":   `FAIL +settings +MUJOCO_MCP_MAX_SESSIONS`,
		"MUJOCO_MCP_STORE=file/store":    `FAIL +store +cannot write file/store: not a directory.*--store`,
		"MUJOCO_MCP_MAX_MODEL_MB=0.0001": `FAIL +engine .*MUJOCO_MCP_MAX_MODEL_MB`,
	} {
		h := harness.NewHome(t)
		h.Write("file", "")
		h.Env = append(h.Env, setting, "XDG_CACHE_HOME="+t.TempDir())
		output := h.Run("doctor")
		require.Equal(t, 1, output.Status, setting)
		require.Regexp(t, finding, output.Stdout)
	}
}

func TestShippedStdioConfiguration(t *testing.T) {
	t.Parallel()
	configuration, err := os.ReadFile(filepath.Join(root, "docs/examples/stdio-client.json"))
	require.NoError(t, err)
	connectAsConfigured(t, newReader(t), string(configuration))
}

// connectAsConfigured starts the server as a client with this configuration would, and uses it.
func connectAsConfigured(t *testing.T, h *harness.Home, configuration string) {
	t.Helper()
	var client struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	require.NoError(t, json.NewDecoder(strings.NewReader(configuration)).Decode(&client))
	server := client.MCPServers["mujoco"]
	cmd := exec.Command("env", append([]string{server.Command}, server.Args...)...) // on the home's PATH
	cmd.Dir, cmd.Env = h.Dir, h.Env
	harness.Connect(t, &sdk.CommandTransport{Command: cmd}).Call("load_model", harness.Args{"sample": "pendulum"})
}
