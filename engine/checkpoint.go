package engine

import (
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Checkpoint is a state from which a simulation can go on.
type Checkpoint struct {
	State
	// Layout is that of the engine that saved it. Sim.Fit gives the state in this engine's.
	Layout Layout
	// Midway is set if the state lies inside a stepping command.
	Midway *Midway
}

// Midway is how far a stepping command had come: just past a step, and before measuring the state after it.
type Midway struct {
	Taken int     `msgpack:"taken"`
	Peak  float64 `msgpack:"peak"`
	// FirstInputs is what partial controls and ramps build on: ctrl from before the call,
	// and if the call moves mocap bodies, their poses.
	FirstInputs []float64 `msgpack:"first_ctrl"`
	WatchedPeak float64   `msgpack:"watched_peak,omitempty"`

	// onTape is set inside a Play, whose tape has its own checkpoints.
	onTape *tapePlace
}

// Numbers lists all that a stored Midway holds, for comparing two.
func (m *Midway) Numbers() []float64 {
	return append([]float64{float64(m.Taken), m.Peak, m.WatchedPeak}, m.FirstInputs...)
}

// packedCheckpoint is the stored form.
type packedCheckpoint struct {
	Layout
	Integration []byte       `msgpack:"state"`
	Ctrl        []byte       `msgpack:"ctrl"`
	Steps       int64        `msgpack:"steps"`
	Latch       *Latch       `msgpack:"latch,omitempty"`
	TreeAsleep  []int32      `msgpack:"tree_asleep,omitempty"`
	Derived     []byte       `msgpack:"derived,omitempty"`
	Midway      *Midway      `msgpack:"midway,omitempty"`
	Parts       []packedPart `msgpack:"parts,omitempty"`
}

// Pack returns the checkpoint's stored form.
func (c *Checkpoint) Pack() []byte {
	return content.Pack(&packedCheckpoint{
		Layout:      c.Layout,
		Integration: appendReals(nil, c.Physics.Integration), Ctrl: appendReals(nil, c.Ctrl),
		Steps: c.Steps, Latch: c.Latch, Midway: c.Midway,
		TreeAsleep: c.Physics.TreeAsleep, Derived: appendReals(nil, c.Physics.Derived),
		Parts: c.packParts(false),
	})
}

// UnpackCheckpoint reads what Pack wrote.
func UnpackCheckpoint(data []byte) (*Checkpoint, error) {
	var packed packedCheckpoint
	if err := content.Unpack(data, &packed); err != nil {
		return nil, fmt.Errorf("unreadable checkpoint: %w", err)
	}
	physics := mujoco.State{
		Integration: parseReals(packed.Integration), TreeAsleep: packed.TreeAsleep, Derived: parseReals(packed.Derived),
	}
	state := State{Physics: physics, Ctrl: parseReals(packed.Ctrl), Steps: packed.Steps, Latch: packed.Latch}
	if _, err := splitComponents(physics.Integration, packed.Components); err != nil && packed.Components != nil {
		return nil, fmt.Errorf("unreadable checkpoint: %w", err)
	}
	err := state.unpackParts(packed.Parts)
	return &Checkpoint{state, packed.Layout, packed.Midway}, err
}

// Checkpoint returns the stored form of the current state.
func (s *Sim) Checkpoint() []byte {
	return (&Checkpoint{State: s.current.state, Layout: s.layout()}).Pack()
}

// PlainSpacing is the number of steps from one checkpoint to the next outside a tape. Such a checkpoint is a blob of
// its own, and costs about as much as ten steps of a pendulum. So a model
// with few degrees of freedom gets fewer than on a tape.
func (m *Model) PlainSpacing() int64 {
	const dofsOfFullRate = 12
	slower := (dofsOfFullRate + m.NV - 1) / max(m.NV, 1)
	return max(m.CheckpointSpacing(), leastSpacing*int64(slower))
}

// MayEndUnstored reports whether a run may end so many steps after its last checkpoint, and still be consistent on
// another engine. A session does not know when it will end. A trial does, so it stores its last state unless that is large.
func (m *Model) MayEndUnstored(steps int64, isTrial bool) bool {
	const mostSteps = 600
	storesLast := isTrial && m.CheckpointSpacing() == leastSpacing
	return steps == 0 || steps < min(m.PlainSpacing(), mostSteps) && !storesLast
}
