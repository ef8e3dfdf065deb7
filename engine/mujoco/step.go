package mujoco

/*
#cgo noescape shim_advance
#cgo nocallback shim_advance
#cgo noescape shim_sample
#cgo nocallback shim_sample
#cgo nocallback shim_forces_changed
#include "shim.h"
*/
import "C"

import (
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// Stretch is part of a segment of a schedule. The state before each step is measured.
type Stretch struct {
	Steps int
	// From and To are inputs: ctrl, then if MovesMocap, a pose for each mocap body.
	// The inputs are To, unless RampSteps is set: then the stretch's steps are those after the
	// first RampDone of a ramp of RampSteps from From to To.
	From, To            []float64
	MovesMocap          bool
	RampDone, RampSteps int
	// Finish also measures the state after the last step: under To, or under the next inputs of a ramp that is not over.
	Finish bool
}

// Progress is what a Stretch did.
type Progress struct {
	Taken   int
	Tripped bool
	// Met is the condition that ended the stretch, counted from 1, or 0.
	Met int
	// Peak is the guard's highest load and Force its last. WatchedPeak is the highest of the other loads.
	Peak, Force, WatchedPeak float64
}

// Visitor receives a measurement: the steps taken before it, and the channels' numbers, which are
// valid during the call only. last marks the stretch's last measurement.
type Visitor func(taken int, values []float64, last bool)

// Advance takes the stretch's steps, with the same bits as mj_step, and stops early at a trip or a
// condition. visit may be nil. progress is filled before the first visit. After an error, both tell what came before it.
func (s *Sim) Advance(stretch *Stretch, instrument *Instrument, progress *Progress, visit Visitor) error {
	c := C.ShimStretch{
		nsteps: C.int(stretch.Steps), ramp_done: C.int(stretch.RampDone), ramp_steps: C.int(stretch.RampSteps),
		moves_mocap: flag(stretch.MovesMocap), finish: flag(stretch.Finish),
	}
	instrument.prepare(stretch.Steps+1, visit != nil)
	settings := instrument.c
	status := C.shim_advance(s.c, &c, firstReal(stretch.From), firstReal(stretch.To), &settings,
		unsafe.SliceData(instrument.channels), instrument.cMasks(), unsafe.SliceData(instrument.conditions),
		firstReal(instrument.errors), firstReal(instrument.rows))
	*progress = Progress{
		Taken: int(c.taken), Tripped: c.tripped != 0, Met: int(c.met),
		Peak: float64(c.peak), Force: float64(c.force), WatchedPeak: float64(c.watched_peak),
	}
	stride := 1 + int(settings.width)
	for i := range int(c.nrows) {
		values := instrument.rows[i*stride : (i+1)*stride]
		visit(int(values[0]), values[1:], i == int(c.nrows)-1)
	}
	return s.failure(status)
}

// Sample measures the instrument's channels at the current state, which it does not change.
// The numbers are valid until the instrument's next use.
func (s *Sim) Sample(instrument *Instrument) ([]float64, error) {
	instrument.rows = resized(instrument.rows, int(instrument.c.width))
	settings := instrument.c
	status := C.shim_sample(s.c, &settings, unsafe.SliceData(instrument.channels), instrument.cMasks(), firstReal(instrument.rows))
	return instrument.rows, s.failure(status)
}

// Ready gives what Sample would, without a call into C, if the channel is part of an array that is up to date.
func (s *Sim) Ready(channel Channel, instrument *Instrument) (values []float64, ready bool) {
	d := s.c.data
	if Stage(s.c.freshness) < channel.Needs || C.mjtSize(d.ntree_awake) < s.c.model.ntree {
		return nil, false
	}
	var array *C.mjtNum
	switch channel.Kind {
	case Qpos:
		array = d.qpos
	case Qvel:
		array = d.qvel
	case SensorData:
		array = d.sensordata
	default:
		return nil, false
	}
	instrument.rows = append(instrument.rows[:0], mem.Reals(array, channel.ID+channel.Width)[channel.ID:]...)
	return instrument.rows, true
}

// ApplyWrench sets the force and the torque at a body's centre of mass, in world axes.
func (s *Sim) ApplyWrench(body int, wrench [6]float64) {
	copy(mem.Row(s.c.data.xfrc_applied, 6, body), wrench[:])
	C.shim_forces_changed(s.c)
}

// ApplyWrenchAtOrigin is ApplyWrench at the body's origin, for the stretches until ForgetOrigins. Call it once for a body.
func (s *Sim) ApplyWrenchAtOrigin(body int, wrench [6]float64) {
	s.ApplyWrench(body, wrench)
	push := &unsafe.Slice(s.c.origin_pushes, s.c.model.nbody)[s.c.norigin_pushes]
	push.body = C.int(body)
	copy(mem.Reals(&push.torque[0], 3), wrench[3:])
	s.c.norigin_pushes++
}

// ForgetOrigins stops renewing the wrenches of ApplyWrenchAtOrigin, which must then be set again or cleared.
func (s *Sim) ForgetOrigins() { s.c.norigin_pushes = 0 }
