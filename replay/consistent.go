package replay

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// This file has what a replay asks of a record from another engine, beyond what any cursor compares.

// noteDeviation takes in what was found on another engine. d may be nil.
func (r *Result) noteDeviation(d *Deviation) {
	if r.Compared = r.Compared.Add(d); d == nil || !d.differs {
		return
	}
	if r.Deviation = r.Deviation.Add(d); d.excess != nil {
		_ = r.Note(d.excess) // it returns only what is no divergence
	} else if r.Verdict == Identical {
		r.Verdict = Consistent
	}
}

// drift is the sum of a run's distances, and the steps that it was found over.
type drift struct {
	sum   float64
	steps int64
}

// concludeDeviation follows the replay of some runs, which are in order. A run that takes over a state takes over
// its origin's drift too, or else each link in a chain of forks could move the state by the whole tolerance.
func (j *job) concludeDeviation(runs []*eventlog.Run) error {
	if j.found.total() == nil {
		return nil
	}
	drifts := map[uint64]drift{}
	for _, run := range runs {
		origin, err := j.originRun(run)
		if err != nil {
			return err
		}
		whole := drift{drifts[origin].sum + j.found.byRun[run.Number], drifts[origin].steps + run.Steps}
		drifts[run.Number] = whole
		if tolerance := engine.RunTolerance(whole.steps); whole.sum > tolerance {
			d := &Divergence{Seq: run.Last, Run: run.Number, EngineChange: j.found.total().EngineChange, step: math.MaxInt64}
			d.Problem = fmt.Sprintf("the distances of its states and commands add up to %.2g, and the tolerance is %.2g", whole.sum, tolerance)
			if last, err := j.Log.Event(run.Last); err == nil {
				d.Tool = last.Tool
			}
			j.found.add(deviationOf(d.EngineChange, engine.Deviation{Differs: true}, d))
		}
	}
	j.result.noteDeviation(j.found.total())
	return nil
}

// originRun is the run whose state another took over, or 0 if the log has none.
func (j *job) originRun(run *eventlog.Run) (uint64, error) {
	if !record.KindNamed(run.Tool).TakesOverState {
		return 0, nil
	}
	first, err := j.Log.Event(run.Number)
	if err != nil {
		return 0, err
	}
	origin, _, err := j.OriginOf(first)
	if origin == nil {
		return 0, err
	}
	return origin.Run, nil
}

// checkEnd follows a run's last event. A state that the record has only as a hash cannot be compared within
// a tolerance, so leaving out checkpoints would hide any deviation.
func (c *Cursor) checkEnd() error {
	steps := c.follower.Unanchored(c.Sim)
	endsTrial := c.First.Start.Batch != 0 && !c.event.IsError && c.event.Tape == nil
	if c.adrift == "" || c.Model.MayEndUnstored(steps, endsTrial) {
		return nil
	}
	d := &Divergence{Seq: c.event.Seq, Run: c.event.Run, Tool: c.event.Tool, EngineChange: c.adrift, step: math.MaxInt64}
	d.Problem = fmt.Sprintf("the state after the last %d steps has other bits, and the record has only its hash", steps)
	return c.tolerate(d)
}

// NearReply is what Result.Note takes for a reply of another engine that differs from this one's, but only Loosely.
type NearReply struct{ EngineChange string }

func (n *NearReply) Error() string { return "a reply differs within tolerance: " + n.EngineChange }

// snapshotMembers depend on MuJoCo's version. Package audit holds them to the event's state hash.
var snapshotMembers = []string{"mujoco_version", "components", "state", "state_hash", "negative_zeros", "sleep"}

// Loosely widens the tolerance for a tool's reply by what another engine may change in it.
func Loosely(tool string, exactly reply.Tolerance) reply.Tolerance {
	return func(place, name string, recorded, expected jsontext.Value) bool {
		isSnapshot := tool == calls.GetSnapshot.Name && place == "" && slices.Contains(snapshotMembers, name)
		return exactly(place, name, recorded, expected) || isSnapshot || numbersAreNear(recorded, expected)
	}
}

// numbersAreNear compares two numbers, or two lists of them. A reply's rounding may fall on either side.
func numbersAreNear(recorded, expected jsontext.Value) bool {
	if recorded.Kind() == '[' && expected.Kind() == '[' {
		return slices.EqualFunc(reply.Elements(recorded), reply.Elements(expected), numbersAreNear)
	}
	a, aErr := strconv.ParseFloat(string(recorded), 64)
	b, bErr := strconv.ParseFloat(string(expected), 64)
	if areCounts := !strings.ContainsAny(string(recorded)+string(expected), ".eE"); aErr != nil || bErr != nil || areCounts {
		return reply.Equal(recorded, expected)
	}
	return engine.Near(a, b) || math.Abs(a-b) < 1.5*math.Pow10(-reply.DefaultPrecision)
}
