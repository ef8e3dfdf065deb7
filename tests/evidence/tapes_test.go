package evidence_test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// tapedProgram drops a box, and then nudges it for as long as it is told to.
const tapedProgram = `
def run(sim, params):
    sim.mark("fall")
    sim.step_guarded("box", 1, 400)
    sim.acknowledge_stop("landed")
    for tick in range(params["ticks"]):
        sim.step(30, forces={"box": [0.1 * (tick % 5), 0, 0]})
    sim.metric("ticks", params["ticks"])
    return 1 / params.get("divisor", 1) > 0
`

// tapedCalls has a short program, a failed one, and one of two pieces, each in a session of that name.
func tapedCalls(t *testing.T) (*harness.Home, map[string]*harness.Reply) {
	home, calls := harness.NewHome(t), map[string]*harness.Reply{}
	s := home.Start()
	for id, params := range map[string]args{"short": {"ticks": 9}, "failed": {"ticks": 9, "divisor": 0}, "long": {"ticks": 340}} {
		load(s, id, "box_drop")
		calls[id] = s.Send("run_program", args{"session_id": id, "program": tapedProgram, "params": params}, nil)
	}
	s.Kill()
	return home, calls
}

// onTape writes an event's tape anew, with each operation passed through edit. step is where the operation ends.
func onTape(store string, edit func(op *tape.Op, step int64)) func(*testing.T, *eventlog.Event) {
	return func(t *testing.T, e *eventlog.Event) {
		log := testkit.Must(eventlog.OpenLog(store))
		defer log.Close()
		reader := tape.NewReader(e.Tape, record.Pieces(log))
		writer := &tape.Writer{Store: func(data []byte) (content.Hash, error) { return e.Attach(data), nil }}
		writer.Begin(tape.Names{}, e.Tape.Every)
		require.NoError(t, reader.MoveTo(tape.Place{}))
		for closed := false; !closed; {
			op := *testkit.Must(reader.Next())
			closed, op.Parts = op.Kind.Closes(), slices.Clone(op.Parts)
			for i := range op.Parts {
				op.Parts[i].Values = slices.Clone(op.Parts[i].Values)
			}
			edit(&op, reader.Step())
			require.NoError(t, writer.Add(&op))
		}
		e.Tape = &writer.Index
	}
}

func TestReadingATapeRunsNoPython(t *testing.T) {
	t.Parallel()
	honest, calls := tapedCalls(t)
	gutted := harness.NewHome(t)
	gutted.Store = rewrite(t, honest.Store, func(e *eventlog.Event) {
		if e.Tape != nil {
			replacing(t, &e.Arguments, `def run`, "no Python at all")
			e.Checkpoints = nil // so that recovery has to pass through the program
		}
	})
	refused(t, gutted.Run("replay", gutted.Store), 1, "SyntaxError")

	var results [2][]any
	for i, home := range []*harness.Home{honest, gutted} {
		note := func(values ...any) { results[i] = append(results[i], values...) }
		s := home.Start()
		for _, id := range []string{"short", "failed", "long"} {
			trace := s.Call("get_trace", args{"seq": calls[id].Seq, "signals": []string{"qpos", "load:box"}, "from_step": 120})
			note(trace.Get("rows"), trace.Get("trips"), trace.Get("marks"), s.Call("get_state", args{"session_id": id}).StateHash)
			note(s.Call("render", args{"seq": calls[id].Seq, "frames": 2, "width": 128, "height": 64}).PNG)
		}
		fork := s.Call("fork", args{"run": calls["long"].Run, "step": 10_060, "new_session_id": "fork"})
		note(fork.StateHash)
		s.Stop()
		home.MustRun("export", home.Store, "--run", calls["short"].Run, "-o", "short.csv")
		_, rows := readCSV(t, home.Path("short.csv"))
		require.Greater(t, len(rows), 270)
		for _, row := range rows {
			delete(row, "last_event_sha256")
			delete(row, "program_sha256")
		}
		diff := home.Run("diff", home.Store, calls["short"].Run, calls["long"].Run).Stdout
		note(rows, regexp.MustCompile(`(?m)^(the states part|qpos, qvel).*`).FindStringSubmatch(diff)[0])
	}
	require.Equal(t, results[0], results[1])
}

func TestAForgedTapeIsAnAlteration(t *testing.T) {
	t.Parallel()
	home, calls := tapedCalls(t)
	setting := func(kind tape.Kind, from int64, name string, value float64) func(*testing.T, *eventlog.Event) {
		return onTape(home.Store, func(op *tape.Op, step int64) {
			if part := op.Find(name); op.Kind == kind && step >= from && part != nil {
				part.Values[0] = value
			}
		})
	}
	relabelled := onTape(home.Store, func(op *tape.Op, _ int64) {
		if op.Kind == tape.Mark {
			op.Parts[0].Of = "glide"
		}
	})
	withPiece := func(data []byte) func(*testing.T, *eventlog.Event) {
		return editing(func(e *eventlog.Event) { e.Tape.Pieces[0].Blob = e.Attach(data) })
	}
	refuses(t, home, func(call string) uint64 { return calls[call].Seq }, map[string]forgery{
		"a force":               {"short", setting(tape.Steps, 300, "force", 2), "the physics does not follow from its tape", false},
		"a failure's force":     {"failed", setting(tape.Steps, 300, "force", 2), "the physics does not follow from its tape", false},
		"a later piece's state": {"long", setting(tape.Checkpoint, 10_000, "qpos", 2), "where its tape has 2", false},
		"another source":        {"short", inArguments(`0\.1 \*`, "0.2 *"), "its program does not give its tape", false},
		"a long one's source":   {"long", inArguments(`0\.1 \*`, "0.2 *"), "its program does not give its tape", false},
		"a long one's metric":   {"long", editing(func(e *eventlog.Event) { e.Program.Metrics[0].Value++ }), "the metrics are", false},
		"a long one's reply":    {"long", inReply(`"printed":""`, `"printed":"ok"`), "printed", false},
		"an attempt's metric":   {"failed", editing(func(e *eventlog.Event) { e.Attempt.Program.Metrics[0].Value++ }), "the metrics are", false},
		"a mark":                {"short", relabelled, "not its tape's", true},
		"a limit":               {"short", setting(tape.Steps, 0, "limit", 0.5), "not its tape's", true},
		"a peak":                {"short", setting(tape.End, 0, "peak", 1e9), "not its tape's", true},
		"an early peak":         {"short", setting(tape.Checkpoint, 300, "peak", 0), "does not fit its guards", true},
		"the last state":        {"short", setting(tape.End, 0, "qpos", 2), "ends in another state", true},
		"a checkpoint's step":   {"short", setting(tape.Checkpoint, 0, "steps", 2), "of another step", true},
		"no tape":               {"short", editing(func(e *eventlog.Event) { e.Tape = nil }), "has no tape", true},
		"no attempt":            {"failed", editing(func(e *eventlog.Event) { e.Attempt = nil }), "but not both", true},
		"an attempt's peak":     {"failed", editing(func(e *eventlog.Event) { e.Attempt.Guard.PeakN = 0.5 }), "not its tape's", true},
		"an attempt's trip":     {"failed", editing(func(e *eventlog.Event) { e.Attempt.Program.Marks = nil }), "not its tape's", true},
		"its steps":             {"short", editing(func(e *eventlog.Event) { e.Tape.Steps++ }), "its tape has", true},
		"no pieces":             {"short", editing(func(e *eventlog.Event) { e.Tape.Pieces = nil }), "has no start", true},
		"a piece less":          {"long", editing(func(e *eventlog.Event) { e.Tape.Pieces = e.Tape.Pieces[:1] }), "has no end", true},
		"a piece's step":        {"long", editing(func(e *eventlog.Event) { e.Tape.Pieces[1].Step += 50 }), "does not start with", true},
		"no msgpack":            {"short", withPiece([]byte("tape")), "cannot be read", true},
		"a compression bomb":    {"short", withPiece(make([]byte, tape.MaxPieceBytes+1)), "at most", true},
	})

	// No difference in the interpreter's maths excuses a tape that the physics contradicts, and no reader shows it.
	forged := harness.NewHome(t)
	forged.Store = rewrite(t, home.Store, func(e *eventlog.Event) {
		if e.Tape != nil {
			setting(tape.Checkpoint, 300, "qpos", 2)(t, e)
		}
	})
	claimed := underAnotherEngine(t, forged.Store, func(f *engine.Fingerprint) { f.GoMaths[0]++ })
	s := forged.Start()
	for _, call := range calls {
		require.Equal(t, "diverged", replayed(t, home, 1, claimed, "--run", call.Run).Verdict)
		s.Fail("get_trace", args{"seq": call.Seq, "from_step": 310, "to_step": 320}, fmt.Sprint("event ", call.Seq), "its tape")
	}
	s.Fail("fork", args{"run": calls["long"].Run, "step": 310}, "its tape")
}
