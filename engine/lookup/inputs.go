package lookup

import (
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"

	"github.com/go-json-experiment/json"
)

// Inputs holds a number for each input of one actuator. Most have one.
type Inputs []float64

// MarshalJSON writes a single input as a number.
func (i Inputs) MarshalJSON() ([]byte, error) {
	if len(i) == 1 {
		return json.Marshal(i[0])
	}
	return json.Marshal([]float64(i))
}

// EachInput visits the inputs that are given by actuator, each with its index in ctrl.
func EachInput(m *mujoco.Layout, named map[string]Inputs, visit func(index int, value float64)) error {
	return InOrder(named, func(name string, inputs Inputs) error {
		id, err := ID(&m.Actuators, name)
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
