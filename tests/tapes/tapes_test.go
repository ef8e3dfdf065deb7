// Package tapes checks, through the real binary, that what a program did is kept and can be read.
// Forged tapes are in tests/evidence, which has the means to forge.
package tapes

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestMain(m *testing.M) { harness.Main(m) }

type args = harness.Args

// swing fills three pieces. Its control changes every 100 steps.
const swing = `
def run(sim, params):
    for tick in range(250):
        if tick % 60 == 0:
            sim.mark(f"tick {tick}")
        sim.step(100, [tick % 7 * 0.1 - 0.3], ramp=tick % 2 == 1)
    return 1 / params.get("divisor", 1) > 0
`

// swingByCalls is the same motion as a schedule.
func swingByCalls() (segments []args) {
	for tick := range 250 {
		segments = append(segments, args{"nsteps": 100, "ctrl": []float64{float64(float64(tick%7)*0.1) - 0.3}, "ramp": tick%2 == 1})
	}
	return segments
}

func load(s *harness.Server, id, sample string) {
	s.Call("load_model", args{"session_id": id, "sample": sample})
}

func event(t *testing.T, store string, seq uint64) *eventlog.Event {
	log := testkit.Must(eventlog.OpenLog(store))
	defer log.Close()
	e, err := log.Event(seq)
	require.NoError(t, err)
	return e
}

func TestEveryStepOfAProgramReadsAsThatOfPlainCalls(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	call := func(id, tool string, arguments args) *harness.Reply {
		load(s, id, "pendulum")
		s.Call("step", args{"session_id": id, "nsteps": 7})
		arguments["session_id"] = id
		return s.Send(tool, arguments, nil)
	}
	plain := call("plain", "step", args{"segments": swingByCalls()})
	ran := call("ran", "run_program", args{"program": swing})
	failed := call("failed", "run_program", args{"program": swing, "params": args{"divisor": 0}})
	require.Equal(t, plain.StateHash, ran.StateHash)
	require.Contains(t, failed.Text, "ZeroDivisionError")
	require.Len(t, event(t, home.Store, ran.Seq).Tape.Pieces, 3)

	// These lie before, at and after checkpoints and the borders of pieces.
	for _, from := range []int{7, 56, 57, 58, 10_006, 10_007, 10_008, 24_990} {
		trace := func(call *harness.Reply) any {
			window := args{"seq": call.Seq, "signals": []string{"qpos", "ctrl"}, "from_step": from, "to_step": min(from+30, 25_007), "precision": 17}
			return s.Call("get_trace", window).Get("rows")
		}
		expected := trace(plain)
		require.Equal(t, expected, trace(ran), from)
		require.Equal(t, expected, trace(failed), from)
		fork := func(call *harness.Reply) string {
			defer s.Call("close_session", args{"session_id": "fork"})
			return s.Call("fork", args{"run": call.Run, "step": from, "new_session_id": "fork"}).StateHash
		}
		require.Equal(t, fork(plain), fork(ran), from)
	}

	// A trace to the run's end is measured on all cores.
	for from, marks := range map[int]int{0: 5, 6100: 3} {
		whole := func(run uint64) *harness.Reply {
			return s.Call("get_trace", args{"run": run, "signals": "qpos", "from_step": from, "precision": 17})
		}
		expected, trace := whole(plain.Run), whole(ran.Run)
		require.Equal(t, expected.Get("ranges"), trace.Get("ranges"))
		require.Len(t, trace.Get("marks"), marks)
	}
	require.EqualValues(t, 2*25_007+7, home.Replays())
}

func TestAProgramGivesTheSameTapeInASessionAndInATrial(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	load(s, "a", "pendulum")
	batch := s.Call("run_trials", args{"session_id": "a", "trials": 2, "calls": args{"tool": "run_program", "arguments": args{"program": swing}}})
	expected := event(t, home.Store, s.Call("run_program", args{"session_id": "a", "program": swing}).Seq).Tape
	require.EqualValues(t, 50, expected.Every)
	for _, row := range batch.Rows() {
		require.Equal(t, expected, event(t, home.Store, uint64(row["run"].(float64))+1).Tape)
	}
}

// forgetful does not acknowledge its trip.
const forgetful = `
def run(sim, params):
    sim.mark("fall")
    sim.step_guarded("box", params.get("limit", 1), 400)
    sim.metric("height", sim.read("qpos[2]"))
    sim.step(10)
    return True
`

func TestWhatAFailedProgramDidStaysOnRecord(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	load(s, "twin", "box_drop")
	twin := s.Call("step_guarded", args{"session_id": "twin", "body_name": "box", "force_limit": 1, "nsteps": 400, "precision": 17})
	steps, peak := twin.Number("steps_taken"), twin.Number("guard", "peak_force_N")
	load(s, "a", "box_drop")
	before := s.Call("get_state", args{"session_id": "a"})
	failed := s.Fail("run_program", args{"session_id": "a", "program": forgetful}, "latched")
	require.Equal(t, before.StateHash, failed.StateHash)
	require.Equal(t, peak, s.Call("get_history", args{"tool": "run_program"}).Rows()[0]["peak_force_N"])
	s.Kill() // the tape is as durable as its event

	var logged struct{ Attempt json.RawMessage }
	lines := strings.Split(home.MustRun("log", home.Store, "--json"), "\n")
	require.NoError(t, json.Unmarshal([]byte(lines[failed.Seq-1]), &logged))
	require.JSONEq(t, fmt.Sprintf(`{"steps_taken": %v, "peak_force_N": %v, "tripped": true, "metrics": {"height": %v},
		"marks": [{"step": 0, "label": "fall"}, {"step": %[1]v, "kind": "trip", "label": "box", "force_N": %[2]v, "force_limit": 1}]}`,
		steps, peak, twin.Number("qpos", 2)), string(logged.Attempt))

	s = home.Start()
	trace := s.Call("get_trace", args{"seq": failed.Seq})
	require.Equal(t, []float64{steps, peak}, []float64{trace.Number("trips", 0, "step"), trace.Number("peaks", "load:box", "max")})
	require.Equal(t, before.StateHash, s.Call("get_state", args{"session_id": "a"}).StateHash)
	require.Nil(t, s.Call("get_history", args{"view": "runs", "session_id": "a"}).Rows()[0]["peak_force_N"])

	// In a study its peak counts, and its report shows the trip.
	batch := s.Call("run_trials", args{"session_id": "a", "trials": 1, "calls": args{"tool": "run_program", "arguments": args{"program": forgetful}}})
	require.Equal(t, []any{"error", peak}, []any{batch.Rows()[0]["status"], batch.Rows()[0]["peak_force_N"]})
	s.Stop()
	home.MustRun("report", home.Store, "--batch", batch.Get("batch"), "-o", "study.html")
	require.Contains(t, string(testkit.Must(os.ReadFile(home.Path("study.html")))), fmt.Sprintf("tripped at step %v", steps))
	home.Replays()
}

func TestTapesGoWhereTheirRunsGo(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	load(s, "kept", "pendulum")
	kept := s.Call("run_program", args{"session_id": "kept", "program": swing})
	s.Fail("run_program", args{"session_id": "kept", "program": swing, "params": args{"divisor": 0}})
	load(s, "pruned", "box_drop")
	pruned := s.Fail("run_program", args{"session_id": "pruned", "program": forgetful})
	s.Call("close_session", args{"session_id": "pruned"})
	s.Stop()
	piece := event(t, home.Store, pruned.Seq).Tape.Pieces[0].Blob

	home.MustRun("export", home.Store, "--run", kept.Run, "-o", "kept.bundle")
	home.MustRun("backup", home.Store, "copy")
	home.MustRun("prune", home.Store, "--run", pruned.Run)
	for _, record := range []string{"kept.bundle", "copy", home.Store} {
		home.MustRun("verify", record)
		require.Contains(t, home.MustRun("replay", record), "identical")
	}
	log := testkit.Must(eventlog.OpenLog(home.Store))
	defer log.Close()
	require.False(t, log.HasBlob(piece))
}

func TestAProgramThatEditsAndNeverStepsIsStoredInPieces(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	s := home.Start()
	s.Call("load_model", args{"session_id": "a", "xml_string": `<mujoco><worldbody><body><joint name="j"/><geom size=".1"/></body></worldbody>
		<actuator>` + strings.Repeat(`<motor joint="j"/>`, 500) + `</actuator></mujoco>`})
	ran := s.Call("run_program", args{"session_id": "a", "program": `
import numpy as np
def run(sim, params):
    random = np.random.default_rng(1)
    for _ in range(700):
        sim.step(0, random.normal(size=500))
    sim.step(120)
`})
	require.Greater(t, len(event(t, home.Store, ran.Seq).Tape.Pieces), 3)
	for _, step := range []int{20, 110} {
		require.InDelta(t, 0.002*float64(step), s.Call("fork", args{"run": ran.Run, "step": step}).Number("time"), 1e-9)
	}
	home.Replays()
}

func TestAProgramOfFormat2IsReadWithoutAStoredTape(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	archive := testkit.Must(zip.OpenReader("../durability/testdata/format-2-wide.zip"))
	defer archive.Close()
	home := harness.NewHome(t)
	require.NoError(t, os.CopyFS(home.Dir, archive))
	s := home.Start()
	failures, successes := 0, 0
	for _, logged := range home.Events() {
		e := event(t, home.Store, logged.Seq)
		require.Nil(t, e.Tape)
		if e.Tool != "mujoco_run_program" || e.Run == 0 || e.IsError && !e.Failure {
			continue
		}
		trace := s.Call("get_trace", args{"seq": e.Seq, "signals": "time", "precision": 17})
		from, to := trace.Number("from_step"), trace.Number("to_step")
		if e.Failure {
			require.Contains(t, logged.Reply, fmt.Sprintf("after %v steps", to-from))
			failures++
		} else if middle := int(from+to) / 2; middle > int(from) {
			inside := s.Call("get_trace", args{"run": e.Run, "signals": "qpos[0]", "from_step": middle, "to_step": middle, "precision": 17})
			s.Call("fork", args{"run": e.Run, "step": middle, "new_session_id": "fork"})
			fork := s.Call("get_state", args{"session_id": "fork", "precision": 17})
			s.Call("close_session", args{"session_id": "fork"})
			require.Equal(t, inside.Number("ranges", "qpos[0]", "last"), fork.Number("qpos", 0))
			successes++
		}
	}
	require.Positive(t, min(failures, successes))
}
