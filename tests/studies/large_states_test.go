package studies

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

const stateSetting = "MUJOCO_MCP_MAX_STATE_MB"

func sliderWith(element string) string {
	return strings.Replace(slider, "</mujoco>", element+"</mujoco>", 1)
}

func withUserData(numbers int) string {
	return sliderWith(fmt.Sprintf(`<size nuserdata="%d"/>`, numbers))
}

func oneStepTrials(trials int) object {
	return races(trials, object{"calls": []object{{"tool": "mujoco_step"}}})
}

func TestAModelWithAHugeStateIsRefused(t *testing.T) {
	t.Parallel()
	_, server := start(t)
	models := []string{
		withUserData(harness.Scale(2_200_000, 10_000_000)),
		sliderWith(fmt.Sprintf(`<sensor><jointpos joint="x" nsample="%d"/></sensor>`, harness.Scale(1_100_000, 3_000_000))),
	}
	if testkit.Torture() {
		models = append(models, sliderWith(`<sensor><user dim="40000000"/></sensor>`))
	}
	for _, model := range models {
		for range 2 { // the second time it is already compiled
			server.Fail("load_model", object{"session_id": "huge", "xml_string": model}, "the limit is 16 MB", stateSetting)
		}
	}
}

func TestWhatWasRecordedWithAHugeStateIsStillRead(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, stateSetting+"=100")
	server := home.Start("--sync", "interval")
	server.Call("load_model", object{"session_id": "s", "xml_string": withUserData(harness.Scale(300_000, 10_000_000))})
	run := server.Call("run_trials", oneStepTrials(1)).Rows()[0]["run"]
	server.Stop()

	home.Env = append(home.Env, stateSetting+"=1")
	server = home.Start("--sync", "interval")
	server.Call("step", object{"session_id": "s"})
	require.Len(t, server.Call("get_trace", object{"run": run, "signals": []string{"qpos"}}).Rows(), 2)
	require.EqualValues(t, 2, home.Replays())
}

func TestCallsThatWaitForABatchLeaveRoomForOthers(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	_, server := start(t)
	endless := races(10_000, object{"calls": programCall(race, object{"steps": 100_000}), "max_seconds": 0})
	first := server.Call("run_trials", endless)
	ctx, cancel := context.WithCancel(t.Context())
	var resumptions sync.WaitGroup
	defer resumptions.Wait()
	defer cancel()
	for range 20 {
		resumptions.Go(func() {
			_, _ = server.Try(ctx, "run_trials", object{"resume": batchOf(first), "max_seconds": 500}, object{"progressToken": 1})
		})
	}
	testkit.Await(t, "a finished trial", func() bool { return server.Progress.Load() > 0 })
	soon, stop := context.WithTimeout(ctx, patience)
	defer stop()
	trace, err := server.Try(soon, "get_trace", object{"run": first.Rows()[0]["run"], "to_step": 1, "signals": []string{"qpos"}}, nil)
	require.NoError(t, err)
	require.Len(t, trace.Rows(), 2)
}

func TestAnotherClientsProgramSurvivesBatchesOfLargeStates(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, stateSetting+"=100", "GOMAXPROCS=8")
	large := home.StartHTTP("--sync", "interval")
	large.Call("load_model", object{"session_id": "s", "xml_string": withUserData(harness.Scale(2_000_000, 10_000_000))})
	small := harness.Connect(t, &sdk.StreamableClientTransport{Endpoint: large.URL()})
	small.Call("load_model", object{"session_id": "small", "xml_string": slider})

	// It holds little, but allocates over 1 GB in all, after which a program is stopped if the server's heap has grown as much.
	const churn = "import numpy as np\ndef run(sim, params):\n    for _ in range(2000):\n        np.zeros(100_000)\n        sim.step()\n"
	var batches sync.WaitGroup
	defer batches.Wait()
	var unfinished atomic.Int32
	for range 3 {
		unfinished.Add(1)
		batches.Go(func() {
			defer unfinished.Add(-1)
			if reply, err := large.Try(t.Context(), "run_trials", oneStepTrials(6), nil); assert.NoError(t, err) {
				assert.Contains(t, reply.Text, `"ok":6`)
			}
		})
	}
	for again := true; again; again = unfinished.Load() > 0 {
		small.Call("run_program", object{"session_id": "small", "program": churn})
	}
}
