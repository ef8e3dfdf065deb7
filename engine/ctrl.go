package engine

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// maxValue is the size beyond which MuJoCo takes a number for a sign of divergence.
const maxValue = 1e10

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

// overlay writes c's values into command.
func (c *Ctrl) overlay(model *Model, command []float64) error {
	if c.Vector != nil && len(c.Vector) != model.NU {
		return fmt.Errorf("ctrl has %d numbers, and this model needs nu = %d, in this order: %s. Or give {actuator: value} for some",
			len(c.Vector), model.NU, args.List(model.InputNames()))
	}
	copy(command, c.Vector)
	if err := model.overlayNamed(c.Named, command); err != nil {
		return fmt.Errorf("ctrl: %w", err)
	}
	if i := slices.IndexFunc(command, func(value float64) bool { return math.Abs(value) > maxValue }); i >= 0 {
		return fmt.Errorf("ctrl for %s is %g; MuJoCo takes nothing beyond ±%g", model.InputNames()[i], command[i], maxValue)
	}
	return nil
}

func (m *Model) overlayNamed(named map[string]Inputs, vector []float64) error {
	return inOrder(named, func(name string, inputs Inputs) error {
		id, err := find(&m.Actuators, name)
		if err != nil {
			return err
		}
		actuator := m.Actuators.Items[id]
		if len(inputs) != len(actuator.Ranges) {
			return fmt.Errorf("actuator %q takes %d value(s), not %d", name, len(actuator.Ranges), len(inputs))
		}
		copy(vector[actuator.CtrlAdr:], inputs)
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
	for _, name := range slices.Sorted(maps.Keys(items)) {
		if err := visit(name, items[name]); err != nil {
			return err
		}
	}
	return nil
}
