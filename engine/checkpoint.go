package engine

import (
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Checkpoint is a state from which a simulation can go on.
type Checkpoint struct {
	State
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
	MuJoCo      string       `msgpack:"mujoco"`
	Mask        int          `msgpack:"mask"`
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
		MuJoCo: mujoco.Version(), Mask: mujoco.StateMask,
		Integration: appendReals(nil, c.Physics.Integration), Ctrl: appendReals(nil, c.Ctrl),
		Steps: c.Steps, Latch: c.Latch, Midway: c.Midway,
		TreeAsleep: c.Physics.TreeAsleep, Derived: appendReals(nil, c.Physics.Derived),
		Parts: c.packParts(false),
	})
}

// ErrOtherComponents comes with a checkpoint that can be hashed, and not loaded.
var ErrOtherComponents = errors.New("holds other state components")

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
	err := state.unpackParts(packed.Parts)
	if err == nil && packed.Mask != mujoco.StateMask {
		err = fmt.Errorf("the checkpoint is of MuJoCo %s, and %w than MuJoCo %s",
			packed.MuJoCo, ErrOtherComponents, mujoco.Version())
	}
	return &Checkpoint{state, packed.Midway}, err
}

// Checkpoint returns the stored form of the current state.
func (s *Sim) Checkpoint() []byte { return (&Checkpoint{State: s.current.state}).Pack() }
