package engine

import (
	"errors"
	"fmt"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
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
	Named  map[string]lookup.Inputs `brief:"true"`
}

// IsZero reports whether c changes nothing.
func (c Ctrl) IsZero() bool { return c.Vector == nil && c.Named == nil }

// appendChanges adds the controls that c sets.
func (c *Ctrl) appendChanges(s *Sim, changes []inputChange) ([]inputChange, error) {
	model := s.Model
	if c.Vector != nil {
		s.usedOrders |= lookup.ActuatorOrder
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
	if len(c.Named) > 0 {
		err := lookup.EachInput(&model.Layout, c.Named, func(index int, value float64) {
			changes = append(changes, inputChange{index, value})
		})
		if err != nil {
			return nil, fmt.Errorf("ctrl: %w", err)
		}
	}
	for _, change := range changes[first:] {
		if !(math.Abs(change.value) <= maxValue) {
			return nil, fmt.Errorf("ctrl for %s is %g; MuJoCo takes nothing beyond ±%g",
				model.InputNames()[change.index], change.value, maxValue)
		}
	}
	return changes, nil
}
