package engines_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/pegstudy"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// pendulums differ on the two engines in the last bit of a rare sine, and keep such a difference.
const pendulums = `<mujoco><option timestep="0.01" integrator="RK4"/><default><geom contype="0" conaffinity="0" size=".05"/></default>
	<worldbody><replicate count="20" offset="0 1 0" euler="0 7 0"><body><joint axis="0 1 0"/><geom pos=".3 0 0"/>
	<body pos=".3 0 0"><joint axis="0 1 0"/><geom pos=".3 0 0"/></body></body></replicate></worldbody></mujoco>`

const stepper = "def run(sim, params):\n    for _ in range(params['ticks']):\n        sim.step(7)\n    assert params['ends']\n"

func on(id string, more args) args {
	more["session_id"] = id
	return more
}

func deviationIn(reply *harness.Reply) (d deviation) {
	var whole struct{ Deviation *deviation }
	reply.Into(&whole)
	if whole.Deviation != nil {
		d = *whole.Deviation
	}
	return d
}

func isSlight(t *testing.T, d deviation) {
	t.Helper()
	require.Contains(t, d.EngineChange, "maths")
	require.NotNil(t, d.State)
	require.Less(t, *d.State, 1e-9)
	require.Empty(t, d.Beyond)
}

func TestEveryReaderWorksOnAnotherEngineAndSaysSo(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := elsewhere(t)
	s := home.Start()
	run := s.Call("load_model", on("a", args{"xml_string": pendulums})).Run
	s.Call("step", on("a", args{"nsteps": 620}))
	plain := s.Call("step", on("a", args{"nsteps": 17, "precision": 17}))
	s.Call("run_program", on("a", args{"program": stepper, "params": args{"ticks": 80, "ends": true}}))
	failed := s.Fail("run_program", on("a", args{"program": stepper, "params": args{"ticks": 20, "ends": false}}))
	s.Call("step", on("a", args{"nsteps": 10}))
	twin := s.Call("fork", args{"run": run, "step": 333, "new_session_id": "b"}).Run
	s.Call("step", on("b", args{"nsteps": 200}))
	traceOf := func(s *harness.Server) *harness.Reply {
		return s.Call("get_trace", args{"run": run, "signals": []string{"qpos[39]"}, "max_points": 2000, "precision": 17})
	}
	recorded := traceOf(s)
	require.NotContains(t, recorded.Text, "deviation")
	s.Stop()

	here := onThisEngine(home)
	s = here.Start()
	trace := traceOf(s)
	isSlight(t, deviationIn(trace))
	require.Positive(t, *deviationIn(trace).State)
	require.Len(t, trace.Rows(), 1208)
	for i, row := range trace.Rows() {
		require.InDelta(t, recorded.Rows()[i]["qpos[39]"], row["qpos[39]"], 1e-9, "the motion is chaotic, and must not run away")
	}
	attempt := s.Call("get_trace", args{"seq": failed.Seq, "signals": []string{"qpos[0]"}})
	require.Equal(t, 140.0, attempt.Number("to_step")-attempt.Number("from_step"))
	isSlight(t, deviationIn(attempt))

	for i, origin := range []args{{"seq": plain.Seq}, {"run": run, "step": 321}, {"run": run, "step": 911}} {
		id := fmt.Sprint("fork", i)
		origin["new_session_id"] = id
		isSlight(t, deviationIn(s.Call("fork", origin)))
		s.Call("step", on(id, args{"nsteps": 60}))
	}
	difference := s.Call("diff", args{"run_a": run, "run_b": twin})
	isSlight(t, deviationIn(difference))
	require.Nil(t, difference.Get("first_difference"))
	isSlight(t, deviationIn(s.Call("export", args{"runs": []uint64{run}, "format": "csv"})))
	require.Regexp(t, `another engine.*is consistent\. Its deviation: at most`, s.Call("rerun", args{"run": twin}).Text)
	require.Equal(t, "consistent", s.Call("replay", args{"run": run}).Get("verdict"))
	s.Stop()

	const note = "note: simulated again on another engine"
	require.Contains(t, here.MustRun("export", here.Store, "--run", run, "-o", "a.parquet"), note)
	require.Contains(t, here.MustRun("diff", here.Store, run, twin), note)
	require.Contains(t, here.MustRun("report", here.Store, "--run", run, "-o", "a.html"), "within tolerance, on another engine")
	require.Contains(t, read(here.Path("a.html")), "<svg")

	// The store now has runs of both engines.
	for _, reader := range []*harness.Home{here, home} {
		reader.MustRun("verify", home.Store)
		replaysAs(reader, "consistent", home.Store)
	}
	replaysAs(home, "identical", home.Store, "--run", run)
}

func TestPicturesAndVideosWorkOnAnotherEngine(t *testing.T) {
	t.Parallel()
	viewertest.NeedRendering(t)
	home := elsewhere(t)
	s := home.Start()
	run := s.Call("load_model", on("a", args{"xml_string": pendulums})).Run
	s.Call("step", on("a", args{"nsteps": 320}))
	s.Stop()
	here := onThisEngine(home)
	require.Contains(t, here.MustRun("view", here.Store, "--run", run, "-o", "a.gif", "--speed", 20, "--width", 64, "--height", 64), "Deviation: at most")
	s = here.Start()
	isSlight(t, deviationIn(s.Call("render", args{"run": run, "step": 310, "width": 64, "height": 64})))
}

// A record of a peg with another friction stands for one from another version of MuJoCo: it trips and stops at other steps.
func TestReadersFollowARecordThatThisEngineDoesNotGive(t *testing.T) {
	t.Parallel()
	press := args{"body_name": "peg", "force_limit": 20, "ctrl": args{"az": -0.023}, "ramp": true, "nsteps": 900}
	approach := args{"ctrl": args{"az": -0.007}, "nsteps": 400, "until": []args{{"signal": "joint:x", "above": 0.0001}}}
	plain := []args{call("step", approach), call("step_guarded", press)}
	program := []args{call("run_program", args{
		"program": "def run(sim, params):\n    return not sim.step_guarded('peg', 20, 900, {'az': -0.023}, ramp=True).tripped\n",
	})}
	for name, c := range map[string]struct {
		calls []args
		// frictions are the true one and the stated one.
		frictions [2]float64
	}{
		"only the record trips":         {plain, [2]float64{0.9, 0.1}},
		"only this engine trips":        {plain, [2]float64{0.1, 0.9}},
		"only the tape trips":           {program, [2]float64{0.9, 0.1}},
		"only this engine's play trips": {program, [2]float64{0.1, 0.9}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			homes := [2]*harness.Home{harness.NewHome(t), harness.NewHome(t)}
			study := func(i int) *harness.Reply {
				x := experiment{load: peg.load, config: pegstudy.Socket{X: 0.0012, Friction: c.frictions[i]}.Config()}
				return x.record(t, homes[i], c.calls, 1, nil)
			}
			recorded, _ := study(0), study(1)
			home := homes[0]
			home.Store = claiming(t, relabelled(t, home.Store, homes[1].Store), anotherVersion, unedited)
			row := recorded.Rows()[0]

			result := replaysAs(home, "different_engine", home.Store, "--run", row["run"])
			both := result.SideBySide[0]
			require.Equal(t, 1, both.Changed)
			top := strings.Split(home.Run("replay", home.Store, "--run", row["run"]).Stdout, "\n")
			require.Regexp(t, `recorded: .*1 \w+.*\n +re-simulated: .*1 \w+`, strings.Join(top[:4], "\n"))

			out := home.Run("report", home.Store, "--run", row["run"], "-o", "a.html")
			require.Equal(t, 3, out.Status, out.Stderr)
			banner, rest, _ := strings.Cut(read(home.Path("a.html")), "<h2")
			require.Contains(t, banner, "Re-simulated on this engine")
			require.Contains(t, rest, "<svg")

			var trips []any
			for _, e := range testkit.Must(eventsOf(home.Store)) {
				if e.Guard != nil && e.Guard.Tripped {
					trips = append(trips, float64(e.Step))
				}
			}
			home.Damaged = true // its batch has the other study's call
			s := home.Start()
			trace := s.Call("get_trace", args{"run": row["run"], "max_points": 5000})
			require.Len(t, trace.Rows(), int(row["steps"].(float64))+1)
			require.NotEmpty(t, deviationIn(trace).Beyond)
			var traced []any
			for _, trip := range trace.Get("trips").([]any) {
				traced = append(traced, trip.(args)["step"])
			}
			require.Equal(t, trips, traced)
			s.Call("fork", args{"run": row["run"], "step": row["steps"].(float64) - 1, "new_session_id": "f"})
		})
	}
}

func eventsOf(store string) ([]*eventlog.Event, error) {
	log := testkit.Must(eventlog.OpenLog(store))
	defer log.Close()
	return eventlog.Collect(log.Events(eventlog.EventQuery{}))
}

// relabelled gives a study of one trial the config of another's.
func relabelled(t *testing.T, store, other string) string {
	var twin *eventlog.Event
	for _, e := range testkit.Must(eventsOf(other)) {
		if e.Trial != nil {
			twin = e
		}
	}
	return claiming(t, store, sameEngine, func(_ *eventlog.Log, e *eventlog.Event) {
		if e.Trial != nil {
			e.Start, e.Arguments = twin.Start, twin.Arguments
		}
	})
}

func TestProgramsOfFormat2AreReadOnAnotherEngine(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := harness.NewHome(t)
	// Release 0.2.0 recorded both. One is honest, from MuJoCo 3.11; the other claims other maths and false outcomes.
	for bundle, rates := range map[string][2]float64{"peg-on-3.11": {0.525, 0.575}, "false-outcomes": {1, 0.575}} {
		path := testkit.Must(filepath.Abs("testdata/" + bundle + ".bundle"))
		both := replaysAs(home, "different_engine", path).SideBySide[0]
		require.Equal(t, rates, [2]float64{*both.Recorded.SuccessRate, *both.Resimulated.SuccessRate})

		require.Contains(t, home.MustRun("export", path, "--run", 4, "-o", bundle+".csv"), "another engine")
		require.Equal(t, 1+1904, strings.Count(read(home.Path(bundle+".csv")), "\n"))
		out := home.Run("report", path, "--run", 8, "-o", bundle+".html")
		require.Equal(t, 3, out.Status, out.Stderr)
		_, first, _ := strings.Cut(read(home.Path(bundle+".html")), `class="headline`)
		require.Regexp(t, `^[^%]*NOT CONFIRMED`, first, "a rate comes before the warning")
		require.Contains(t, first, "<svg")
		require.NotContains(t, read(home.Path(bundle+".html")), "leaves that step out", "this engine's loads are not the record's")
	}
}

func TestAForkFindsAStepThatAnOldProgramNoLongerReaches(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Store, home.Damaged = claiming(t, "testdata/peg-on-3.11.bundle", sameEngine, unedited), true // it lacks its batch's call
	s := home.Start()
	const run = 32 // it succeeds here at an earlier attempt than in the record
	trace := s.Call("get_trace", args{"run": run, "max_points": 5000})
	last := trace.Number("to_step")
	require.Less(t, len(trace.Rows()), int(last)-1)
	fork := s.Call("fork", args{"run": run, "step": last - 1, "new_session_id": "f"})
	require.NotEmpty(t, deviationIn(fork).Beyond)
	s.Stop()
	require.Less(t, replaysAs(home, "different_engine", home.Store, "--run", fork.Run).FirstDivergence.Seq, fork.Seq)
}

func TestAReportCountsTheCheckpointsThatReplayDoes(t *testing.T) {
	t.Parallel()
	home := elsewhere(t)
	s := home.Start("--sample", "pendulum")
	for _, ctrl := range []float64{0, 1} { // at rest, it has the same bits on both engines
		s.Call("reset", args{"session_id": "main"})
		s.Call("step", args{"session_id": "main", "nsteps": 20_000, "ctrl": []float64{ctrl}})
	}
	s.Stop()
	here := onThisEngine(home)
	counted := replaysAs(here, "consistent", home.Store).Deviation.Checkpoints
	require.Contains(t, here.MustRun("report", home.Store, "--all", "-o", "report.html"), fmt.Sprintf("at %d checkpoints", counted))
}
