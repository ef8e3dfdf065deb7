package evidence_test

import (
	"encoding/csv"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestRefusedCallsAboutOtherThingsStayOutOfABundle(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	s := h.Start()
	run := load(s, "p", "peg")
	s.Fail("load_model", args{"session_id": "p", "xml_string": `<mujoco model="SECRET"/>`}, "already exists")
	s.Fail("load_model", args{"session_id": "p", "xml": "SECRET"})
	configs := []args{{"metadata": args{"tag": "SECRET"}}}
	s.Fail("run_trials", args{"session_id": "p", "configs": configs, "calls": []args{{"tool": "fly"}}})
	s.Fail("run_trials", args{"session_id": "p", "configs": configs})
	s.Fail("run_trials", args{"session_id": "p", "configs": configs, "calls": []args{{"tool": "step", "arguments": args{"session_id": "q"}}}}, "leave it out")
	h.MustRun("export", h.Store, "--run", run, "-o", "p.bundle")
	require.NotContains(t, h.MustRun("log", "p.bundle", "--json"), "SECRET")
}

func TestAnExportedRowNeverJoinsTwoStates(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	s := h.Start()
	tripped := jam(t, s, "p", args{})
	s.Call("set_state", args{"session_id": "p", "qpos": []int{0, 0, 0}})
	h.MustRun("export", h.Store, "--run", tripped.Run, "--signal", "qpos", "--signal", "load:peg", "-o", "p.csv")
	file, err := os.Open(h.Path("p.csv"))
	require.NoError(t, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	require.Equal(t, []string{"tripped", "qpos[2]", "load:peg"}, []string{rows[0][2], rows[0][6], rows[0][7]})
	trip, edited := rows[len(rows)-2], rows[len(rows)-1]
	require.Equal(t, []string{trip[1], "false", "0.0", "0.0"}, []string{edited[1], edited[2], edited[6], edited[7]})
	peak, err := strconv.ParseFloat(trip[7], 64)
	require.NoError(t, err)
	require.Equal(t, tripped.Number("guard", "peak_force_N"), peak)
	require.Equal(t, "true", trip[2])
	require.NotEqual(t, "0", trip[6])
}

func TestPeaksKeepToOneUnit(t *testing.T) {
	t.Parallel()
	s := harness.NewHome(t).Start()
	trace := s.Call("get_trace", args{"run": jam(t, s, "p", args{}).Run, "signals": []string{"body:peg", "qpos"}})
	require.Equal(t, "body:peg.z", trace.Get("peaks", "body:peg", "column"))
	require.Negative(t, trace.Number("peaks", "qpos", "max"))
	require.Equal(t, trace.Number("peaks", "qpos", "max"), trace.Number("peaks", "qpos", "value"))
}

func TestForksOfForksAreComparedWhereTheyOverlap(t *testing.T) {
	t.Parallel()
	s := harness.NewHome(t).Start()
	root := load(s, "root", "box_drop")
	s.Call("step", args{"session_id": "root", "nsteps": 60})
	fork := func(id string, run uint64, step int) uint64 {
		s.Call("fork", args{"run": run, "step": step, "new_session_id": id})
		return s.Call("step", args{"session_id": id, "nsteps": 30}).Run
	}
	child := fork("child", root, 10)
	for _, pair := range [][2]uint64{{root, fork("grandchild", child, 10)}, {fork("sibling", root, 25), child}} {
		require.Nil(t, s.Call("diff", args{"run_a": pair[0], "run_b": pair[1]}).Get("first_difference"))
	}
}

func TestTrialsWarnOfFrictionWithNoEffect(t *testing.T) {
	t.Parallel()
	s := harness.NewHome(t).Start()
	load(s, "peg", "peg")
	require.Contains(t, trials(s, []args{{"friction": args{"floor": []int{1, 0, 0}}}}).Get("warnings", 0), "priority")
}
