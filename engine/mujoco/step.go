package mujoco

/*
#cgo noescape shim_advance
#cgo nocallback shim_advance
#cgo noescape shim_sample
#cgo nocallback shim_sample
#cgo noescape mj_contactForce
#cgo nocallback mj_contactForce
#include "shim.h"
*/
import "C"

import "unsafe"

// ChannelKind is a kind of quantity that an Instrument records.
type ChannelKind int

// The kinds of channel. A Pose is a position and a quaternion. A Wrench is the load (the sum
// of the contact force magnitudes), then the force and the torque in world axes.
const (
	Time    ChannelKind = C.SHIM_TIME
	Qpos    ChannelKind = C.SHIM_QPOS
	Qvel    ChannelKind = C.SHIM_QVEL
	Ctrl    ChannelKind = C.SHIM_CTRL
	Reading ChannelKind = C.SHIM_SENSOR
	Pose    ChannelKind = C.SHIM_POSE
	Wrench  ChannelKind = C.SHIM_WRENCH
)

// Channel is one quantity. ID is the sensor of a Reading, or the body of a Pose or a Wrench.
type Channel struct {
	Kind ChannelKind
	ID   int
}

// Width is how many numbers a channel has.
func (m *Model) Width(channel Channel) int {
	switch channel.Kind {
	case Qpos:
		return m.NQ
	case Qvel:
		return m.NV
	case Ctrl:
		return m.NU
	case Reading:
		return m.Sensors.Items[channel.ID].Dim
	case Pose, Wrench:
		return C.SHIM_WRENCH_WIDTH
	default:
		return 1
	}
}

// Instrument is what is measured at each state: a guard, channels, both or neither.
type Instrument struct {
	guardBody  int
	forceLimit float64
	channels   []C.ShimChannel
	masks      []uint8
	width      int
	rows       []float64
}

// NoGuard is the guard body of an Instrument without a guard.
const NoGuard = -1

// NewInstrument prepares to stop at a load above forceLimit on guardBody, and to record channels.
func (m *Model) NewInstrument(guardBody int, forceLimit float64, channels []Channel) Instrument {
	instrument := Instrument{guardBody: guardBody, forceLimit: forceLimit}
	if guardBody != NoGuard {
		instrument.masks = m.Subtree(guardBody)
	}
	for _, channel := range channels {
		width, mask := m.Width(channel), len(instrument.masks)/len(m.Bodies.Items)
		if channel.Kind == Wrench {
			instrument.masks = append(instrument.masks, m.Subtree(channel.ID)...)
		}
		instrument.channels = append(instrument.channels,
			C.ShimChannel{kind: C.ShimChannelKind(channel.Kind), id: C.int(channel.ID), width: C.int(width), mask: C.int(mask)})
		instrument.width += width
	}
	return instrument
}

func (i *Instrument) cMasks() *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(i.masks)) }

// Stretch is part of a segment of a control schedule. The state before each step is measured.
type Stretch struct {
	Steps int
	// The command is To, unless RampSteps is set: then the stretch's steps are those after the
	// first RampDone of a ramp of RampSteps from From to To.
	From, To            []float64
	RampDone, RampSteps int
	// Finish also measures the state after the last step, under To.
	Finish bool
}

// Progress is what a Stretch did. After a trip, Force is the load that tripped the guard.
type Progress struct {
	Taken       int
	Tripped     bool
	Peak, Force float64
}

// Advance takes the stretch's steps, with the same bits as mj_step, and stops early at a trip.
// It calls visit, if the instrument has channels, with each measurement and the steps taken
// before it. The values are valid during the call only.
func (s *Sim) Advance(stretch *Stretch, instrument *Instrument, visit func(taken int, values []float64)) (Progress, error) {
	c := C.ShimStretch{
		nsteps: C.int(stretch.Steps), ramp_done: C.int(stretch.RampDone), ramp_steps: C.int(stretch.RampSteps),
		guard_body: C.int(instrument.guardBody), force_limit: C.mjtNum(instrument.forceLimit),
		nchannels: C.int(len(instrument.channels)),
	}
	if stretch.Finish {
		c.finish = 1
	}
	stride := 1 + instrument.width
	if len(instrument.channels) > 0 {
		instrument.rows = resized(instrument.rows, (stretch.Steps+1)*stride)
	}
	status := C.shim_advance(s.c, &c, firstReal(stretch.From), firstReal(stretch.To[:s.Model.NU]),
		unsafe.SliceData(instrument.channels), instrument.cMasks(), firstReal(instrument.rows))
	if err := s.failure(status); err != nil {
		return Progress{}, err
	}
	for i := range int(c.nrows) {
		values := instrument.rows[i*stride : (i+1)*stride]
		visit(int(values[0]), values[1:])
	}
	return Progress{int(c.taken), c.tripped != 0, float64(c.peak), float64(c.force)}, nil
}

// Sample measures the instrument's channels at the current state, which it does not change.
func (s *Sim) Sample(instrument *Instrument) ([]float64, error) {
	values := make([]float64, instrument.width)
	return values, s.failure(C.shim_sample(s.c, unsafe.SliceData(instrument.channels),
		C.int(len(instrument.channels)), instrument.cMasks(), firstReal(values)))
}

// View reads derived values of one state. It is valid until the simulation changes.
type View struct{ sim *Sim }

// Observe computes the derived values of the current state, which it does not change.
// Sleeping bodies are seen as if awake.
func (s *Sim) Observe() (View, error) { return View{s}, s.failure(C.shim_observe(s.c)) }

// SensorData holds every sensor's reading.
func (v View) SensorData() []float64 {
	return reals(v.sim.c.view.sensordata, v.sim.c.model.nsensordata)
}

// Pose is a body's position and orientation in the world.
func (v View) Pose(body int) (pos, quat []float64) {
	return row(v.sim.c.view.xpos, 3, body), row(v.sim.c.view.xquat, 4, body)
}

// Contact is one contact. Sides names its two geoms or flexes.
type Contact struct {
	Sides             [2]string
	Pos               [3]float64
	Dist, NormalForce float64
}

// Contacts lists every contact.
func (v View) Contacts() []Contact {
	model, data := v.sim.Model, v.sim.c.view
	contacts := make([]Contact, data.ncon)
	for i := range contacts {
		c := &unsafe.Slice(data.contact, data.ncon)[i]
		var local [6]C.mjtNum
		C.mj_contactForce(&v.sim.c.model, data, C.int(i), &local[0])
		contacts[i] = Contact{Pos: [3]float64(reals(&c.pos[0], 3)), Dist: float64(c.dist), NormalForce: float64(local[0])}
		for side, geom := range c.geom {
			if geom >= 0 {
				contacts[i].Sides[side] = model.Geoms.Names[geom]
			} else {
				contacts[i].Sides[side] = model.Flexes.Names[c.flex[side]]
			}
		}
	}
	return contacts
}
