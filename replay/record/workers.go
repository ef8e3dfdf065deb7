package record

import (
	"cmp"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// Workers is how many of some runs may be worked on side by side: one for each core, unless their states are large.
func (r *Reader) Workers(runs ...*eventlog.Run) int {
	workers := cores.Count()
	for _, run := range runs {
		workers = min(workers, r.simsAtOnce(run))
	}
	return workers
}

// FitsInOrder reports whether there is memory for inorder.Run's tasks each to simulate a run like this one.
func (r *Reader) FitsInOrder(run *eventlog.Run) bool {
	return r.simsAtOnce(run) > cores.Count()
}

// simsAtOnce judges by the run's first checkpoint, so that it needs no model.
func (r *Reader) simsAtOnce(run *eventlog.Run) int {
	// A batch's trials share their model. Damage is reported by whatever goes on to read the run.
	bytes, _ := r.stateSizes.Get(cmp.Or(run.Batch, run.Number), func() (int, error) {
		first, err := r.Log.Event(run.Number)
		if err != nil || len(first.Checkpoints) == 0 {
			return 0, err
		}
		data, err := r.Log.Blob(first.Checkpoints[0].Blob)
		return len(data), err
	})
	return engine.SimsAtOnce(int64(bytes))
}
