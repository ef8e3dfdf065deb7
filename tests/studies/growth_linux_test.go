package studies

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// peakOf is a process's highest resident size so far, in megabytes.
func peakOf(process *os.Process) (peak int, running bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	_, rest, running := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &peak)
	return peak >> 10, running
}

func peakMegabytes(server *harness.Server) int {
	peak, _ := peakOf(server.Cmd.Process)
	return peak
}

// peakOfCommand polls, since the size that wait reports counts the parent's from before exec.
func peakOfCommand(t *testing.T, command *exec.Cmd) (peak int) {
	require.NoError(t, command.Start())
	for now, running := peakOf(command.Process); running; now, running = peakOf(command.Process) {
		peak = now
		time.Sleep(2 * time.Millisecond)
	}
	require.NoError(t, command.Wait())
	return peak
}

func TestMoreCoresAndCallsDoNotMultiplyLargeStates(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	peakWith := func(batches, trials int) int {
		home := harness.NewHome(t)
		home.Env = append(home.Env, "GOMAXPROCS=8")
		server := home.Start("--sync", "interval")
		server.Call("load_model", object{"session_id": "s", "xml_string": withUserData(2_000_000)})
		var calls sync.WaitGroup
		for range batches {
			number := batchOf(server.Call("run_trials", with(oneStepTrials(1+trials), object{"max_seconds": 0})))
			calls.Go(func() {
				reply, err := server.Try(t.Context(), "run_trials", object{"resume": number, "max_seconds": 500}, nil)
				if assert.NoError(t, err) {
					assert.Contains(t, reply.Text, `"remaining":0`)
				}
			})
		}
		calls.Wait()
		return peakMegabytes(server)
	}
	one, many := peakWith(1, 1), peakWith(harness.Scale(1, 6), harness.Scale(4, 8))
	t.Logf("%d MB, then %d MB", one, many)
	require.Less(t, many, harness.Scale(2, 3)*one)
}

// With the collector off, a process's size is all that it has ever allocated, which stands for its work.
func TestResumingAndCheckingABatchReadEachTrialOnce(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	workFor := func(trials int) (resuming, checking int) {
		home := harness.NewHome(t)
		home.Env = append(home.Env, "GOGC=off")
		server := home.Start("--sync", "interval")
		server.Call("load_model", object{"session_id": "s", "xml_string": slider})
		reply := server.Call("run_trials", races(trials, object{"max_seconds": 0, "max_bytes": 1000}))
		before := peakMegabytes(server)
		for reply.Number("remaining") > 0 {
			reply = server.Call("run_trials", object{"resume": batchOf(reply), "max_seconds": 0})
		}
		require.EqualValues(t, trials, reply.Number("counts", "ok"))
		resuming = peakMegabytes(server) - before
		server.Stop()
		checking = peakOfCommand(t, home.Command("verify", home.Store))
		t.Logf("%d trials: %d MB to resume, %d MB to check", trials, resuming, checking)
		return resuming, checking
	}
	const growth, mostGrowth = 4, 6
	trials := harness.Scale(60, 150)
	fewResuming, fewChecking := workFor(trials)
	resuming, checking := workFor(growth * trials)
	require.Less(t, resuming, mostGrowth*fewResuming)
	require.Less(t, checking, growth*fewChecking) // these include the size at the start
}

func TestMetricsNamedAfterValuesDoNotWidenATableWithoutEnd(t *testing.T) {
	t.Parallel()
	const program = `def run(sim, params):
    for i in range(10):
        sim.metric(f"at_{params['x']}_{i}", i)
    sim.metric("common", params["x"])
`
	home, server := start(t)
	trials := harness.Scale(60, 2000)
	drawn := object{"params": object{"x": object{"uniform": []float64{0, 1}}}}
	server.Call("run_trials", races(trials, object{"config": drawn, "calls": programCall(program, nil)}))
	server.Call("close_session", object{"session_id": "s"})
	home.MustRun("export", home.Store, "--all", "--per-trial", "-o", "t.csv")
	home.MustRun("export", home.Store, "--all", "--per-trial", "-o", "t.parquet")
	rows := testkit.Must(csv.NewReader(strings.NewReader(read(home.Path("t.csv")))).ReadAll())
	header := rows[0]
	require.Len(t, rows, 1+trials)
	require.Less(t, len(header), 300)
	require.Contains(t, header, "common")
	for _, row := range rows[1:] {
		metrics := map[string]any{}
		if rest := row[slices.Index(header, "other_metrics")]; rest != "" {
			require.NoError(t, json.Unmarshal([]byte(rest), &metrics))
		}
		for i, name := range header {
			if strings.HasPrefix(name, "at_") && row[i] != "" {
				metrics[name] = row[i]
			}
		}
		require.Len(t, metrics, 10)
	}
}
