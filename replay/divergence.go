package replay

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// Divergence is the first point at which re-simulation and the record disagree.
type Divergence struct {
	Seq  uint64 `json:"seq"`
	Run  uint64 `json:"run,omitzero"`
	Tool string `json:"tool,omitempty"`
	// Field and its two values are given where the record has the numbers.
	Field    string   `json:"field,omitempty"`
	Recorded *float64 `json:"recorded,omitzero"`
	Replayed *float64 `json:"replayed,omitzero"`
	Problem  string   `json:"problem"`
	// EngineChange says how this engine differs from the one that recorded the event, in ways
	// that can affect it. If it is empty, it is the log that was altered.
	EngineChange string `json:"engine_change,omitempty"`
	// Cause, for a recorded script on its own MuJoCo, is what is likely to be missing from its tape.
	Cause string `json:"cause,omitempty"`
	// LastGood is the last event that did reproduce, or 0.
	LastGood uint64 `json:"last_good_seq,omitzero"`

	// onTape says that it was found by playing a tape, with no program running.
	onTape bool
	// underPython says that it was found by running a program under real Python, whose tape is sound.
	underPython bool
	// step orders the divergences of one event. It may be 0.
	step int64
}

func (d *Divergence) setNumbers(recorded, replayed float64) {
	if sum := recorded + replayed; !math.IsNaN(sum) && !math.IsInf(sum, 0) { // JSON has no other numbers
		d.Recorded, d.Replayed = &recorded, &replayed
	}
}

// DivergenceOfDamage is the divergence for an event or a blob that does not match its hash.
func DivergenceOfDamage(damage *eventlog.Damage) *Divergence {
	return &Divergence{Seq: damage.Seq, Problem: "the log was altered or " + damage.Error()}
}

func (d *Divergence) Error() string {
	if d.Run == 0 {
		return d.Problem
	}
	cause := cmp.Or(d.Cause, "No difference in the engine can explain that, so the log was altered")
	if d.underPython {
		cause = "The physics does follow from its tape. The program may depend on a clock, on a file that was not kept, " +
			"or on randomness that it does not seed"
	}
	if d.EngineChange != "" {
		cause = "The engine differs from the one that recorded it: " + d.EngineChange
	}
	return fmt.Sprintf("event %d (%s, run %d) does not reproduce: %s. %s", d.Seq, d.Tool, d.Run, d.Problem, cause)
}

// explain completes a divergence at e, with any difference in the engine that could explain it.
func (c *Cursor) explain(e *eventlog.Event, d *Divergence) error {
	d.Seq, d.Run, d.Tool = e.Seq, e.Run, e.Tool
	d.EngineChange = cmp.Or(c.adrift, c.engines.Change(e.Seq, c.reach(e, d)))
	return d
}

func (c *Cursor) reach(e *eventlog.Event, d *Divergence) engine.Reach {
	return engine.Reach{Plugins: c.Model.UsesPlugins(), GoMaths: c.usesGoMaths(e, d)}
}

// usesGoMaths reports whether maths that varies with Go's build can be behind a divergence.
func (c *Cursor) usesGoMaths(e *eventlog.Event, d *Divergence) bool {
	if record.KindNamed(e.Tool).UsesGoMaths && !d.onTape {
		return true
	}
	config := c.Sim.Config()
	hasNoise := len(config.JointNoiseStd) > 0 || len(config.SensorNoiseStd) > 0 || config.ForceNoiseStd > 0
	// Format 1's builds did not record their maths, so only a difference in the last bits is put down to it.
	const lastBits = 1e-12
	isSlight := d.Recorded != nil && math.Abs(*d.Recorded-*d.Replayed) <= lastBits*max(1, math.Abs(*d.Replayed))
	return !c.Rules.PortableNoise && hasNoise && isSlight
}

func (c *Cursor) diverged(e *eventlog.Event, problem string) error {
	return c.explain(e, &Divergence{Problem: problem, LastGood: c.lastGood(e)})
}

// differs reports a difference whose A is the recorded value. A nil one means that only the hashes are known.
func (c *Cursor) differs(e *eventlog.Event, d *engine.Difference) error {
	if d == nil {
		return c.diverged(e, fmt.Sprintf("the state hash is %s where the record has %s", c.Sim.Hash().Short(), e.State.Short()))
	}
	found := &Divergence{LastGood: c.lastGood(e)}
	found.describe(&engine.Excess{Difference: d})
	return c.explain(e, found)
}

func (c *Cursor) lastGood(bad *eventlog.Event) uint64 {
	query := eventlog.EventQuery{Run: bad.Run, Range: eventlog.Range{From: bad.Run, To: bad.Seq - 1, NewestFirst: true}}
	if seq, err := eventlog.First(c.log.Seqs(query)); err == nil && seq != nil && bad.Start == nil {
		return *seq
	}
	return 0
}

// compare judges the physics of a whole event, not its wording.
func (c *Cursor) compare(e *eventlog.Event, outcome engine.Outcome) error {
	recorded, replayed := cmp.Or(e.Guard, &eventlog.Guard{}), cmp.Or(record.GuardOf(outcome), &eventlog.Guard{})
	wasPlayed := e.Program != nil && outcome.Result == nil && c.reelOf(e) != nil // a tape concludes nothing
	if problem := programDifference(e.Program, record.ProgramOf(outcome, c.Step())); problem != "" && !wasPlayed && c.Sim.Hash() == e.State {
		return c.diverged(e, problem)
	}
	switch {
	case c.Step() != e.Step:
		return c.differs(e, &engine.Difference{Field: "step", A: float64(e.Step), B: float64(c.Step())})
	case recorded.Tripped != replayed.Tripped && e.Program == nil && c.Sim.Hash() == e.State: // the hash covers the latch
		return record.Altered(e, "tripped is %v, which contradicts its state hash", recorded.Tripped)
	case recorded.Tripped != replayed.Tripped:
		return c.differs(e, &engine.Difference{Field: "tripped", A: asNumber(recorded.Tripped), B: asNumber(replayed.Tripped)})
	case recorded.PeakN != replayed.PeakN:
		return c.differs(e, &engine.Difference{Field: "peak_force_N", A: recorded.PeakN, B: replayed.PeakN})
	case c.Sim.Hash() != e.State:
		return c.differs(e, c.stateDifference(e))
	case e.Guard != nil && record.GuardOf(outcome) == nil:
		return record.Altered(e, "it records a peak, and no body was guarded")
	}
	return nil
}

func asNumber(flag bool) float64 {
	if flag {
		return 1
	}
	return 0
}

// programDifference says how a program's results differ from the record, or is empty.
func programDifference(recorded, replayed *eventlog.ProgramResult) string {
	switch {
	case recorded == nil && replayed == nil:
		return ""
	case recorded == nil || replayed == nil:
		return "the record and the call disagree on whether a program ran"
	case recorded.Outcome != replayed.Outcome:
		return fmt.Sprintf("the outcome is %q where the record has %q", replayed.Outcome, args.Clip(recorded.Outcome))
	case !slices.EqualFunc(recorded.Metrics, replayed.Metrics, sameMetric):
		return fmt.Sprintf("the metrics are %s where the record has %s", wording.Excerpt(replayed.Metrics), wording.Excerpt(recorded.Metrics))
	case !slices.Equal(recorded.Marks, replayed.Marks):
		return fmt.Sprintf("the marks are %s where the record has %s", wording.Excerpt(replayed.Marks), wording.Excerpt(recorded.Marks))
	case !slices.Equal(recorded.Guarded, replayed.Guarded):
		return fmt.Sprintf("it guards %s where the record has %s", wording.Excerpt(replayed.Guarded), wording.Excerpt(recorded.Guarded))
	case !slices.Equal(recorded.Moved, replayed.Moved):
		return fmt.Sprintf("it places %s where the record has %s", wording.Excerpt(replayed.Moved), wording.Excerpt(recorded.Moved))
	}
	return ""
}

func sameMetric(a, b eventlog.Metric) bool {
	return a.Name == b.Name && (a.Value == b.Value || math.IsNaN(a.Value) && math.IsNaN(b.Value))
}

// stateDifference looks for numbers behind unequal hashes: in the event's checkpoint, else in its reply.
func (c *Cursor) stateDifference(e *eventlog.Event) *engine.Difference {
	if last := len(e.Checkpoints) - 1; last >= 0 && !e.Checkpoints[last].Midway {
		if checkpoint, err := c.readCheckpoint(record.Point{Event: e, Checkpoint: e.Checkpoints[last]}); err == nil {
			return c.Model.FirstDifference(&checkpoint.State, c.Sim.State())
		}
	}
	var shown struct {
		Qpos []float64 `json:"qpos"`
		Qvel []float64 `json:"qvel"`
		Ctrl []float64 `json:"ctrl"`
	}
	asked := struct {
		Precision int `json:"precision"`
	}{reply.DefaultPrecision}
	recorded, _ := c.log.Reply(e) // without it there are no numbers to give
	arguments, _ := c.log.Arguments(e)
	if json.Unmarshal(recorded, &shown) != nil || args.DecodeKnown(arguments, &asked) != nil {
		return nil
	}
	vectors := []struct {
		name               string
		recorded, replayed []float64
	}{{"qpos", shown.Qpos, c.Sim.Qpos()}, {"qvel", shown.Qvel, c.Sim.Qvel()}, {"ctrl", shown.Ctrl, c.Sim.State().Ctrl}}
	for _, v := range vectors {
		rounded := slices.Clone(v.replayed)
		for i := range rounded {
			rounded[i] = reply.Round(rounded[i], asked.Precision)
		}
		if d := engine.CompareVectors(v.name, v.recorded, rounded); d != nil && v.recorded != nil {
			return d
		}
	}
	return nil
}

// compareCheckpoint checks that the cursor is in exactly the state that p saved.
func (c *Cursor) compareCheckpoint(p record.Point) error {
	if c.physicsChange(p.Event) != "" {
		return c.reachCheckpoint(p)
	}
	if p.OnTape { // the tape's player has compared it, if the cursor is there
		if c.midway == nil || c.event.Seq != p.Event.Seq || c.Step() != p.Step {
			return record.Altered(p.Event, "its tape does not start at the step that its run had reached")
		}
		return nil
	}
	saved, err := c.readCheckpoint(p)
	if err != nil {
		return err
	}
	difference := cmp.Or(c.Model.FirstDifference(&saved.State, c.Sim.State()), engine.RunDifference(&saved.State, c.Sim.State()))
	if difference == nil && p.Midway && c.midway != nil {
		difference = engine.CompareVectors("progress of the call", saved.Midway.Numbers(), c.midway.Numbers())
	}
	if difference != nil || saved.Hash() != c.Sim.Hash() || p.Midway != (c.midway != nil) {
		return c.differs(p.Event, difference)
	}
	return nil
}
