package programs

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestEachCaseAgreesWithCPythonAndSurvivesAKillAReplayAndAFork(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, c := range readCases(t, "cases.json") {
		t.Run(c.Program, func(t *testing.T) {
			t.Parallel()
			expected, home := c.underCPython(t), harness.NewHome(t)
			server := home.Start()
			actual := c.inServer(t, server)
			requireSameResult(t, expected, actual)

			server.Kill()
			server = home.Start()
			require.Equal(t, actual.StateHash, server.Call("get_state", object{"session_id": "a"}).StateHash)

			middle := expected.StepsTaken / 2
			server.Call("fork", object{"run": actual.Run, "step": middle, "new_session_id": "b"})
			forked := server.Call("get_state", object{"session_id": "b", "include": "qpos[0]", "precision": 17})
			whole := server.Call("get_trace", object{"run": actual.Run, "signals": "qpos[0]", "precision": 17, "max_points": 100_000})
			require.Len(t, whole.Rows(), expected.StepsTaken+1)
			require.Equal(t, whole.Rows()[middle]["qpos[0]"], forked.Get("signals", "qpos[0]"))
			server.Call("step", object{"session_id": "b", "nsteps": 3})
			require.EqualValues(t, expected.StepsTaken+3, home.Replays())
		})
	}
}

// These programs were written knowing only "Python with numpy". Those on the samples are quick enough for every run.
func TestProgramsWrittenWithoutSightOfTheSubsetAgreeWithCPython(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for _, c := range readCases(t, "unseen.json") {
		if isSample := strings.HasPrefix(c.Model, "sample:"); !harness.Scale(isSample, true) {
			continue
		}
		t.Run(c.Program, func(t *testing.T) {
			t.Parallel()
			expected, home := c.underCPython(t), harness.NewHome(t)
			requireSameResult(t, expected, c.inServer(t, home.Start()))
			require.EqualValues(t, expected.StepsTaken, home.Replays())
		})
	}
}

// inServer runs the case in a new session "a".
func (c programCase) inServer(t *testing.T, server *harness.Server) *harness.Reply {
	server.Call("load_model", object{"session_id": "a", "file_path": c.modelPath(t)})
	server.Call("configure_experiment", object{"session_id": "a", "config": c.Config})
	return server.Call("run_program", program(c.source()))
}

func requireSameResult(t *testing.T, expected result, actual *harness.Reply) {
	t.Helper()
	// Contact amplifies the last bits in which numpy's sums differ from ours.
	near := func(expected float64) float64 { return 1e-6 * max(math.Abs(expected), 1) }
	var outcome struct{ Outcome *string }
	actual.Into(&outcome)
	require.Equal(t, expected.Outcome, outcome.Outcome)
	require.EqualValues(t, expected.StepsTaken, actual.Number("steps_taken"))
	require.Equal(t, expected.printed, actual.Get("printed"))
	peak, _ := actual.Get("guard", "peak_force_N").(float64) // with nothing guarded it is null, and the reference's is 0
	require.InDelta(t, expected.PeakN, peak, near(expected.PeakN))
	require.Len(t, actual.Get("metrics"), len(expected.Metrics))
	for name, value := range expected.Metrics {
		require.InDelta(t, value, actual.Number("metrics", name), near(value), name)
	}
	require.Len(t, actual.Get("marks"), len(expected.Marks))
	for i, mark := range expected.Marks {
		require.Equal(t, object{"step": mark[0], "label": mark[1]}, actual.Get("marks", i))
	}
}
