package engines_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// disguised gives a cheating study the arguments and configs of an honest one, whose events have the same numbers.
func disguised(t *testing.T, cheating, honest string) string {
	twins := testkit.Must(eventlog.OpenLog(honest))
	defer twins.Close()
	return claiming(t, cheating, sameEngine, func(_ *eventlog.Log, e *eventlog.Event) {
		if e.Run != 0 && e.Start == nil {
			return
		}
		twin := testkit.Must(twins.Event(e.Seq))
		require.Equal(t, e.Tool, twin.Tool)
		e.Start, e.Batch, e.Arguments = twin.Start, twin.Batch, twin.Arguments
		if !twin.ArgumentsBlob.IsZero() {
			e.ArgumentsBlob = e.Attach(testkit.Must(twins.Blob(twin.ArgumentsBlob)))
		}
		if e.Trial != nil {
			e.Trial.Study = twin.Trial.Study
		}
		if e.Tally != nil {
			e.Tally.Study = twin.Tally.Study
		}
	})
}

// keeping leaves out the checkpoints of plain calls, but those of a run's start and those that keep chooses.
func keeping(t *testing.T, store string, keep func(eventlog.Checkpoint) bool) string {
	return claiming(t, store, sameEngine, func(_ *eventlog.Log, e *eventlog.Event) {
		if e.Start == nil && e.Final || e.Guard != nil || e.Tool == "mujoco_step" {
			e.Checkpoints = slices.DeleteFunc(e.Checkpoints, func(c eventlog.Checkpoint) bool { return !keep(c) })
		}
	})
}

func onlyTheLast(c eventlog.Checkpoint) bool { return !c.Midway }

func none(eventlog.Checkpoint) bool { return false }

// logEachTrial gives the figures of docs/determinism.md.
func logEachTrial(t *testing.T, home *harness.Home, store, cheat string, rows []args) {
	least, refused := 1.0, 0
	for _, row := range rows {
		result := replay(home, store, "--run", row["run"])
		if least = min(least, *result.Deviation.State); result.Verdict == "different_engine" {
			refused++
		}
	}
	t.Logf("%s: %d of %d trials are refused alone, and the least deviation is %.0e", cheat, refused, len(rows), least)
}

func TestOnlyAnHonestStudyIsConsistent(t *testing.T) {
	t.Parallel()
	for name, x := range map[string]experiment{"peg": peg, "connector": connector, "humanoid": humanoid} {
		for kind, calls := range map[string][]args{"program": x.program, "plain": x.plain} {
			t.Run(name+" "+kind, func(t *testing.T) {
				if t.Parallel(); name == "connector" {
					testkit.Slow(t)
				}
				honest, trials := elsewhere(t), harness.Scale(x.trials, 10)
				here := onThisEngine(honest)
				x.record(t, honest, calls, trials, nil)
				result := replaysAs(here, "consistent", honest.Store)
				require.Less(t, *result.Deviation.State, 1e-8)
				require.Contains(t, result.Deviation.EngineChange, "maths")
				t.Logf("honest: %.1e at %d checkpoints", *result.Deviation.State, result.Deviation.Checkpoints)

				for cheat, set := range x.cheats {
					cheating := elsewhere(t)
					rows := x.record(t, cheating, calls, trials, set).Rows()
					forged := disguised(t, cheating.Store, honest.Store)
					result := replaysAs(here, "different_engine", forged)
					require.Greater(t, *result.Deviation.State, 1e-6, cheat)
					t.Logf("%s: %.1e", cheat, *result.Deviation.State)
					if testkit.Torture() {
						logEachTrial(t, here, forged, cheat, rows)
					}
					if kind == "plain" && (cheat == "friction" || testkit.Torture()) {
						replaysAs(here, "different_engine", keeping(t, forged, onlyTheLast))
						replaysAs(here, "different_engine", keeping(t, forged, none))
					}
				}
			})
		}
	}
}

// swing has no guard and no program, so its states are all that it states.
func swing(s *harness.Server, steps int, forces args) *harness.Reply {
	return s.Call("step", args{"session_id": "a", "nsteps": steps, "forces": forces, "include": []string{}})
}

// withoutForces hides the forces of a session's calls, and claims another engine.
func withoutForces(t *testing.T, store string) string {
	forces := regexp.MustCompile(`"forces":\{[^}]*\},`)
	return claiming(t, store, anotherLibrary, func(_ *eventlog.Log, e *eventlog.Event) {
		e.Arguments = forces.ReplaceAllString(e.Arguments, "")
	})
}

const slider = `<mujoco><worldbody><body name="b"><joint type="slide" axis="1 0 0"/><geom size=".1" mass="1"/></body></worldbody></mujoco>`

func TestLeavingCheckpointsOutHidesNothing(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	s.Call("load_model", args{"session_id": "a", "xml_string": slider})
	swing(s, 1, args{"b": []float64{1, 0, 0}})
	swing(s, 2000, args{})
	s.Call("close_session", args{"session_id": "a"})
	s.Stop()
	forged := withoutForces(t, home.Store)
	require.Contains(t, replaysAs(home, "different_engine", forged).FirstDivergence.Problem, "qpos[0]")
	require.Contains(t, replaysAs(home, "different_engine", keeping(t, forged, none)).FirstDivergence.Problem, "only its hash")
}

func TestMoreCheckpointsHideNothing(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	s.Call("load_model", args{"session_id": "a", "xml_string": slider})
	for range 10 {
		swing(s, 1, args{"b": []float64{0.1, 0, 0}}) // this moves it by 4e-7 m, which one state may be off by
		s.Call("get_snapshot", args{"session_id": "a"})
	}
	s.Stop()
	result := replaysAs(home, "different_engine", withoutForces(t, home.Store))
	require.Less(t, *result.Deviation.State, 1e-6)
	require.Contains(t, result.FirstDivergence.Problem, "add up to")
}

func TestAFineTimestepHidesNoVelocity(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	s.Call("load_model", args{"session_id": "a", "xml_string": strings.Replace(slider, "<worldbody>", `<option timestep="1e-5"/><worldbody>`, 1)})
	swing(s, 1, args{"b": []float64{5000, 0, 0}}) // this gives it 5 cm/s, and moves it by 5e-7 m
	s.Call("get_snapshot", args{"session_id": "a"})
	swing(s, 1000, args{})
	s.Stop()
	require.Contains(t, replaysAs(home, "different_engine", withoutForces(t, home.Store)).FirstDivergence.Problem, "qvel[0]")
}

func TestAChainOfForksHidesNothing(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	s.Call("load_model", args{"session_id": "a", "xml_string": slider})
	for range 4 {
		swing(s, 1, args{"b": []float64{0.1, 0, 0}})
		taken := s.Call("get_snapshot", args{"session_id": "a"})
		s.Call("close_session", args{"session_id": "a"})
		s.Call("fork", args{"seq": taken.Seq, "new_session_id": "a"})
	}
	s.Stop()
	require.Contains(t, replaysAs(home, "different_engine", withoutForces(t, home.Store)).FirstDivergence.Problem, "add up to")
}

// A restore counts as checked if the log has its snapshot, so that one's state must be more than a hash.
func TestASnapshotCannotVouchForAStateThatIsNotCompared(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	s.Call("load_model", args{"session_id": "a", "xml_string": slider})
	swing(s, 10, args{"b": []float64{1000, 0, 0}})
	var snapshot args
	s.Call("get_snapshot", args{"session_id": "a"}).Into(&snapshot)
	s.Call("restore_snapshot", args{"session_id": "a", "snapshot": snapshot})
	s.Stop()
	forged := claiming(t, withoutForces(t, home.Store), sameEngine, func(_ *eventlog.Log, e *eventlog.Event) {
		if e.Tool == "mujoco_get_snapshot" || e.Tool == "mujoco_step" {
			e.Checkpoints = nil
		}
	})
	require.Contains(t, replaysAs(home, "diverged", forged).FirstDivergence.Problem, "checkpoints")
}

func TestATapeCannotCreepAwayFromItsSource(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	s.Call("load_model", args{"session_id": "a", "sample": "peg"})
	// Each command is within tolerance of one that holds the controls, and together they move the peg by 2 mm.
	const source = "def run(sim, params):\n    for _ in range(250):\n        sim.step(1, sim.read('ctrl') + 8e-6)\n"
	s.Call("run_program", args{"session_id": "a", "program": source})
	s.Stop()
	forged := claiming(t, home.Store, anotherLibrary, func(_ *eventlog.Log, e *eventlog.Event) {
		e.Arguments = strings.Replace(e.Arguments, " + 8e-6", "", 1)
	})
	require.Contains(t, replaysAs(home, "different_engine", forged).FirstDivergence.Problem, "add up to")
}

func TestFalseResultsAreNotConsistentOnAnyEngine(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home := elsewhere(t)
	here := onThisEngine(home)
	reply := peg.record(t, home, peg.program, 1, nil)
	require.Equal(t, "success", reply.Rows()[0]["outcome"])
	source := func(old, replacement string) func(*eventlog.Log, *eventlog.Event) {
		return func(log *eventlog.Log, e *eventlog.Event) {
			text := string(testkit.Must(log.Arguments(e)))
			require.Contains(t, text, old)
			e.Arguments, e.ArgumentsBlob = strings.Replace(text, old, replacement, 1), content.Hash{}
		}
	}
	lies := map[string]struct {
		edit func(*eventlog.Log, *eventlog.Event)
		says string
	}{
		"outcome": {func(_ *eventlog.Log, e *eventlog.Event) { e.Program.Outcome = "timeout" }, `outcome is "success"`},
		"metric":  {func(_ *eventlog.Log, e *eventlog.Event) { e.Program.Metrics[0].Value *= 0.999 }, "metric seconds"},
		"peak":    {func(_ *eventlog.Log, e *eventlog.Event) { e.Guard.PeakN *= 0.999 }, "peak"},
		"mark": {func(_ *eventlog.Log, e *eventlog.Event) {
			e.Program.Marks = append(e.Program.Marks, content.Mark{Step: e.Step, Label: "seated"})
		}, "marks"},
		"trip":   {func(_ *eventlog.Log, e *eventlog.Event) { e.Guard.Tripped = !e.Guard.Tripped }, "trip"},
		"gain":   {source("0.004 *", "0.0044 *"), "does not give its tape"},
		"limit":  {source(", 12,", ", 11,"), "does not give its tape"},
		"return": {source(`return \"success`, `return \"jammed`), `outcome is "jammed"`},
	}
	claims := []func(*record.Build){sameEngine, anotherVersion, func(b *record.Build) { b.Engine.GoMaths[0]++ }}
	for name, lie := range lies {
		for _, claim := range claims {
			var run uint64
			forged := claiming(t, home.Store, claim, func(log *eventlog.Log, e *eventlog.Event) {
				if e.Program != nil {
					run = e.Run
					lie.edit(log, e)
				}
			})
			// The run alone, since the batch's own reply would give most of these away. Each claim is of another engine to one reader.
			for _, reader := range []*harness.Home{here, home} {
				result := replay(reader, forged, "--run", run)
				require.Contains(t, []string{"different_engine", "diverged"}, result.Verdict, name)
				if reader == here {
					require.Contains(t, result.FirstDivergence.Problem, lie.says, name)
				}
			}
		}
	}
}

func TestAFalsePeakOfAPlainCallIsNotConsistent(t *testing.T) {
	t.Parallel()
	home := elsewhere(t)
	peg.record(t, home, peg.plain, 1, nil)
	// Each checkpoint raises the peak by less than the tolerance, so that the whole comes to more.
	var run uint64
	forged := claiming(t, home.Store, sameEngine, func(log *eventlog.Log, e *eventlog.Event) {
		if e.Guard == nil {
			return
		}
		run = e.Run
		highest, raised := e.Guard.PeakN, 0
		for i, c := range e.Checkpoints {
			saved := testkit.Must(engine.UnpackCheckpoint(testkit.Must(log.Blob(c.Blob))))
			if c.Midway && saved.Midway.Peak == highest {
				raised++
				e.Guard.PeakN *= 1 + 0.9e-4
				saved.Midway.Peak = e.Guard.PeakN
				e.Checkpoints[i].Blob = e.Attach(saved.Pack())
			}
		}
		require.Greater(t, raised, 1)
	})
	result := replaysAs(onThisEngine(home), "different_engine", forged, "--run", run)
	require.Contains(t, result.FirstDivergence.Problem, "peak_force_N")
}

func TestAProgramUnderRealPythonIsCheckedOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	python, home := testkit.Python(t), elsewhere(t)
	here := onThisEngine(home)
	s := home.Start("--python", python)
	s.Call("load_model", on("a", args{"xml_string": pendulums}))
	source := "def run(sim, params):\n    for _ in range(60):\n        sim.step(7)\n" +
		"        sim.record('angle', sim.read('qpos[3]'))\n    sim.metric('angle', sim.read('qpos[39]'))\n"
	s.Call("run_program", on("a", args{"program": source, "python": true}))
	s.Stop()
	replaysAs(here, "consistent", home.Store)
	require.Contains(t, here.MustRun("replay", home.Store), "reported")
	replaysAs(here, "consistent", home.Store, "--python", python)

	forged := claiming(t, home.Store, sameEngine, func(_ *eventlog.Log, e *eventlog.Event) {
		if e.Program != nil {
			e.Program.Metrics[0].Value = 7
			e.Reply = regexp.MustCompile(`"angle":[^}]*`).ReplaceAllString(e.Reply, `"angle":7`)
		}
	})
	replaysAs(here, "consistent", forged)
	require.Contains(t, replaysAs(here, "different_engine", forged, "--python", python).FirstDivergence.Problem, "metric angle")
}
