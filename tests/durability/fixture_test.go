package durability

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/later"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// expectations is what the build that recorded a fixture went on to do with it.
type expectations struct {
	Engine thirdPartyEngine
	// Steps is how many a replay takes.
	Steps int64
	// Reading, Resuming and Restoring were called on the fixture's store, in that order, and Elsewhere on an empty one.
	Reading, Resuming, Restoring, Elsewhere []expectedCall
}

// thirdPartyEngine is the part of an engine's fingerprint that no change to this project can move.
type thirdPartyEngine struct{ Library, Maths string }

func presentEngine() thirdPartyEngine {
	return thirdPartyEngine{
		Library: testkit.Must(engine.HashFile(mujoco.LibraryPath())).String(),
		Maths:   content.Sum(fmt.Append(nil, mujoco.LibmSamples())).String(),
	}
}

type expectedCall struct {
	Tool      string
	Arguments json.RawMessage
	Key       string         `json:",omitempty"`
	Fails     bool           `json:",omitempty"`
	StateHash string         `json:",omitempty"`
	State     *physicalState `json:",omitempty"`
	Rows      []args         `json:",omitempty"`
}

type physicalState struct {
	Time             float64
	Qpos, Qvel, Ctrl []float64
	Sensors          map[string]any
}

func (c expectedCall) send(s *harness.Server) *harness.Reply {
	if c.Key != "" {
		return s.Send(c.Tool, c.Arguments, harness.Key(c.Key))
	}
	return s.Send(c.Tool, c.Arguments, nil)
}

// wideFixture is unpacked in a home of its own, whose store is the fixture's. No Python is on its PATH.
type wideFixture struct {
	*harness.Home
	expectations
	// isElsewhere says that the home has another MuJoCo, CPU or C library than the one that recorded it.
	isElsewhere bool
}

func openWideFixture(t *testing.T, path string) wideFixture {
	archive := testkit.Must(zip.OpenReader(path))
	defer archive.Close()
	f := wideFixture{Home: harness.NewHome(t)}
	require.NoError(t, os.CopyFS(f.Dir, archive))
	require.NoError(t, json.Unmarshal(testkit.Must(fs.ReadFile(archive, "expected.json")), &f.expectations))
	f.Env = append(f.Env, "PATH="+t.TempDir())
	f.isElsewhere = f.Engine != presentEngine()
	return f
}

// requireReplay returns the steps replayed. Only another engine excuses other bits, and nothing excuses a divergence.
func requireReplay(h *harness.Home, path string, isElsewhere bool) int64 {
	h.T.Helper()
	var result struct {
		Verdict string
		Steps   int64
	}
	out := h.Run("replay", path, "--json")
	require.NoError(h.T, json.Unmarshal([]byte(out.Stdout), &result), out.Stderr)
	if !isElsewhere || !slices.Contains([]string{"consistent", "different_engine"}, result.Verdict) {
		require.Equal(h.T, "identical", result.Verdict, out.Stdout)
	}
	return result.Steps
}

// When the tested MuJoCo moves, the old fixtures go on being checked to a tolerance, and a new one must pin the bits.
func TestAFixtureWasRecordedOnThisEngine(t *testing.T) {
	t.Parallel()
	isOwn := func(path string) bool { return !openWideFixture(t, path).isElsewhere }
	if !slices.ContainsFunc(testkit.Must(filepath.Glob("testdata/format-*-wide.zip")), isOwn) {
		testkit.Missing(t, "the engine that recorded a fixture", "build as .ci/run does, or record one with -new-fixture")
	}
}

func TestAFixtureOutlivesItsMuJoCo(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	laterMuJoCo := later.MuJoCo(t)
	for _, path := range testkit.Must(filepath.Glob("testdata/format-*-wide.zip")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			f := openWideFixture(t, path)
			f.Env, f.isElsewhere = append(f.Env, laterMuJoCo), true
			resumesAndRestores(t, f)
		})
	}
}

// A fixture is never recorded again: every later release must read it as it is.
func TestWideFixturesVerifyReplayAndGoOn(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	if *newFixture != "" {
		recordFixture(t)
	}
	paths := testkit.Must(filepath.Glob("testdata/format-*-wide.zip"))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		for name, check := range map[string]func(*testing.T, wideFixture){
			"reading": readsWhole, "resuming": resumesAndRestores, "snapshots in new sessions": restoresElsewhere,
		} {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				t.Parallel()
				check(t, openWideFixture(t, path))
			})
		}
	}
}

func readsWhole(t *testing.T, f wideFixture) {
	requireEveryFeature(t, f.Store)
	require.True(t, slices.ContainsFunc(f.Events("--session", "played"), func(e harness.Event) bool {
		return strings.Contains(string(e.Arguments), `"push"`)
	}))
	testkit.Must(verifyBundle(testkit.Must(os.ReadFile(f.Path(bundleName)))))
	for _, path := range []string{f.Store, bundleName} {
		f.MustRun("verify", path, "--seal", "seal.txt")
		require.Equal(t, f.Steps, requireReplay(f.Home, path, f.isElsewhere), path)
	}
	if eventlog.IsStore(f.Path("sibling")) {
		f.MustRun("verify", "sibling")
		require.Positive(t, requireReplay(f.Home, "sibling", f.isElsewhere))
	}
	for _, session := range []string{"peg", "urdf", "hand", "sleep"} {
		f.MustRun("report", bundleName, "--session", session, "-o", session+".html")
	}
}

func resumesAndRestores(t *testing.T, f wideFixture) {
	s := f.Start()
	for _, call := range f.Reading {
		rows := f.requireAsRecorded(t, s, call).Rows()
		require.Len(t, rows, len(call.Rows), "%s", call.Arguments)
		for i := 0; i < len(rows) && !f.isElsewhere; i++ {
			require.Subset(t, rows[i], call.Rows[i], "%s", call.Arguments) // a later release may add columns
		}
	}
	for _, call := range f.Resuming {
		reply := f.requireAsRecorded(t, s, call)
		if f.isElsewhere {
			continue
		}
		require.Equal(t, call.StateHash, reply.StateHash, "%s %s", call.Tool, call.Arguments)
		if call.State != nil {
			require.Equal(t, call.State.Sensors, reply.Get("sensors"), "a resumed run keeps its noise to the bit")
		}
	}
	// A restore starts a run in the present format, which may hash the same state in another way.
	for _, call := range f.Restoring {
		f.requireAsRecorded(t, s, call)
	}
	s.Stop()
	f.MustRun("verify", f.Store, "--seal", "seal.txt")
	require.Greater(t, requireReplay(f.Home, f.Store, f.isElsewhere), f.Steps)
}

func restoresElsewhere(t *testing.T, f wideFixture) {
	writeAbsoluteModel(t)
	h := harness.NewHome(t)
	s := h.Start()
	for _, call := range f.Elsewhere {
		f.requireAsRecorded(t, s, call)
	}
	h.Replays()
}

func (f wideFixture) requireAsRecorded(t *testing.T, s *harness.Server, call expectedCall) *harness.Reply {
	t.Helper()
	reply := call.send(s)
	require.Equal(t, call.Fails, reply.IsError, "%s %.200s\n%s", call.Tool, call.Arguments, reply.Text)
	// Another version wakes the bodies that slept, and they then move otherwise.
	if call.State == nil || f.isElsewhere && strings.Contains(string(call.Arguments), `"session_id": "sleep"`) {
		return reply
	}
	var got physicalState
	reply.Into(&got)
	want := *call.State
	// Noise is not state. A new run draws it under the present rules, so two readings differ by two draws.
	noiseStd, tolerance := map[string]float64{"angle": 0.01, "imu": 0.2}, 1e-12
	if f.isElsewhere {
		tolerance = 1e-6
		require.InDeltaSlice(t, slices.Concat(want.Qpos, want.Qvel), slices.Concat(got.Qpos, got.Qvel), tolerance, "%s", call.Arguments)
		got.Qpos, got.Qvel = want.Qpos, want.Qvel
	}
	for name, reading := range want.Sensors {
		require.InDeltaSlice(t, asList(reading), asList(got.Sensors[name]), tolerance+6*noiseStd[name], "%s of %s", name, call.Arguments)
	}
	want.Sensors, got.Sensors = nil, nil
	require.Equal(t, want, got, "%s %s", call.Tool, call.Arguments)
	return reply
}

func asList(reading any) []any {
	if list, isList := reading.([]any); isList {
		return list
	}
	return []any{reading}
}

func TestTheFirstFixtureVerifiesReplaysAndGoesOn(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	require.NoError(t, os.CopyFS(h.Store, os.DirFS("testdata/format-1")))
	bundle, seal := filepath.Join(h.Store, bundleName), filepath.Join(h.Store, "seal.txt")
	requireEveryFeature(t, h.Store)
	testkit.Must(verifyBundle(testkit.Must(os.ReadFile(bundle))))
	isElsewhere := openWideFixture(t, "testdata/format-1-wide.zip").isElsewhere
	for _, path := range []string{h.Store, bundle} {
		h.MustRun("verify", path, "--seal", seal)
		require.Greater(t, requireReplay(h, path, isElsewhere), int64(20000))
	}

	arm, s := h.Events("--session", "arm"), h.Start()
	resumed := s.Call("get_state", readArm)
	require.Equal(t, arm[len(arm)-1].StateHash, resumed.StateHash)
	snapshot := json.RawMessage(testkit.Must(os.ReadFile(filepath.Join(h.Store, "snapshot.json"))))
	s.Call("restore_snapshot", in("arm", args{"snapshot": snapshot}))
	s.Call("step", in("arm", args{"nsteps": 5}))
	require.Equal(t, resumed.Text, s.Call("get_state", readArm).Text)
	s.Stop()
	h.MustRun("verify", h.Store, "--seal", seal)
}

func requireEveryFeature(t *testing.T, store string) {
	requireEvents(t, store, map[string]func(*eventlog.Event) bool{
		"a trial":             func(e *eventlog.Event) bool { return e.Start != nil && e.Start.Batch != 0 },
		"a fork":              func(e *eventlog.Event) bool { return e.Start != nil && e.Start.Origin != nil },
		"a trip":              func(e *eventlog.Event) bool { return e.Guard != nil && e.Guard.Tripped },
		"a midway checkpoint": func(e *eventlog.Event) bool { return len(e.Checkpoints) > 0 && e.Checkpoints[0].Midway },
		"a pruning":           func(e *eventlog.Event) bool { return e.Pruning != nil },
		"a repeat":            func(e *eventlog.Event) bool { return e.Repeats != 0 },
	})
}

// requireEvents requires that a store or a bundle has an event of each description.
func requireEvents(t *testing.T, path string, described map[string]func(*eventlog.Event) bool) {
	log := testkit.Must(eventlog.OpenLog(path))
	defer log.Close()
	events := testkit.Must(eventlog.Collect(log.Events(eventlog.EventQuery{})))
	for name, fits := range described {
		require.True(t, slices.ContainsFunc(events, fits), name)
	}
}
