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
)

// This file has what a replay asks of a record from another engine, beyond what any cursor compares.

// noteDeviation takes in what was found on another engine. d may be nil.
func (r *Result) noteDeviation(d *Deviation) {
	if d == nil || !d.differs {
		return
	}
	if r.Deviation = r.Deviation.Add(d); d.excess != nil {
		_ = r.Note(d.excess) // it returns only what is no divergence
	} else if r.Verdict == Identical {
		r.Verdict = Consistent
	}
}

// concludeDeviation follows the replay of some runs.
func (j *job) concludeDeviation(runs []*eventlog.Run) {
	for _, run := range runs {
		if sum, tolerance := j.found.byRun[run.Number], engine.RunTolerance(run.Steps); sum > tolerance {
			d := &Divergence{Seq: run.Last, Run: run.Number, EngineChange: j.found.total().EngineChange, step: math.MaxInt64}
			d.Problem = fmt.Sprintf("the distances of the run's states add up to %.2g, and the tolerance is %.2g", sum, tolerance)
			if last, err := j.Log.Event(run.Last); err == nil {
				d.Tool = last.Tool
			}
			j.found.add(deviationOf(d.EngineChange, engine.Deviation{Differs: true}, d))
		}
	}
	j.result.noteDeviation(j.found.total())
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
