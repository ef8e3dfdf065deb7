package protocol

import (
	"context"
	"encoding/json"
	"math"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func nodeModules(t *testing.T) string {
	return filepath.Join(harness.Setting(t, harness.NodeSetting), "node_modules")
}

// The suite's other scenarios need its own fixture tools, resources or prompts, or a stateful HTTP session.
func TestOfficialConformanceSuite(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	suite := filepath.Join(nodeModules(t), ".bin", "conformance")
	home := harness.NewHome(t)
	endpoint := home.StartHTTP().URL()
	for _, scenario := range []string{
		"server-initialize", "ping", "logging-set-level", "tools-list", "resources-list", "prompts-list",
		"dns-rebinding-protection",
	} {
		t.Run(scenario, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), suite, "server", "--url", endpoint, "--scenario", scenario)
			cmd.Dir = home.Dir
			output, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", output)
			require.Regexp(t, `Passed: [1-9]\d*/\d+, 0 failed`, string(output))
		})
	}
}

var officialClients = map[string]func(ctx context.Context, t *testing.T, home *harness.Home, script string, target ...string) *exec.Cmd{
	"python": func(ctx context.Context, t *testing.T, home *harness.Home, script string, target ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, harness.Setting(t, harness.PythonSetting), append([]string{"testdata/" + script + ".py"}, target...)...)
		cmd.Env = home.Env
		return cmd
	},
	"typescript": func(ctx context.Context, t *testing.T, home *harness.Home, script string, target ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "node", append([]string{"testdata/" + script + ".cjs"}, target...)...)
		cmd.Env = append(slices.Clip(home.Env), "NODE_PATH="+nodeModules(t))
		return cmd
	},
}

// clientName is how the conversations introduce themselves. A header could not hold it as it is.
const clientName = "Zoë's rig 2.0/α"

func requireConversation(t *testing.T, home *harness.Home, output *json.Decoder) {
	t.Helper()
	var seen struct {
		Server, Failure             string
		Tools                       []string
		Time                        float64
		Stepped, Restored, Repeated harness.Receipt
		Progress                    []float64
		Unknown                     struct {
			Code int
			Data map[string]harness.Receipt
		}
	}
	require.NoError(t, output.Decode(&seen))
	require.Equal(t, "mujoco-mcp", seen.Server)
	require.Subset(t, seen.Tools, []string{"mujoco_load_model", "mujoco_step_guarded", "mujoco_render"})
	require.Equal(t, 0.1, seen.Time)
	require.Equal(t, home.Events()[seen.Stepped.Seq-1].Hash, seen.Stepped.Hash)
	require.Equal(t, seen.Stepped.StateHash, seen.Restored.StateHash)
	require.Equal(t, seen.Stepped, seen.Repeated)
	require.Contains(t, seen.Failure, `unknown session "b"`)
	require.IsIncreasing(t, seen.Progress)
	isHeartbeat := func(value float64) bool { return value != math.Floor(value) }
	require.Equal(t, []float64{1, 2}, slices.DeleteFunc(seen.Progress, isHeartbeat))
	require.Equal(t, -32602, seen.Unknown.Code)
	refused := home.Events()[seen.Unknown.Data["mujoco-mcp/event"].Seq-1]
	require.Equal(t, []string{"mujoco_stepp", clientName}, []string{refused.Tool, refused.Client})
}

func TestOfficialClients(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for name, client := range officialClients {
		t.Run(name+" over stdio", func(t *testing.T) {
			t.Parallel()
			home := harness.NewHome(t)
			cmd := client(t.Context(), t, home, "conversation", harness.Binary, "--store", home.Store)
			requireConversation(t, home, startClient(t, cmd))
			require.NoError(t, cmd.Wait())
		})
		t.Run(name+" over HTTP, across a kill", func(t *testing.T) {
			t.Parallel()
			home := harness.NewHome(t)
			server := home.StartHTTP()
			cmd := client(t.Context(), t, home, "conversation", server.URL())
			input, err := cmd.StdinPipe()
			require.NoError(t, err)
			output := startClient(t, cmd)
			requireConversation(t, home, output)

			address, err := url.Parse(server.URL())
			require.NoError(t, err)
			server.Kill()
			home.StartHTTP("--port", address.Port())
			_, err = input.Write([]byte("\n"))
			require.NoError(t, err)
			require.NoError(t, input.Close())
			var state struct{ Time float64 }
			require.NoError(t, output.Decode(&state))
			require.Equal(t, 0.2, state.Time)
			events := home.Events()
			require.Equal(t, clientName, events[len(events)-1].Client)
			require.NoError(t, cmd.Wait())
		})
	}
}

func startClient(t *testing.T, cmd *exec.Cmd) *json.Decoder {
	t.Helper()
	cmd.Stderr = os.Stderr
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	return json.NewDecoder(output)
}
