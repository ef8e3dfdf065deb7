package replay

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// Deviation is how far this engine came from a record that another engine made.
type Deviation struct {
	// EngineChange says how the two differ.
	EngineChange string `json:"engine_change"`
	// State is the greatest distance from one of the Checkpoints that were reached, or nil if none was.
	State       *float64 `json:"state"`
	Checkpoints int      `json:"checkpoints"`
	// ForceN is the greatest difference in a peak or a trip.
	ForceN float64 `json:"force_N"`
	// Beyond describes the first difference that is not within tolerance, if there is one.
	Beyond string `json:"beyond_tolerance,omitempty"`

	// differs says that some bit was not the recorded one, and excess is what Beyond describes.
	differs bool
	excess  *Divergence
}

// Add takes in another deviation. Either may be nil, so use the result.
func (d *Deviation) Add(other *Deviation) *Deviation {
	if d == nil || other == nil {
		return cmp.Or(d, other)
	}
	sum := *d
	sum.Checkpoints, sum.ForceN, sum.differs = d.Checkpoints+other.Checkpoints, max(d.ForceN, other.ForceN), d.differs || other.differs
	if d.State == nil || other.State != nil && *other.State > *d.State {
		sum.State = other.State
	}
	if d.excess == nil || other.excess != nil && other.excess.precedes(d.excess) {
		sum.Beyond, sum.excess = other.Beyond, other.excess
	}
	return &sum
}

// Size gives its numbers in words.
func (d *Deviation) Size() string {
	size := "unknown in the state, which the record has only as a hash here"
	if !d.differs {
		size = "none"
	} else if d.State != nil {
		size = fmt.Sprintf("at most %.2g in the state, at %s", *d.State, wording.Count(d.Checkpoints, "checkpoint"))
	}
	if d.ForceN > 0 {
		size += fmt.Sprintf("; at most %.3g N in a peak", d.ForceN)
	}
	return size
}

// String is the note for whoever reads a record on another engine.
func (d *Deviation) String() string {
	note := fmt.Sprintf("simulated again on another engine than the record's (%s). Deviation: %s", d.EngineChange, d.Size())
	if d.Beyond != "" {
		note += ". Not within tolerance: " + d.Beyond
	}
	return note
}

// deviations gathers those that several cursors find.
type deviations struct {
	mu  sync.Mutex
	sum *Deviation
	// byRun, if not nil, has each run's engine.Deviation.Sum.
	byRun map[uint64]float64
}

func (all *deviations) add(d *Deviation) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.sum = all.sum.Add(d)
}

func (all *deviations) addToRun(run uint64, distance float64) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byRun != nil && distance > 0 {
		all.byRun[run] += distance
	}
}

func (all *deviations) total() *Deviation {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.sum
}

// Deviation covers all that the replayer's cursors have read so far. It is nil if no other engine recorded any of that.
// Replay gives its own in its result.
func (r *Replayer) Deviation() *Deviation {
	total := r.deviations.total()
	if total != nil && !total.differs {
		return total.Add(&Deviation{State: new(0.0)}) // the hashes have shown it, if no checkpoint has
	}
	return total
}

// deviationOf describes what a follower found. excess is its Excess as a divergence, or nil.
func deviationOf(change string, found engine.Deviation, excess *Divergence) *Deviation {
	d := &Deviation{EngineChange: change, Checkpoints: found.States, ForceN: found.ForceN, differs: found.Differs, excess: excess}
	if found.States > 0 {
		d.State = &found.State
	}
	if excess != nil {
		d.Beyond = fmt.Sprintf("in event %d of run %d, %s", excess.Seq, excess.Run, excess.Problem)
	}
	return d
}
