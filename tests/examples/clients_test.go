package examples

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func newPythonReader(t *testing.T) *harness.Home {
	t.Helper()
	harness.Setting(t, harness.PythonSetting)
	return newReader(t)
}

// numbers returns what the pattern's groups match in text.
func numbers(t *testing.T, text, pattern string) (found []float64) {
	t.Helper()
	groups := regexp.MustCompile(pattern).FindStringSubmatch(text)
	require.NotNil(t, groups, "no %s in %s", pattern, text)
	for _, group := range groups[1:] {
		number, err := strconv.ParseFloat(group, 64)
		require.NoError(t, err)
		found = append(found, number)
	}
	return found
}

func TestCartpoleBalances(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newPythonReader(t)
	h.Env = append(h.Env, "MUJOCO_MCP_STORE="+h.Store)
	end := numbers(t, mustShell(h, "python docs/examples/cartpole.py"), `balanced for 10 s: pole at (\S+) rad, cart at (\S+) m`)
	require.InDelta(t, 0, end[0], 0.005)
	require.InDelta(t, 0, end[1], 0.05)
	require.EqualValues(t, 5000, h.Replays())
}

func TestConnectionCheckOnlyReads(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newPythonReader(t)
	h.Env = append(h.Env, "MUJOCO_MCP_TOKEN=right")
	check := "python docs/examples/check_connection.py " + h.Spawn("--transport", "streamable-http", "--port", "0", "--sample", "arm2").URL()
	before := len(h.Events())

	require.Contains(t, mustShell(h, check), "live sessions: main\n")
	refusal, err := shell(h, "MUJOCO_MCP_TOKEN=wrong "+check)
	require.Error(t, err)
	require.Contains(t, refusal, "401")
	require.NotContains(t, refusal, "Traceback")

	added := h.Events()[before:]
	require.Len(t, added, 1)
	require.Equal(t, "mujoco_list_sessions", added[0].Tool)
}

// outcome is what must not depend on where a trial ran.
type outcome struct {
	Status string  `json:"status"`
	Steps  int64   `json:"steps"`
	PeakN  float64 `json:"peak_force_N"`
}

// trialsIn returns the study's trials in some stores, by socket and attempt.
func trialsIn(t *testing.T, h *harness.Home, paths ...string) map[string]outcome {
	t.Helper()
	trials := map[string]outcome{}
	for _, path := range paths {
		for line := range strings.Lines(h.MustRun("log", path, "--runs", "--json")) {
			var run struct {
				outcome
				Metadata map[string]int
			}
			require.NoError(t, json.Unmarshal([]byte(line), &run))
			if len(run.Metadata) > 0 {
				require.NotContains(t, trials, fmt.Sprint(run.Metadata))
				require.Positive(t, run.Steps)
				trials[fmt.Sprint(run.Metadata)] = run.outcome
			}
		}
	}
	return trials
}

func TestInsertionStudy(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newPythonReader(t)
	output := mustShell(h, "python docs/examples/insertion_study.py "+h.StartHTTP().URL())
	cost := numbers(t, output, `(\d+) calls, (\d+) bytes of replies`)
	require.EqualValues(t, 3, cost[0])
	require.Less(t, cost[1], 25_000.0)
	require.Greater(t, numbers(t, output, `replay identical, (\S+) N at step`)[0], 20.0)

	whole, inserted := trialsIn(t, h, h.Store), 0
	for _, trial := range whole {
		require.Equal(t, trial.PeakN > 20, trial.Status == "tripped")
		if trial.Status == "ok" {
			require.EqualValues(t, 46*20+200, trial.Steps)
			inserted++
		}
	}
	require.Equal(t, []float64{float64(inserted), float64(len(whole))}, numbers(t, output, `(\d+) of 100 inserted in (\d+) trials`))
}

func TestTheFitFindsWhatTheTraceWasMadeWith(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	h := newPythonReader(t)
	output := mustShell(h, "mujoco-mcp run docs/examples/fit/study.json --store store -o fit.bundle")
	fit := numbers(t, output, `(?s)tip\[0\]":(\S+),"set.joint:spring.stiffness":(\S+)}.*error_N.mean +(\S+)`)
	require.InEpsilon(t, 0.42, fit[0], 0.03)
	require.InEpsilon(t, 1800, fit[1], 0.02)
	require.Less(t, fit[2], 0.07)

	mustShell(h, "mujoco-mcp report fit.bundle -o fit.html")
	top, _, _ := strings.Cut(mustShell(h, "cat fit.html"), "How the answer&#39;s trials ended")
	require.Regexp(t, `record:measured \+ record:simulated.*>record:measured\[1\]<.*dasharray.*>record:simulated\[0\]<`, top)
	require.Contains(t, top, "The seed changes nothing, so its confirmation only repeats it.")
}
