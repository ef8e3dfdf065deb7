package mujoco

// #include "shim.h"
import "C"

import "unsafe"

// ChannelKind is a kind of quantity that an Instrument measures.
type ChannelKind int

// These kinds are parts of MuJoCo's arrays: Width numbers, from ID on.
const (
	Qpos          ChannelKind = C.SHIM_QPOS
	Qvel          ChannelKind = C.SHIM_QVEL
	Qacc          ChannelKind = C.SHIM_QACC
	Act           ChannelKind = C.SHIM_ACT
	Ctrl          ChannelKind = C.SHIM_CTRL
	BiasForce     ChannelKind = C.SHIM_BIAS_FORCE
	ActuatorForce ChannelKind = C.SHIM_ACTUATOR_FORCE
	SensorData    ChannelKind = C.SHIM_SENSOR_DATA
	SubtreeCOM    ChannelKind = C.SHIM_SUBTREE_COM
	BodyOrigin    ChannelKind = C.SHIM_BODY_ORIGIN
)

// These kinds are computed whole. All are in world axes.
const (
	Time         ChannelKind = C.SHIM_TIME
	MassMatrix   ChannelKind = C.SHIM_MASS_MATRIX
	ContactCount ChannelKind = C.SHIM_CONTACT_COUNT
	// Pose is a frame's position and quaternion, and Matrix its rotation matrix.
	Pose   ChannelKind = C.SHIM_POSE
	Matrix ChannelKind = C.SHIM_MATRIX
	// Velocity is a frame's angular velocity, then its linear one. Jacobian has the linear rows first.
	Velocity ChannelKind = C.SHIM_VELOCITY
	Jacobian ChannelKind = C.SHIM_JACOBIAN
	// Wrench is a body's load (the sum of its contacts' force magnitudes), then the force and the torque.
	Wrench ChannelKind = C.SHIM_WRENCH
)

// The widths of a Pose and of a Wrench.
const (
	PoseWidth   = C.SHIM_POSE_WIDTH
	WrenchWidth = C.SHIM_WRENCH_WIDTH
)

// FrameKind is a kind of object that has a position and an orientation.
type FrameKind int

// The kinds of frame.
const (
	BodyFrame FrameKind = C.mjOBJ_XBODY
	SiteFrame FrameKind = C.mjOBJ_SITE
	GeomFrame FrameKind = C.mjOBJ_GEOM
)

// Stage is how much of MuJoCo's forward pass a quantity needs.
type Stage int

// The stages, in order. A new control outdates only the last.
const (
	StateOnly    Stage = C.SHIM_STALE
	Kinematics   Stage = C.SHIM_FRESH_BUT_CTRL
	Acceleration Stage = C.SHIM_FRESH
)

// Channel is one quantity. ID is an array index, or the id of a frame or of a Wrench's body.
type Channel struct {
	Kind      ChannelKind
	Frame     FrameKind
	ID, Width int
	Needs     Stage
}

// BodyMask marks a group of bodies, with one byte for each body of the model.
type BodyMask []uint8

// Condition holds when Count numbers from First in the instrument's row lie above or below a bound.
// A vector counts by its norm.
type Condition struct {
	First, Count int
	IsVector     bool
	Above, Below float64
	// AddError, if not nil, adds to values what observing adds to them after so many steps of a stretch.
	AddError func(taken int, values []float64)
}

// Instrument is what is measured at each state: loads, channels, conditions, or nothing.
// Add the guard first, then the other loads, then the channels.
type Instrument struct {
	c          C.ShimInstrument
	channels   []C.ShimChannel
	masks      BodyMask
	conditions []C.ShimCondition
	addErrors  []func(taken int, values []float64)

	rows, errors []float64
}

// Clear empties the instrument, and keeps its memory.
func (i *Instrument) Clear() {
	i.c = C.ShimInstrument{}
	i.channels, i.masks = i.channels[:0], i.masks[:0]
	i.conditions, i.addErrors = i.conditions[:0], i.addErrors[:0]
}

// Guard stops stepping at a load above limit on the bodies.
func (i *Instrument) Guard(bodies BodyMask, limit float64) {
	i.c.guarded, i.c.force_limit = 1, C.mjtNum(limit)
	i.Watch(bodies)
}

// SetLimit changes the guard's limit.
func (i *Instrument) SetLimit(limit float64) { i.c.force_limit = C.mjtNum(limit) }

// DropConditions lets stepping go on whatever the conditions say.
func (i *Instrument) DropConditions() {
	i.conditions, i.addErrors, i.c.nconditions, i.c.nerrors = i.conditions[:0], i.addErrors[:0], 0, 0
}

// Watch measures the load on the bodies, for Progress.WatchedPeak.
func (i *Instrument) Watch(bodies BodyMask) {
	i.c.nloads++
	i.masks = append(i.masks, bodies...)
}

// Add adds a channel, and returns where its numbers start in a row. A Wrench needs its bodies.
func (i *Instrument) Add(channel Channel, bodies BodyMask) (first int) {
	added := C.ShimChannel{
		kind: C.ShimChannelKind(channel.Kind), objtype: C.int(channel.Frame), id: C.int(channel.ID), width: C.int(channel.Width),
	}
	if channel.Kind == Wrench {
		added.mask = C.int(len(i.masks) / len(bodies))
		i.masks = append(i.masks, bodies...)
	}
	first = int(i.c.width)
	i.channels = append(i.channels, added)
	i.c.nchannels++
	i.c.width += added.width
	i.c.needs = max(i.c.needs, C.ShimFreshness(channel.Needs))
	return first
}

// StopWhen stops stepping once the condition holds. Earlier conditions come first.
func (i *Instrument) StopWhen(condition Condition) {
	added := C.ShimCondition{
		first: C.int(condition.First), count: C.int(condition.Count), is_vector: flag(condition.IsVector), error: -1,
		above: C.mjtNum(condition.Above), below: C.mjtNum(condition.Below),
	}
	if condition.AddError != nil {
		added.error = i.c.nerrors
		i.c.nerrors += added.count
	}
	i.conditions, i.addErrors = append(i.conditions, added), append(i.addErrors, condition.AddError)
	i.c.nconditions++
}

// prepare makes room for the measurements of so many states, and works out their observation errors.
func (i *Instrument) prepare(states int, keepRows bool) {
	i.c.keeps_rows = flag(keepRows)
	stride := 1 + int(i.c.width)
	if keepRows {
		i.rows = resized(i.rows, states*stride)
	} else {
		i.rows = resized(i.rows, stride)
	}
	i.errors = resized(i.errors, states*int(i.c.nerrors))
	clear(i.errors)
	for n, addError := range i.addErrors {
		for taken := 0; addError != nil && taken < states; taken++ {
			first := taken*int(i.c.nerrors) + int(i.conditions[n].error)
			addError(taken, i.errors[first:first+int(i.conditions[n].count)])
		}
	}
}

func (i *Instrument) cMasks() *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(i.masks)) }

func flag(set bool) C.int {
	if set {
		return 1
	}
	return 0
}
