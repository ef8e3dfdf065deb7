package engine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// State is everything but the model and the config that decides what a simulation does next.
type State struct {
	Physics mujoco.State
	// Command is ctrl as commanded, without the configured bias.
	Command []float64
	// Steps counts from the last reset. Restores and forks carry it over.
	Steps int64
	Latch *Latch
}

// Latch records a trip of the guard. While it is set, stepping is refused.
type Latch struct {
	Body   string  `json:"body_name" msgpack:"body"`
	LimitN float64 `json:"force_limit" msgpack:"limit"`
	ForceN float64 `json:"force_N" msgpack:"force"`
}

// String describes the trip, or is empty for no latch.
func (l *Latch) String() string {
	if l == nil {
		return ""
	}
	return fmt.Sprintf("tripped: %.6g N on %q, limit %g N", l.ForceN, l.Body, l.LimitN)
}

// Hash is the state hash. docs/log-format.md gives the hashed bytes.
func (s *State) Hash() content.Hash { return content.Sum(s.appendHashed(nil)) }

func (s *State) appendHashed(b []byte) []byte {
	b = appendReals(appendReals(b, s.Physics.Integration), s.Command)
	b = binary.LittleEndian.AppendUint64(b, uint64(s.Steps))
	for _, next := range s.Physics.TreeAsleep {
		b = binary.LittleEndian.AppendUint32(b, uint32(next))
	}
	if s.Latch != nil {
		b = append(appendReals(b, []float64{s.Latch.LimitN, s.Latch.ForceN}), s.Latch.Body...)
	}
	return b
}

func appendReals(b []byte, values []float64) []byte {
	for _, value := range values {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(value))
	}
	return b
}

func parseReals(b []byte) []float64 {
	values := make([]float64, len(b)/8)
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(b[8*i:]))
	}
	return values
}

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
	// FirstCommand is the command from before the call, which partial controls and ramps build on.
	FirstCommand []float64 `msgpack:"first_ctrl"`
}

// packedCheckpoint is the stored form.
type packedCheckpoint struct {
	MuJoCo      string  `msgpack:"mujoco"`
	Mask        int     `msgpack:"mask"`
	Integration []byte  `msgpack:"state"`
	Command     []byte  `msgpack:"ctrl"`
	Steps       int64   `msgpack:"steps"`
	Latch       *Latch  `msgpack:"latch,omitempty"`
	TreeAsleep  []int32 `msgpack:"tree_asleep,omitempty"`
	Derived     []byte  `msgpack:"derived,omitempty"`
	Midway      *Midway `msgpack:"midway,omitempty"`
}

// Pack returns the checkpoint's stored form.
func (c *Checkpoint) Pack() []byte {
	return content.Pack(&packedCheckpoint{
		MuJoCo: mujoco.Version(), Mask: mujoco.StateMask,
		Integration: appendReals(nil, c.Physics.Integration), Command: appendReals(nil, c.Command),
		Steps: c.Steps, Latch: c.Latch, Midway: c.Midway,
		TreeAsleep: c.Physics.TreeAsleep, Derived: appendReals(nil, c.Physics.Derived),
	})
}

// UnpackCheckpoint reads what Pack wrote.
func UnpackCheckpoint(data []byte) (*Checkpoint, error) {
	var packed packedCheckpoint
	if err := content.Unpack(data, &packed); err != nil {
		return nil, fmt.Errorf("unreadable checkpoint: %w", err)
	}
	if packed.Mask != mujoco.StateMask {
		return nil, errors.New("the checkpoint holds MuJoCo " + packed.MuJoCo + "'s state components, which differ from MuJoCo " + mujoco.Version() + "'s")
	}
	physics := mujoco.State{Integration: parseReals(packed.Integration), TreeAsleep: packed.TreeAsleep, Derived: parseReals(packed.Derived)}
	return &Checkpoint{State{physics, parseReals(packed.Command), packed.Steps, packed.Latch}, packed.Midway}, nil
}

// Checkpoint returns the stored form of the current state.
func (s *Sim) Checkpoint() []byte { return (&Checkpoint{State: s.current.state}).Pack() }

// Load is the command that jumps to a state, as recovery, replay and forks do.
type Load struct {
	State *State
	// Config, if set, holds from that state on. Its start positions are not applied.
	Config *Config
}

func (c *Load) apply(s *Sim, _ *Watch) (Outcome, error) {
	if c.Config != nil {
		conditions, err := s.Model.resolve(*c.Config)
		if err != nil {
			return Outcome{}, err
		}
		s.impose(conditions)
	}
	// A state from inside a call may be one that the call never measured under its control.
	return Outcome{Stopped: true}, s.setState(c.State)
}

// Amend keeps the state, and makes config hold from there on.
func (s *Sim) Amend(config Config) error {
	_, err := s.Apply(&Load{State: s.State().Clone(), Config: &config}, nil)
	return err
}

// Clone returns a copy that later commands leave alone.
func (s *State) Clone() *State {
	physics := mujoco.State{
		Integration: slices.Clone(s.Physics.Integration), TreeAsleep: slices.Clone(s.Physics.TreeAsleep), Derived: slices.Clone(s.Physics.Derived),
	}
	return &State{physics, slices.Clone(s.Command), s.Steps, s.Latch}
}

// Difference is the first number in which two states differ.
type Difference struct {
	Field string
	A, B  float64
}

// FirstDifference compares two states of this model bit for bit. It returns nil if they are equal.
func (m *Model) FirstDifference(a, b *State) *Difference {
	if len(a.Physics.Integration) != m.StateSize || len(b.Physics.Integration) != m.StateSize {
		return &Difference{"state size", float64(len(a.Physics.Integration)), float64(len(b.Physics.Integration))}
	}
	for _, part := range m.StateParts() {
		if d := CompareVectors(part.Name, a.Physics.Integration[part.Start:part.End], b.Physics.Integration[part.Start:part.End]); d != nil {
			return d
		}
	}
	if d := CompareVectors("ctrl", a.Command, b.Command); d != nil {
		return d
	}
	if a.Steps != b.Steps {
		return &Difference{"steps", float64(a.Steps), float64(b.Steps)}
	}
	return CompareVectors("sleep state", a.Physics.Derived, b.Physics.Derived)
}

// CompareVectors returns the first element whose bits differ, or nil.
func CompareVectors(name string, a, b []float64) *Difference {
	if len(a) != len(b) {
		return &Difference{"length of " + name, float64(len(a)), float64(len(b))}
	}
	for i := range a {
		if math.Float64bits(a[i]) != math.Float64bits(b[i]) {
			if name != "time" {
				name = fmt.Sprintf("%s[%d]", name, i)
			}
			return &Difference{name, a[i], b[i]}
		}
	}
	return nil
}
