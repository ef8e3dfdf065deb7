package evidence_test

import (
	"fmt"
	"image/gif"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// crashing drives the peg down as far as its params say, and raises if the guard trips.
const crashing = `def run(sim, params):
    sim.mark("descend")
    sim.metric("aim", params["aim"])
    sim.record("aim", params["aim"])
    if sim.step_guarded("peg", 60, 300, {"az": params["aim"]}, ramp=True).tripped:
        raise RuntimeError("the guard tripped")
    return "success"
`

func TestAFailedTrialKeepsAllThatItDid(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	viewertest.NeedRendering(t)
	home := harness.NewHome(t)
	s := home.Start()
	load(s, "peg", "peg")
	call := args{"tool": "run_program", "arguments": args{"program": crashing}}
	configs := []args{{"params": args{"aim": -0.005}}, {"params": args{"aim": -0.08}}}
	batch := s.Call("run_trials", args{"session_id": "peg", "configs": configs, "calls": []args{call}})
	gentle, crashed := batch.Rows()[0], batch.Rows()[1]
	run, steps, peak := crashed["run"], crashed["steps"].(float64), crashed["peak_force_N"].(float64)
	require.Equal(t, "error", crashed["status"])
	require.Greater(t, peak, 60.0)
	require.Equal(t, 118.0, steps)

	trace := s.Call("get_trace", args{"run": run})
	require.InDelta(t, peak, trace.Number("ranges", "load:peg", "max"), 1e-6)
	require.Equal(t, steps, trace.Number("trips", 0, "step"))
	require.Equal(t, -0.08, s.Call("get_trace", args{"run": run, "signals": []string{"record:aim"}}).Number("ranges", "record:aim", "last"))
	difference := s.Call("diff", args{"run_a": gentle["run"], "run_b": run})
	require.Equal(t, steps, difference.Number("steps_b"))
	require.Empty(t, difference.Get("calls"), "both made the same call")
	s.Fail("fork", args{"run": run, "step": 50}, "inside the program that failed")
	require.Regexp(t, `error +118 +71\.338`, home.MustRun("log", home.Store, "--runs"))

	home.MustRun("export", home.Store, "--batch", batch.Get("batch"), "-o", "study.bundle")
	home.MustRun("export", "study.bundle", "--run", run, "-o", "steps.csv")
	_, rows := readCSV(t, home.Path("steps.csv"))
	require.Len(t, rows, int(steps)+1)
	last := rows[len(rows)-1]
	require.InDelta(t, peak, last.number(t, "load:peg"), 1e-6)
	require.Equal(t, "true", last["tripped"])
	home.MustRun("export", "study.bundle", "--per-trial", "--signal", "qpos", "-o", "trials.csv")
	header, rows := readCSV(t, home.Path("trials.csv"))
	require.Equal(t, []float64{steps, -0.08}, []float64{rows[1].number(t, "steps"), rows[1].number(t, "aim")})
	require.InDelta(t, peak, rows[1].number(t, "peak_force_N"), 1e-6)
	for _, name := range slices.DeleteFunc(header, func(name string) bool { return !strings.HasPrefix(name, "qpos") }) {
		require.Equal(t, last[name], rows[1][name], "the trial's last %s", name)
	}

	home.MustRun("view", "study.bundle", "--run", run, "--width", 64, "--height", 48, "-o", "crash.gif")
	require.Len(t, testkit.Must(gif.DecodeAll(strings.NewReader(read(t, home.Path("crash.gif"))))).Image, 4)
	saysInOrder(t, reportOn(t, home, "study.bundle"), "highest force on a guarded body is 71.3", fmt.Sprintf("Run %v, trial 1", run),
		"118 steps", "the guard tripped", "tripped at step 118", "aim-0.08", "Trip and end: step 118", "descend",
		"11871.34error")
}
