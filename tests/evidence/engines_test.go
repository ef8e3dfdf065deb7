package evidence_test

import (
	"archive/zip"
	"os"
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

// format1Home has the store that the first release recorded.
func format1Home(t *testing.T) *harness.Home {
	archive := testkit.Must(zip.OpenReader("../durability/testdata/format-1-wide.zip"))
	defer archive.Close()
	home := harness.NewHome(t)
	require.NoError(t, os.CopyFS(home.Dir, archive))
	return home
}

func anotherLibrary(f *engine.Fingerprint) { f.Library[0]++ }

// underAnotherEngine rewrites a store so that it claims another engine, in its provenance replies too.
func underAnotherEngine(t *testing.T, store string, claim func(*engine.Fingerprint)) string {
	log := testkit.Must(eventlog.OpenLog(store))
	defer log.Close()
	var was, is engine.Fingerprint
	return rewrite(t, store, func(e *eventlog.Event) {
		if !e.Build.IsZero() {
			build := testkit.Must(record.RecordedBuild(log, e.Build))
			was = build.Engine
			claim(&build.Engine)
			is, e.Build = build.Engine, e.Attach(content.Pack(build))
		}
		if e.Tool == record.Provenance.Name {
			replacing(t, &e.Reply, was.Library.String(), is.Library.String())
		}
	})
}

func inArguments(pattern, replacement string) func(*testing.T, *eventlog.Event) {
	return func(t *testing.T, e *eventlog.Event) { replacing(t, &e.Arguments, pattern, replacement) }
}

// bothPeaks understates a trip in the event and in its reply alike.
func bothPeaks(t *testing.T, e *eventlog.Event) {
	e.Guard.PeakN = 9.5
	numberAfter(`"peak_force_N":`, "9.5")(t, e)
}

func TestWhatIsWrongOnAnyEngineIsAnAlteration(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	l := newLedger(t)
	honest := underAnotherEngine(t, l.Store, anotherLibrary)
	l.MustRun("verify", honest)
	require.Equal(t, "identical", replayed(t, l.Home, 0, honest).Verdict)
	refuses(t, l.Home, l.seqOf, map[string]forgery{
		"arguments against the config": {"configure", inArguments(`0\.004`, "0.009"), "its arguments give", true},
		"arguments against metadata":   {"configure", inArguments(`"lot":7`, `"lot":8`), "metadata.lot", true},
		"a reset's metadata":           {"reset", editing(func(e *eventlog.Event) { e.Start.Metadata = `{"lot":8}` }), "its session had", true},
		"a fork's config":              {"fork", inArguments(`\[1,2\]`, "[3,4]"), "force_noise_std", true},
		"a fork's origin":              {"fork", editing(func(e *eventlog.Event) { e.Start.Origin.Step-- }), "origin", true},
		"an origin elsewhere":          {"fork", editing(func(e *eventlog.Event) { e.Start.Origin.Store = "/gone" }), "origin", true},
		"a load's model":               {"load", inArguments(`"peg"`, `"arm2"`), "another model", true},
		"a restored snapshot":          {"restore", inArguments(`(steps\\":)\d+`, "${1}1"), "snapshot", true},
		"the config's hash":            {"configure", editing(func(e *eventlog.Event) { e.Start.ConfigHash[0]++ }), "hash that it claims", true},
		"the model's hash":             {"load", editing(func(e *eventlog.Event) { e.Start.Model[0]++ }), "model hash", true},
		"a checkpoint's state":         {"reset", editing(func(e *eventlog.Event) { e.State[0]++ }), "checkpoint", true},
		"a checkpoint's step":          {"snapshot", editing(func(e *eventlog.Event) { e.Checkpoints[0].Step++ }), "checkpoint", true},
		"a trip flag":                  {"guarded", editing(func(e *eventlog.Event) { e.Guard.Tripped = false }), "nothing stopped it", true},
		"a peak under its limit":       {"guarded", bothPeaks, "a peak of 9.5 N and a limit of 20 N", true},
		"a limit":                      {"guarded", inArguments(`"force_limit":20`, `"force_limit":10`), "force_limit", true},
		"steps":                        {"step", inArguments(`"nsteps":5`, `"nsteps":6`), "5 of its 6 steps", true},
		"a program's trip":             {"program", editing(func(e *eventlog.Event) { e.Guard.Tripped = false }), "trip flag", true},
		"steps under a latch":          {"state", editing(func(e *eventlog.Event) { e.Tool = "mujoco_step" }), "while the guard is latched", true},
		"a peak with no guard":         {"step", editing(func(e *eventlog.Event) { e.Guard = &eventlog.Guard{} }), "has guarded a body", true},
		"a mark's step":                {"program", editing(func(e *eventlog.Event) { e.Program.Marks[0].Step = -1 }), "not within its steps", true},
		"a trip's force":               {"program", editing(func(e *eventlog.Event) { e.Program.Marks[1].ForceN = 9.5 }), "with 9.5 N, does not fit", true},
		"an acknowledgement": {"program", editing(func(e *eventlog.Event) {
			e.Program.Marks[0].Kind = content.AcknowledgeMark
		}), "had not tripped", true},
		"older rules":    {"reset", editing(func(e *eventlog.Event) { e.Start.Rules = 0 }), "rules", true},
		"a trial's draw": {"trial", editing(func(e *eventlog.Event) { e.Trial.Drawn = `{"mocap.socket.pos[0]":0.009}` }), "drew 0.009", true},
		"a rerun's call": {"repeated call", editing(func(e *eventlog.Event) {
			e.Arguments, e.ArgumentsBlob = `{"program":"def run(sim, params): return True"}`, content.Hash{}
		}), "not call 0 of its batch", true},
		"a trial's tags": {"trial", func(t *testing.T, e *eventlog.Event) {
			e.Start.Metadata = `{"lot":8}`
			inArguments(`"lot":7`, `"lot":8`)(t, e)
		}, "its batch gives", true},
	})
}

func TestAKeysHolderCannotSignAForgeryIntoEvidence(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	jammed := jam(t, s, "a", nil)
	s.Stop()
	forged := rewrite(t, underAnotherEngine(t, home.Store, anotherLibrary), func(e *eventlog.Event) {
		if e.Seq == jammed.Seq {
			bothPeaks(t, e)
		}
	})
	log := testkit.Must(eventlog.OpenLog(forged))
	defer log.Close()
	key := testkit.Must(eventlog.LoadKey(home.Path("own.key")))
	var bundle strings.Builder
	require.NoError(t, log.WriteBundle(t.Context(), &bundle, []uint64{jammed.Run}, key))
	path := home.Write("forged.bundle", bundle.String())
	refused(t, home.Run("verify", path, "--signer", key.Public), 1, "a peak of 9.5 N and a limit of 20 N")
	refused(t, home.Run("replay", path), 1, "diverged")
	refused(t, home.Run("report", path, "--all", "-o", "forged.html"), 1, "a peak of 9.5 N")
}

const pidModel = `<mujoco><extension><plugin plugin="mujoco.pid"><instance name="pid"><config key="kp" value="4"/></instance></plugin></extension>
<worldbody><body><joint name="j" type="slide"/><geom size=".1"/></body></worldbody>
<actuator><plugin joint="j" plugin="mujoco.pid" instance="pid"/></actuator></mujoco>`

func TestOnlyADifferenceThatCanAffectTheRunExcusesADivergence(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	step := func(id string) *harness.Reply {
		return s.Call("step", args{"session_id": id, "nsteps": 10, "ctrl": []float64{0.5}})
	}
	load(s, "plain", "pendulum")
	plain := step("plain")
	later := step("plain")
	s.Call("load_model", args{"session_id": "pid", "xml_string": pidModel})
	plugged := step("pid")
	load(s, "program", "pendulum")
	programmed := s.Call("run_program", args{"session_id": "program", "program": "def run(sim, params):\n    sim.step(10, [0.5])\n"})
	s.Stop()
	forged := rewrite(t, home.Store, func(e *eventlog.Event) {
		if e.Seq == plain.Seq || e.Seq == plugged.Seq || e.Seq == programmed.Seq {
			replacing(t, &e.Arguments, `0\.5`, "0.9")
		}
	})
	// The exit statuses for the plain run, the one with a plugin, and the program.
	for name, c := range map[string]struct {
		claim    func(*engine.Fingerprint)
		statuses [3]int
	}{
		"library":       {anotherLibrary, [3]int{3, 3, 3}},
		"plugins":       {func(f *engine.Fingerprint) { f.Plugins[0]++ }, [3]int{1, 3, 1}},
		"Go's maths":    {func(f *engine.Fingerprint) { f.GoMaths[0]++ }, [3]int{1, 1, 3}},
		"only its name": {func(f *engine.Fingerprint) { f.MuJoCoVersion, f.Platform = "3.1.0", "darwin/arm64" }, [3]int{1, 1, 1}},
	} {
		claimed := underAnotherEngine(t, forged, c.claim)
		for i, call := range []*harness.Reply{plain, plugged, programmed} {
			d := replayed(t, home, c.statuses[i], claimed, "--run", call.Run).FirstDivergence
			require.Equal(t, call.Seq, d.Seq, name)
			require.NotEqual(t, *d.Recorded, *d.Replayed, name)
		}
		// An excused divergence hides no alteration in another run.
		replayed(t, home, min(c.statuses[0], c.statuses[1], c.statuses[2]), claimed)
	}

	// Nor does it hide one that follows it in its own run.
	twice := rewrite(t, underAnotherEngine(t, forged, anotherLibrary), func(e *eventlog.Event) {
		if e.Seq == later.Seq {
			numberAfter(`"steps_taken":`, "11")(t, e)
		}
	})
	require.Equal(t, later.Seq, replayed(t, home, 1, twice).FirstDivergence.Seq)
}
