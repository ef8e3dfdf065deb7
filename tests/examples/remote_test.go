package examples

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestAProgramRunFromOutsideEndsAsItDoesInTheServer(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	const config = `{"mocap": {"socket": {"pos": [0.002, 0, 0]}}}`
	h := newPythonReader(t)
	h.Env = append(h.Env, "MUJOCO_MCP_STORE="+h.Store)
	var outside struct {
		Outcome string
		Steps   int `json:"steps_taken"`
		Metrics map[string]float64
	}
	printed := mustShell(h, "python docs/examples/remote_program.py sample:peg docs/examples/insert.py '"+config+"' 2>/dev/null")
	require.NoError(t, json.Unmarshal([]byte(printed), &outside), printed)

	server := h.Start()
	server.Call("load_model", harness.Args{"session_id": "inside", "sample": "peg"})
	server.Call("configure_experiment", harness.Args{"session_id": "inside", "config": json.RawMessage(config)})
	source := testkit.Must(os.ReadFile("../../docs/examples/insert.py"))
	inside := server.Call("run_program", harness.Args{"session_id": "inside", "program": string(source)})

	require.Equal(t, "success", outside.Outcome)
	require.Equal(t, inside.Get("outcome"), outside.Outcome)
	require.EqualValues(t, inside.Number("steps_taken"), outside.Steps)
	require.EqualValues(t, 2, outside.Metrics["attempts"], "the first attempt must trip")
	require.InDelta(t, inside.Number("metrics", "side_load_N"), outside.Metrics["side_load_N"], 1e-12)
	require.NotEmpty(t, inside.StateHash)
	require.Equal(t, inside.StateHash, server.Call("get_state", harness.Args{"session_id": "rig"}).StateHash)
}
