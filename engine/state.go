package engine

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// State is everything but the model and the config that decides what a simulation does next.
type State struct {
	Physics mujoco.State
	// Ctrl is as commanded, without the configured bias.
	Ctrl []float64
	// Steps counts from the last reset. Restores and forks carry it over.
	Steps int64
	Latch *Latch
	// parts has the numbers of each of stateParts.
	parts [statePartCount][]float64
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
func (s *State) Hash() content.Hash { return s.hash(new([]byte)) }

func (s *State) hash(buffer *[]byte) content.Hash {
	b := appendReals(appendReals((*buffer)[:0], s.Physics.Integration), s.Ctrl)
	b = binary.LittleEndian.AppendUint64(b, uint64(s.Steps))
	for _, next := range s.Physics.TreeAsleep {
		b = binary.LittleEndian.AppendUint32(b, uint32(next))
	}
	if s.Latch != nil {
		b = append(appendReals(b, []float64{s.Latch.LimitN, s.Latch.ForceN}), s.Latch.Body...)
	}
	hash := content.Sum(b)
	for i, part := range stateParts {
		if len(s.parts[i]) > 0 && !part.endsWithRun {
			b = append(append(b[:0], hash[:]...), part.name...)
			b = appendReals(append(b, 0), s.parts[i])
			hash = content.Sum(b)
		}
	}
	*buffer = b
	return hash
}

func appendReals(b []byte, values []float64) []byte {
	b = slices.Grow(b, 8*len(values))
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

func (s *Sim) save(state *State) {
	s.mj.Save(&state.Physics)
	state.Ctrl = append(state.Ctrl[:0], s.mj.Ctrl()...)
	state.Steps, state.Latch = s.steps, s.latch
	for i, part := range stateParts {
		state.parts[i] = part.save(s, state.parts[i][:0])
	}
}

func (s *Sim) setState(state *State) error {
	s.steps, s.latch = state.Steps, state.Latch
	if err := s.mj.Load(&state.Physics, state.Ctrl); err != nil {
		return err
	}
	for i, part := range stateParts {
		if !part.restore(s, state.parts[i]) {
			return fmt.Errorf("the state's %s do not fit this model", part.name)
		}
	}
	return nil
}

// Clone returns a copy that later commands leave alone.
func (s *State) Clone() *State {
	clone := *s
	clone.Physics = mujoco.State{
		Integration: slices.Clone(s.Physics.Integration),
		TreeAsleep:  slices.Clone(s.Physics.TreeAsleep),
		Derived:     slices.Clone(s.Physics.Derived),
	}
	clone.Ctrl = slices.Clone(s.Ctrl)
	for i := range clone.parts {
		clone.parts[i] = slices.Clone(s.parts[i])
	}
	return &clone
}
