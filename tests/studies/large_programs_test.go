package studies

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// patience is far longer than anything here takes, unless it hangs.
const patience = time.Minute

// hoarder allocates between its steps. Only two programs at a time may hold 5,000,000 numbers.
const hoarder = `import numpy as np
def run(sim, params):
    sim.step(3, {"push": 1.0})
    ballast = np.zeros(params["numbers"])
    for i in range(1900):
        sim.step(10, {"push": params["push"] * (-1) ** i})
    sim.metric("x", sim.read("joint:x.qpos"))
`

func hoarders(trials, numbers int) object {
	return races(trials, object{"calls": programCall(hoarder, object{"numbers": numbers, "push": 0.01})})
}

func TestLargeProgramsExportAsSmallOnesDo(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	trials := harness.Scale(4, 20)
	export := func(numbers int) (rows []string) {
		home, server := start(t)
		server.Call("run_trials", hoarders(trials, numbers))
		server.Stop()
		command := home.Command("export", home.Store, "--all", "--signal", "qpos", "--signal", "ctrl", "-o", "t.csv")
		command.Env = append(command.Env, "GOMAXPROCS=4")
		require.NoError(t, command.Start())
		defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
		require.NoError(t, command.Wait())
		for line := range strings.Lines(read(home.Path("t.csv"))) {
			signals, _, _ := strings.Cut(line, ",sim,") // the provenance follows
			rows = append(rows, signals)
		}
		return rows
	}
	small, large := export(1), export(5_000_000)
	require.Greater(t, len(small), trials*19_000)
	require.Len(t, large, len(small))
	for i := range small {
		if small[i] != large[i] {
			require.Equal(t, small[i], large[i], "row %d", i)
		}
	}
}

func TestDiffsOfLargeProgramsWaitForNobody(t *testing.T) {
	t.Parallel()
	_, server := start(t)
	// The runs never part, and have other configs, so a diff must simulate both to their ends.
	configs := []object{{"params": object{"unused": 1}}, {"params": object{"unused": 2}}}
	rows := server.Call("run_trials", object{"session_id": "s", "configs": configs, "calls": hoarders(0, 5_000_000)["calls"]}).Rows()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var diffs sync.WaitGroup
	for range 4 {
		diffs.Go(func() {
			reply, err := server.Try(ctx, "diff", object{"run_a": rows[0]["run"], "run_b": rows[1]["run"]}, nil)
			if assert.NoError(t, err) {
				assert.Contains(t, reply.Text, `"first_difference":null`)
			}
		})
	}
	diffs.Wait()
}

func TestALargeProgramThatFailedIsTracedToItsEnd(t *testing.T) {
	t.Parallel()
	trace := func(numbers int) any {
		_, server := start(t)
		failed := server.Fail("run_program", object{
			"session_id": "s", "program": hoarder + "    1 / 0\n", "params": object{"numbers": numbers, "push": 0.01},
		}, "ZeroDivisionError")
		return server.Call("get_trace", object{"seq": failed.Receipt.Seq, "signals": []string{"qpos", "ctrl"}}).Get("rows")
	}
	small := trace(1)
	require.NotEmpty(t, small)
	require.Equal(t, small, trace(5_000_000))
}
