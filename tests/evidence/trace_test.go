package evidence_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

func TestTracePeakEqualsTheGuardsOnEveryRunOfTheStudy(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	s := harness.NewHome(t).Start()
	load(s, "peg", "peg")
	configs, statuses := studyConfigs(t, 100), map[any]int{}
	for _, bias := range []float64{0, 0.0015, -0.0015} {
		var retries []args
		for i := range configs {
			configs[i] = maps.Clone(configs[i])
			configs[i]["ctrl_bias"] = args{"ax": bias}
		}
		for i, row := range trials(s, configs).Rows() {
			trace := s.Call("get_trace", args{"run": row["run"], "max_points": 2})
			require.Equal(t, row["peak_force_N"], trace.Get("peaks", "load:peg", "max"), "run %v", row["run"])
			require.InDelta(t, row["peak_force_N"], slices.Max(harness.Numbers(t, column(trace.Rows(), "load:peg"))), 1e-9)
			if statuses[row["status"]]++; row["status"] == "tripped" {
				require.Equal(t, []any{args{"step": row["steps"], "body_name": "peg", "force_limit": forceLimit}}, trace.Get("trips"))
				retries = append(retries, configs[i])
			}
		}
		configs = retries
	}
	require.Greater(t, statuses["ok"], 50)
	require.Greater(t, statuses["tripped"], 20)
}

func TestWhyDidTrialNineFail(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	load(s, "peg", "peg")
	recorded := trials(s, studyConfigs(t, 12)).Rows()[9]
	s.Kill()

	s = home.Start()
	found := s.Call("get_history", args{"view": "runs", "metadata": args{"trial_id": 9}})
	require.Len(t, found.Rows(), 1)
	run := found.Rows()[0]
	for _, name := range []string{"run", "status", "steps", "peak_force_N"} {
		require.Equal(t, recorded[name], run[name], name)
	}
	require.Equal(t, "tripped", run["status"])
	trace := s.Call("get_trace", args{"run": run["run"]})
	require.Equal(t, run["steps"], trace.Get("trips", 0, "step"))
	require.Greater(t, trace.Number("peaks", "load:peg", "max"), forceLimit)
	conditions := s.Call("get_history", args{"run": run["run"]})
	require.Contains(t, conditions.Rows()[0]["arguments"], `"socket":{"pos":[0.003,0,0]}`)
	require.Less(t, len(found.Text)+len(trace.Text)+len(conditions.Text), 6000)
}

func TestTraceGivesWhatLiveCallsSaw(t *testing.T) {
	t.Parallel()
	s := harness.NewHome(t).Start()
	load(s, "a", "peg")
	config := args{"seed": 7, "sensor_noise_std": args{"force": 0.5}, "ctrl_bias": args{"ax": 0.001}}
	run := s.Call("configure_experiment", args{"session_id": "a", "config": config}).Run
	var states, wrenches []*harness.Reply
	for range 6 {
		states = append(states, s.Call("step", args{"session_id": "a", "nsteps": 30, "ctrl": args{"az": -0.01}, "precision": 9, "include": []string{"qpos", "sensors", "bodies"}}))
		wrenches = append(wrenches, s.Call("get_wrench", args{"session_id": "a", "body_name": "peg"}))
	}
	require.Positive(t, wrenches[5].Number("force_N"))
	s.Call("close_session", args{"session_id": "a"})
	signals := []string{"qpos", "sensor:force", "body:peg", "load:peg", "wrench:peg"}
	rows := s.Call("get_trace", args{"run": run, "signals": signals, "max_points": 1000}).Rows()
	require.Len(t, rows, 181)
	for i, state := range states {
		row := rows[30*(i+1)]
		require.Equal(t, state.Get("qpos", 2), row["qpos.z"])
		require.Equal(t, state.Get("sensors", "force", 1), row["sensor:force[1]"])
		require.Equal(t, state.Get("bodies", "peg", "pos", 0), row["body:peg.x"])
		require.InDelta(t, wrenches[i].Get("force_N"), row["load:peg"], 1e-9)
		require.InDelta(t, wrenches[i].Get("force_xyz_N", 2), row["wrench:peg.fz"], 1e-9)
	}
	for _, window := range [][2]int{{0, 0}, {29, 31}, {30, 30}, {45, 100}, {180, 180}} {
		part := s.Call("get_trace", args{"run": run, "signals": signals, "from_step": window[0], "to_step": window[1], "max_points": 1000})
		require.Equal(t, rows[window[0]:window[1]+1], part.Rows())
	}
}

// bounce drops a box again and again, so that the load is a few spikes in a long run. The highest is in the middle.
func bounce(s *harness.Server) (run uint64, peak float64) {
	run = load(s, "box", "box_drop")
	for _, height := range []float64{0.5, 3, 0.8} {
		s.Call("set_state", args{"session_id": "box", "qpos": []float64{0, 0, height, 1, 0, 0, 0}, "qvel": make([]float64, 6)})
		peak = max(peak, s.Call("step_guarded", args{"session_id": "box", "body_name": "box", "force_limit": 1e9, "nsteps": 4000}).Number("guard", "peak_force_N"))
	}
	return run, peak
}

func TestThinningKeepsPeaksAndRepliesStayBounded(t *testing.T) {
	t.Parallel()
	s := harness.NewHome(t).Start()
	run, peak := bounce(s)
	for _, points := range []int{1, 3, 50} {
		trace := s.Call("get_trace", args{"run": run, "max_points": points})
		steps := harness.Numbers(t, column(trace.Rows(), "step"))
		require.Len(t, steps, points)
		require.IsIncreasing(t, steps)
		require.Equal(t, peak, trace.Number("peaks", "load:box", "max"))
		require.Contains(t, steps, trace.Number("peaks", "load:box", "step"))
		require.Contains(t, trace.Get("note"), "of 12001 steps")
		if points > 1 {
			require.Subset(t, steps, []float64{0, 12000})
		}
	}
	wide := s.Call("get_trace", args{"run": run, "signals": []string{"qpos", "qvel", "body:box", "wrench:box", "load:box"}})
	require.LessOrEqual(t, len(wide.Text), 16000)
	for name := range wide.Get("peaks").(args) {
		require.Contains(t, column(wide.Rows(), "step"), wide.Get("peaks", name, "step"), name)
	}
	require.LessOrEqual(t, len(s.Call("get_trace", args{"run": run, "max_points": 5000, "max_bytes": 1000}).Text), 1000)
}

func TestTraceRefusals(t *testing.T) {
	t.Parallel()
	s := harness.NewHome(t).Start()
	run := load(s, "a", "peg")
	inside := s.Call("step", args{"session_id": "a", "nsteps": 10}).Seq
	s.Fail("get_trace", args{}, "run or session_id")
	s.Fail("get_trace", args{"run": inside}, "belongs to run")
	s.Fail("get_trace", args{"run": run, "signals": []string{"load:pge"}}, `"peg"`)
	s.Fail("get_trace", args{"run": run, "signals": []string{"qpoz"}}, `"qpos"`)
	s.Fail("get_trace", args{"run": run, "from_step": 11, "plot": true}, "steps 0 to 10")
	s.Fail("get_trace", args{"run": run, "from_step": 5, "to_step": 4, "plot": true}, "before from_step")
	many := "<mujoco><sensor>" + strings.Repeat("<clock/>", 65) + "</sensor></mujoco>"
	s.Fail("get_trace", args{"run": s.Call("load_model", args{"xml_string": many}).Run, "signals": []string{"sensors"}}, "at most 64")
	s.Fail("get_trace", args{"run": run, "signals": []string{"time"}, "plot": true}, "nothing to plot")
}

func plotOf(t *testing.T, reply *harness.Reply) image.Image {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(reply.PNG))
	require.NoError(t, err)
	// The legend repeats every colour.
	return picture.(*image.RGBA).SubImage(image.Rect(0, 0, 775, picture.Bounds().Dy()))
}

func guardRed(c color.RGBA) bool { return c.R > 190 && c.G < 110 && c.B < 110 && c.G == c.B }

func curveBlue(c color.RGBA) bool { return c.R < 130 && c.B > 150 && int(c.B) > int(c.R)+60 }

func TestPlotMarksTheLimitAndTheTrip(t *testing.T) {
	t.Parallel()
	s := harness.NewHome(t).Start()
	run := jam(t, s, "a", nil).Run
	require.Empty(t, s.Call("get_trace", args{"run": run}).PNG)
	whole := plotOf(t, s.Call("get_trace", args{"run": run, "plot": true}))
	marks, curve := viewertest.Find(whole, guardRed), viewertest.Find(whole, curveBlue)
	require.InDelta(t, curve.Min.X, marks.Min.X, 3, "the limit spans the run")
	require.InDelta(t, curve.Max.X, marks.Max.X, 3, "the trip is at its end")
	require.Greater(t, marks.Dy(), curve.Dy(), "the trip is a line from top to bottom")

	early := viewertest.Find(plotOf(t, s.Call("get_trace", args{"run": run, "plot": true, "to_step": 100})), guardRed)
	require.Greater(t, early.Dx(), 600)
	require.LessOrEqual(t, early.Dy(), 3, "before the trip there is only the limit")
}

func TestPlotKeepsASpikeInALongRun(t *testing.T) {
	t.Parallel()
	s := harness.NewHome(t).Start()
	run, _ := bounce(s)
	trace := s.Call("get_trace", args{"run": run, "plot": true, "max_points": 1})
	picture := plotOf(t, trace).(*image.RGBA)
	curve := viewertest.Find(picture, curveBlue)
	require.Greater(t, curve.Dy(), 150, "a limit far above does not flatten the curve")
	tip := viewertest.Find(picture.SubImage(image.Rect(curve.Min.X, curve.Min.Y, curve.Max.X, curve.Min.Y+3)), curveBlue)
	require.InDelta(t, trace.Number("peaks", "load:box", "step")/12000, float64(tip.Min.X-curve.Min.X)/float64(curve.Dx()), 0.01)

	// No steps, no values, and values that never change can all be drawn.
	plotOf(t, s.Call("get_trace", args{"run": run, "plot": true, "signals": []string{"ctrl", "body:box"}, "from_step": 3990, "to_step": 3999}))
	plotOf(t, s.Call("get_trace", args{"run": load(s, "still", "arm2"), "plot": true}))
}

func TestASignalThatCannotBeMeasuredIsNotTakenForAnAlteredLog(t *testing.T) {
	t.Parallel()
	const cloth = `<body name="%s" pos="0 0 %g"><flexcomp name="%[1]s" type="grid" count="3 3 1" spacing=".05 .05 .05" dim="2" radius=".01" mass=".1">
		<edge equality="true"/><contact passive="true" selfcollide="none"/></flexcomp></body>`
	s := harness.NewHome(t).Start()
	run := s.Call("load_model", args{"session_id": "s", "xml_string": `<mujoco><option integrator="implicitfast" solver="CG" jacobian="sparse"/>
		<worldbody><geom type="plane" size="1 1 .1"/>` + fmt.Sprintf(cloth, "lower", 0.01) + fmt.Sprintf(cloth, "upper", 0.04) + `</worldbody></mujoco>`}).Run
	s.Call("step", args{"session_id": "s", "nsteps": 100})
	refusal := s.Fail("get_trace", args{"run": run, "signals": []string{"load:upper"}}, "cannot be measured", "passive contact")
	require.NotContains(t, refusal.Text, "altered")
}
