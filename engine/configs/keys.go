package configs

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
)

// binder is the type of a config key that names things in the model.
type binder interface {
	// bind checks the key's value against the model, and puts what it means into the conditions.
	bind(m *mujoco.Layout, into *Conditions) error
}

type (
	geomFrictions map[string][3]float64
	pairFrictions map[string][5]float64
	jointOffsets  map[string]float64
	jointStds     map[string]float64
	mocapPoses    map[string]lookup.Pose
	ctrlBiases    map[string]lookup.Inputs
	sensorBiases  map[string]lookup.Inputs
	sensorStds    map[string]float64
)

func (named geomFrictions) bind(m *mujoco.Layout, into *Conditions) error {
	frictions, err := lookup.ByID(&m.Geoms, named)
	for id, friction := range frictions {
		into.Changes.AddFriction(variant.GeomFriction, id, friction[:])
	}
	return err
}

func (named pairFrictions) bind(m *mujoco.Layout, into *Conditions) error {
	frictions, err := lookup.ByID(&m.Pairs, named)
	for id, friction := range frictions {
		into.Changes.AddFriction(variant.PairFriction, id, friction[:])
	}
	return err
}

func (named jointOffsets) bind(m *mujoco.Layout, into *Conditions) (err error) {
	into.JointOffsets, err = byScalarJoint(m, named)
	return err
}

func (named jointStds) bind(m *mujoco.Layout, into *Conditions) (err error) {
	into.JointNoise, err = byScalarJoint(m, named)
	return err
}

func (named mocapPoses) bind(m *mujoco.Layout, into *Conditions) (err error) {
	into.Mocap, err = lookup.ByMocapBody(m, named)
	return err
}

func (named ctrlBiases) bind(m *mujoco.Layout, into *Conditions) error {
	return lookup.EachInput(m, named, func(index int, bias float64) { into.CtrlBias[index] = bias })
}

func (named sensorStds) bind(m *mujoco.Layout, into *Conditions) (err error) {
	into.SensorNoise, err = lookup.ByID(&m.Sensors, named)
	return err
}

func (named sensorBiases) bind(m *mujoco.Layout, into *Conditions) error {
	into.SensorBias = make(map[int][]float64, len(named))
	return lookup.InOrder(named, func(name string, bias lookup.Inputs) error {
		id, err := lookup.ID(&m.Sensors, name)
		if err != nil {
			return err
		}
		switch dim := m.Sensors.Items[id].Dim; len(bias) {
		case 1:
			into.SensorBias[id] = slices.Repeat(bias, dim)
		case dim:
			into.SensorBias[id] = bias
		default:
			return fmt.Errorf("sensor %q reads %d number(s), not %d; give a bias for each, or one for all",
				name, dim, len(bias))
		}
		return nil
	})
}

func byScalarJoint(m *mujoco.Layout, named map[string]float64) (map[int]float64, error) {
	resolved, err := lookup.ByID(&m.Joints, named)
	for _, id := range slices.Sorted(maps.Keys(resolved)) {
		if err == nil && !m.Joints.Items[id].Scalar() {
			err = fmt.Errorf("%q is a %s joint; only hinge and slide joints take a number. Use mujoco_set_state for others",
				m.Joints.Names[id], m.Joints.Items[id].Type)
		}
	}
	return resolved, err
}
