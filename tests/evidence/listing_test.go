package evidence_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestRunsThatEndedWithoutAStepAreListedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	loaded := s.Call("load_model", args{"session_id": "a", "xml_string": unstable}).Run
	for i := range 3 {
		s.Call("configure_experiment", args{"session_id": "a", "config": args{"metadata": args{"trial_id": i}}})
		s.Call("reset", args{"session_id": "a"})
		s.Call("step", args{"session_id": "a"})
	}
	blowUp := args{"tool": "mujoco_step", "arguments": args{"nsteps": 1000, "ctrl": []float64{1e6}}}
	failed := s.Call("run_trials", args{"session_id": "a", "configs": []args{{}}, "calls": []args{blowUp}}).Rows()[0]
	require.Subset(t, failed, args{"status": "error", "steps": 0.0})
	load(s, "open", "pendulum")

	const told, empty = 3 + 1 + 1, 4
	require.Len(t, s.Call("get_history", args{"view": "runs"}).Rows(), told)
	require.Len(t, s.Call("get_history", args{"view": "runs", "metadata": args{"trial_id": 1}}).Rows(), 1)
	require.Len(t, s.Call("get_history", args{"view": "runs", "empty": true}).Rows(), told+empty)
	require.Len(t, s.Call("get_history", args{"view": "runs", "run": loaded}).Rows(), 1)
	require.Equal(t, told, strings.Count(home.MustRun("log", home.Store, "--runs", "--json"), "\n"))
	require.Equal(t, told+empty, strings.Count(home.MustRun("log", home.Store, "--empty", "--json"), "\n"))
	require.Contains(t, home.MustRun("export", home.Store, "--session", "a", "-o", "a.csv"), "3 runs")
	require.Contains(t, home.MustRun("export", home.Store, "--session", "a", "-o", "a.bundle"), "7 runs")
	require.Contains(t, home.MustRun("report", "a.bundle", "--all", "-o", "a.html"), "3 runs")
}

func TestANumberThatIsNoRunIsToldWhatItIs(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	run := load(s, "peg", "peg")
	step := s.Call("step", args{"session_id": "peg"}).Seq
	study := trials(s, []args{{}})
	batch, trial := uint64(study.Number("batch")), study.Rows()[0]["run"]
	for number, phrase := range map[uint64]string{
		1:         "an event (server_start) outside every run",
		step:      fmt.Sprint("belongs to run ", run),
		batch:     fmt.Sprint("it is a batch, each of whose trials is a run; the first is run ", trial),
		study.Seq: fmt.Sprint("ended batch ", batch),
		9999:      "not in this log",
	} {
		s.Fail("get_trace", args{"run": number}, phrase)
		refused(t, home.Run("log", home.Store, "--run", number), 2, phrase)
	}
	s.Fail("get_history", args{"batch": trial}, fmt.Sprint("a trial of batch ", batch))
	refused(t, home.Run("export", home.Store, "--batch", run, "-o", "x.csv"), 2, "not a batch: it is a run")
}

func TestOutcomesAreShownAndSearched(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	runs := map[string]uint64{}
	for _, id := range []string{"success", "jammed"} {
		runs[id] = load(s, id, "pendulum")
		program := "def run(sim, params):\n sim.step()\n sim.metric('depth', 0.25)\n sim.metric('ratio', float('nan'))\n return params['as']\n"
		s.Call("run_program", args{"session_id": id, "program": program, "params": args{"as": id}})
	}
	s.Stop()
	listing := home.MustRun("log", home.Store, "--outcome", "jammed")
	require.Regexp(t, `ok: jammed .* depth=0.25 ratio=NaN`, listing)
	require.NotContains(t, listing, "success")
	require.Contains(t, home.MustRun("log", home.Store), "ok: success")
	require.Contains(t, home.MustRun("log", home.Store, "--runs", "--json"),
		`"outcome":"jammed","metrics":{"depth":0.25,"ratio":null}`)

	s = home.Start()
	rows := s.Call("get_history", args{"view": "runs", "outcome": "jammed"}).Rows()
	require.Len(t, rows, 1)
	require.Subset(t, rows[0], args{"run": float64(runs["jammed"]), "outcome": "jammed", "metrics": args{"depth": 0.25, "ratio": nil}})
	events := s.Call("get_history", args{"outcome": "success", "tool": "run_program"}).Rows()
	require.Equal(t, []any{"success"}, column(events, "outcome"))
}
