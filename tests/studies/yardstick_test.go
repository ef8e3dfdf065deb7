package studies

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// connectorConfig has a value for each place that the study draws.
func connectorConfig(strategy string, at func(place string) any) object {
	return object{
		"keyframe": "pre",
		"mocap":    object{"socket": object{"pos": []any{at("mocap.socket.pos[0]"), at("mocap.socket.pos[1]"), 0.15}}},
		"friction": object{"plug": []any{at("friction.plug[0]"), 0.005, 0.0001}},
		"set":      object{"body:tool.mass": at("set.body:tool.mass"), "actuator:*.kp": object{"scale": at("set.actuator:*.kp.scale")}},
		"params":   object{"strategy": strategy, "latency": at("params.latency")},
	}
}

var connectorDistributions = object{
	"mocap.socket.pos[0]":     object{"normal": []float64{0.5, 0.0008}},
	"mocap.socket.pos[1]":     object{"normal": []float64{0, 0.0008}},
	"friction.plug[0]":        object{"uniform": []float64{0.15, 0.8}},
	"set.body:tool.mass":      object{"uniform": []float64{0.2, 0.4}},
	"set.actuator:*.kp.scale": object{"uniform": []float64{0.7, 1.5}},
	"params.latency":          object{"choice": []int{0, 1, 2, 3, 4, 5}},
}

func TestFiveConnectorStrategiesAgreeWithCPython(t *testing.T) {
	testkit.NeedTorture(t)
	t.Parallel()
	python, model := testkit.Python(t), testkit.Model(t, "connector/scene.xml")
	programs := inCheckout("tests/programs/testdata")
	home := harness.NewHome(t)
	server := home.Start()
	server.Call("load_model", object{"session_id": "s", "file_path": model})
	server.Stop()
	logBytes := func() int64 { return testkit.Must(os.Stat(home.Store + "/log.db")).Size() }
	before := logBytes()

	server = home.Start()
	var configs []object
	var ours, theirs []any
	steps := 0.0
	for _, strategy := range []string{"blind", "retry", "spiral", "admittance", "machine"} {
		config := connectorConfig(strategy, func(place string) any { return connectorDistributions[place] })
		reply := server.Call("run_trials", races(100, object{"config": config, "calls": programCall(read(programs+"/connector.py"), nil)}))
		t.Logf("%s: %v in %d bytes", strategy, reply.Get("outcomes"), len(reply.Text))
		require.EqualValues(t, 100, reply.Number("counts", "ok")+reply.Number("counts", "tripped"))
		require.Less(t, len(reply.Text), 16_000)
		for _, row := range trialsOf(server, batchOf(reply), nil) {
			configs = append(configs, connectorConfig(strategy, func(place string) any { return row[place] }))
			ours, steps = append(ours, row["outcome"]), steps+row["steps"].(float64)
		}
	}
	server.Stop()
	t.Logf("the log grew by %d bytes", logBytes()-before)
	require.Len(t, ours, 500)
	require.Less(t, float64(logBytes()-before)/steps, 30.0, "bytes for each step of a tape")

	reference := exec.Command(python, "testdata/yardstick.py", programs, model)
	reference.Stdin, reference.Stderr = bytes.NewReader(testkit.Must(json.Marshal(configs))), os.Stderr
	require.NoError(t, json.Unmarshal(testkit.Must(reference.Output()), &theirs))
	agreeing := 0
	for i := range ours {
		if ours[i] == theirs[i] {
			agreeing++
		}
	}
	t.Logf("%d of %d outcomes agree", agreeing, len(ours))
	require.GreaterOrEqual(t, agreeing, len(ours)*95/100)
}
