// Package viewer shows states of a model: in a window, as PNG pictures and as movies.
//
// All drawing happens in other processes, so this package needs no display libraries, and a crash
// in a graphics driver costs only the picture. A program that uses a Renderer must call RunIfChild
// first thing in main (or TestMain).
package viewer

import (
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
)

// Frame is all that a window shows at one moment.
type Frame struct {
	// State is mjSTATE_INTEGRATION.
	State []float64
	// Ctrl is the control as commanded. Without it the window has no sliders.
	Ctrl    []float64
	Running bool
	// RealTimeFactor is simulated time over wall time. It is shown while Running.
	RealTimeFactor float64
	// Guard and RuntimeError are shown as they are, unless empty.
	Guard, RuntimeError string
	// Timeline marks a recording, which can be searched but not changed.
	Timeline *Timeline
}

// Timeline is a place in a recording: Step runs from 0 to Steps. Speed 1 is real time.
type Timeline struct {
	Step, Steps int64
	Speed       float64
}

func (f Frame) clone() Frame {
	f.State, f.Ctrl = slices.Clone(f.State), slices.Clone(f.Ctrl)
	if f.Timeline != nil {
		f.Timeline = new(*f.Timeline)
	}
	return f
}

func checkState(model *engine.Model, state []float64) error {
	if len(state) != model.StateSize {
		return fmt.Errorf("the state has %d numbers, and this model's has %d", len(state), model.StateSize)
	}
	for i, position := range state[1 : 1+model.NQ] { // time comes first
		if math.IsNaN(position) || math.IsInf(position, 0) {
			return fmt.Errorf("qpos[%d] is %v, so the state cannot be drawn", i, position)
		}
	}
	return nil
}
