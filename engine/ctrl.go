package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// maxValue is the size beyond which MuJoCo takes a number for a sign of divergence.
const maxValue = 1e10

// ErrNoActuators explains why a model takes no ctrl.
var ErrNoActuators = errors.New(`this model has no actuators, so it takes no ctrl. ` +
	`Load a URDF with actuators: "position" or "motor"; in MJCF, declare them under <actuator>`)

// Ctrl is a whole control vector, or values for some actuators. The zero Ctrl changes nothing.
type Ctrl struct {
	args.OneOf
	Vector []float64
	Named  map[string]Inputs `brief:"true"`
}

// Inputs holds a number for each input of one actuator. Most have one.
type Inputs []float64

// MarshalJSON writes a single input as a number.
func (i Inputs) MarshalJSON() ([]byte, error) {
	if len(i) == 1 {
		return json.Marshal(i[0])
	}
	return json.Marshal([]float64(i))
}

// IsZero reports whether c changes nothing.
func (c Ctrl) IsZero() bool { return c.Vector == nil && c.Named == nil }

// appendChanges adds the controls that c sets.
func (c *Ctrl) appendChanges(s *Sim, changes []inputChange) ([]inputChange, error) {
	model := s.Model
	if c.Vector != nil {
		s.usedOrders |= ActuatorOrder
	}
	if model.NU == 0 && len(c.Vector)+len(c.Named) > 0 {
		return nil, ErrNoActuators
	}
	if c.Vector != nil && len(c.Vector) != model.NU {
		return nil, fmt.Errorf("ctrl has %d numbers, and this model needs nu = %d, in this order: %s. "+
			"Or give {actuator: value} for some",
			len(c.Vector), model.NU, args.List(model.InputNames()))
	}
	first := len(changes)
	for i, value := range c.Vector {
		changes = append(changes, inputChange{i, value})
	}
	err := model.eachNamedInput(c.Named, func(index int, value float64) { changes = append(changes, inputChange{index, value}) })
	if err != nil {
		return nil, fmt.Errorf("ctrl: %w", err)
	}
	for _, change := range changes[first:] {
		if !(math.Abs(change.value) <= maxValue) {
			return nil, fmt.Errorf("ctrl for %s is %g; MuJoCo takes nothing beyond ±%g",
				model.InputNames()[change.index], change.value, maxValue)
		}
	}
	return changes, nil
}

func (m *Model) overlayNamed(named map[string]Inputs, vector []float64) error {
	return m.eachNamedInput(named, func(index int, value float64) { vector[index] = value })
}

func (m *Model) eachNamedInput(named map[string]Inputs, visit func(index int, value float64)) error {
	return inOrder(named, func(name string, inputs Inputs) error {
		id, err := find(&m.Actuators, name)
		if err != nil {
			return err
		}
		actuator := m.Actuators.Items[id]
		if len(inputs) != len(actuator.Ranges) {
			return fmt.Errorf("actuator %q takes %d value(s), not %d", name, len(actuator.Ranges), len(inputs))
		}
		for i, value := range inputs {
			visit(actuator.CtrlAdr+i, value)
		}
		return nil
	})
}

// InputNames names each element of the control vector.
func (m *Model) InputNames() []string {
	names := make([]string, m.NU)
	for id, actuator := range m.Actuators.Items {
		for input := range actuator.Ranges {
			names[actuator.CtrlAdr+input] = m.Actuators.Names[id]
			if len(actuator.Ranges) > 1 {
				names[actuator.CtrlAdr+input] += fmt.Sprintf("[%d]", input)
			}
		}
	}
	return names
}

// inOrder visits a map by sorted key, so that equal calls get equal errors.
func inOrder[V any](items map[string]V, visit func(name string, item V) error) error {
	if len(items) <= 1 {
		for name, item := range items {
			return visit(name, item)
		}
		return nil
	}
	// A program names its actuators at every step, so a few names are sorted without an allocation.
	names := make([]string, 0, 16)
	for name := range items {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		if err := visit(name, items[name]); err != nil {
			return err
		}
	}
	return nil
}
