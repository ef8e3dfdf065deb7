package evidence_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

// unstable diverges under a large control.
const unstable = `<mujoco><option timestep="0.1"/><worldbody><body><joint name="j" type="slide"/><geom size=".1" mass="1e-3"/></body></worldbody><actuator><motor joint="j"/></actuator></mujoco>`

func TestHistoryFilters(t *testing.T) {
	t.Parallel()
	s := harness.NewHome(t).Start()
	jammed := jam(t, s, "jam", args{"trial_id": 37, "lot": "x"})
	latched := s.Fail("step", args{"session_id": "jam"}, "latched")
	load(s, "calm", "pendulum")
	calm := s.Call("configure_experiment", args{"session_id": "calm", "config": args{"metadata": args{"trial_id": 38, "lot": "x"}}}).Run
	step := s.Call("step", args{"session_id": "calm", "nsteps": 5})
	s.Call("close_session", args{"session_id": "calm"})
	blown := s.Call("load_model", args{"session_id": "blown", "xml_string": unstable}).Run
	failure := s.Fail("step", args{"session_id": "blown", "nsteps": 1000, "ctrl": []float64{1e6}})

	for _, test := range []struct {
		query args
		want  []uint64
	}{
		{args{"view": "runs", "status": "tripped"}, []uint64{jammed.Run}},
		{args{"view": "runs", "status": "error"}, []uint64{blown}},
		{args{"view": "runs", "metadata": args{"trial_id": 37}}, []uint64{jammed.Run}},
		{args{"view": "runs", "metadata": args{"trial_id": "37"}}, []uint64{jammed.Run}},
		{args{"view": "runs", "metadata": args{"lot": "x"}, "newest_first": true}, []uint64{calm, jammed.Run}},
		{args{"view": "runs", "metadata": args{"lot": "x"}, "status": "ok"}, []uint64{calm}},
		{args{"view": "runs", "metadata": args{"lot": "x", "trial_id": 39}}, nil},
		{args{"view": "runs", "session_id": "calm", "tool": "configure_experiment"}, []uint64{calm}},
		{args{"view": "runs", "run": calm}, []uint64{calm}},
		{args{"status": "tripped"}, []uint64{jammed.Seq}},
		{args{"status": "error"}, []uint64{latched.Seq, failure.Seq}},
		{args{"tool": "step", "status": "ok"}, []uint64{step.Seq}},
		{args{"tool": "mujoco_step", "session_id": "jam"}, []uint64{latched.Seq}},
		{args{"run": calm}, []uint64{calm, step.Seq}},
		{args{"metadata": args{"lot": "x"}, "tool": "step"}, []uint64{latched.Seq, step.Seq}},
		{args{"session_id": "nobody"}, nil},
	} {
		var got []uint64
		numbered := "seq"
		if test.query["view"] == "runs" {
			numbered = "run"
		}
		for _, number := range column(s.Call("get_history", test.query).Rows(), numbered) {
			got = append(got, uint64(number.(float64)))
		}
		require.Equal(t, test.want, got, test.query)
	}
	require.Equal(t, args{
		"run": float64(jammed.Run), "session_id": "jam", "status": "tripped", "steps": jammed.Get("steps_taken"),
		"peak_force_N": jammed.Get("guard", "peak_force_N"), "metadata": args{"trial_id": 37.0, "lot": "x"}, "open": true,
		"outcome": nil, "metrics": args{}, "program_sha256": nil,
	}, s.Call("get_history", args{"view": "runs", "run": jammed.Run}).Rows()[0])
	event := s.Call("get_history", args{"seq": step.Seq})
	require.Subset(t, event.Get(), args{"hash": step.Hash, "reply": step.Text, "state_hash": step.StateHash, "client": harness.ClientName})
	s.Fail("get_history", args{"run": step.Seq}, fmt.Sprint("belongs to run ", calm))
	s.Fail("get_history", args{"status": "jammed"}, "tripped")
	require.Equal(t, "identical", s.Call("replay", args{"run": blown}).Get("verdict"), "a failure is met again")
}

// allPages follows next_after, and requires each reply to keep to a bound.
func allPages(t *testing.T, s *harness.Server, query args, name string, bound int) (numbers []float64, pages int) {
	for query = maps.Clone(query); ; {
		reply := s.Call("get_history", query)
		require.LessOrEqual(t, len(reply.Text), bound)
		numbers, pages = append(numbers, harness.Numbers(t, column(reply.Rows(), name))...), pages+1
		if query["after"] = reply.Get().(args)["next_after"]; query["after"] == nil {
			return numbers, pages
		}
		require.Contains(t, reply.Get("note"), "after")
	}
}

func TestHistoryPagesLoseAndRepeatNothing(t *testing.T) {
	t.Parallel()
	s := harness.NewHome(t).Start("--sync", "interval")
	var runs, steps []float64
	for _, id := range []string{"a", "b", "c"} {
		load(s, id, "pendulum")
		runs = append(runs, float64(s.Call("configure_experiment", args{"session_id": id, "config": args{"metadata": args{"lot": 1, "note": strings.Repeat("n", 7000)}}}).Run))
	}
	for i := range 120 {
		steps = append(steps, float64(s.Call("step", args{"session_id": []string{"c", "a", "b"}[i%3]}).Seq))
	}
	for _, test := range []struct {
		query args
		name  string
		want  []float64
		bound int
	}{
		{args{"tool": "step"}, "seq", steps, 16000},
		{args{"tool": "step", "limit": 40}, "seq", steps, 16000},
		{args{"tool": "step", "max_bytes": 2000}, "seq", steps, 2000},
		{args{"tool": "step", "metadata": args{"lot": 1}, "limit": 17}, "seq", steps, 16000},
		{args{"view": "runs", "metadata": args{"lot": 1}}, "run", runs, 16000},
	} {
		for _, test.query["newest_first"] = range []bool{false, true} {
			got, pages := allPages(t, s, test.query, test.name, test.bound)
			if test.query["newest_first"] == true {
				slices.Reverse(got)
			}
			require.Equal(t, test.want, got, test.query)
			require.Greater(t, pages, 1)
		}
	}

	// Neither a run's tags nor an event's text can break the bound.
	tagged, _ := allPages(t, s, args{"view": "runs", "metadata": args{"lot": 1}, "max_bytes": 1000}, "run", 1000)
	require.Equal(t, runs, tagged)
	big := s.Fail("step", args{"session_id": "a", "note": strings.Repeat(`"`, 30_000)})
	cut := s.Call("get_history", args{"seq": big.Seq})
	require.LessOrEqual(t, len(cut.Text), 16000)
	require.Contains(t, cut.Get("note"), "max_bytes")
	require.Len(t, s.Call("get_history", args{"seq": big.Seq, "max_bytes": 100_000}).Get("arguments", "note"), 30_000)
}
