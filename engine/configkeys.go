package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
)

// binder is the type of a config key that names things in the model.
type binder interface {
	// bind checks the key's value against the model, and puts what it means into the conditions.
	bind(m *Model, into *conditions) error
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

func (named geomFrictions) bind(m *Model, into *conditions) error {
	frictions, err := lookup.ByID(&m.Geoms, named)
	for id, friction := range frictions {
		into.change(parameter{variant.GeomFriction, id}, "", friction[:])
	}
	return err
}

func (named pairFrictions) bind(m *Model, into *conditions) error {
	frictions, err := lookup.ByID(&m.Pairs, named)
	for id, friction := range frictions {
		into.change(parameter{variant.PairFriction, id}, "", friction[:])
	}
	return err
}

func (named jointOffsets) bind(m *Model, into *conditions) (err error) {
	into.jointOffsets, err = m.byScalarJoint(named)
	return err
}

func (named jointStds) bind(m *Model, into *conditions) (err error) {
	into.jointNoise, err = m.byScalarJoint(named)
	return err
}

func (named mocapPoses) bind(m *Model, into *conditions) (err error) {
	into.mocap, err = lookup.ByMocapBody(&m.Layout, named)
	return err
}

func (named ctrlBiases) bind(m *Model, into *conditions) error {
	return lookup.EachInput(&m.Layout, named, func(index int, bias float64) { into.ctrlBias[index] = bias })
}

func (named sensorStds) bind(m *Model, into *conditions) (err error) {
	into.sensorNoise, err = lookup.ByID(&m.Sensors, named)
	return err
}

func (named sensorBiases) bind(m *Model, into *conditions) error {
	into.sensorBias = make(map[int][]float64, len(named))
	return lookup.InOrder(named, func(name string, bias lookup.Inputs) error {
		id, err := lookup.ID(&m.Sensors, name)
		if err != nil {
			return err
		}
		switch dim := m.Sensors.Items[id].Dim; len(bias) {
		case 1:
			into.sensorBias[id] = slices.Repeat(bias, dim)
		case dim:
			into.sensorBias[id] = bias
		default:
			return fmt.Errorf("sensor %q reads %d number(s), not %d; give a bias for each, or one for all",
				name, dim, len(bias))
		}
		return nil
	})
}

func (m *Model) byScalarJoint(named map[string]float64) (map[int]float64, error) {
	resolved, err := lookup.ByID(&m.Joints, named)
	for _, id := range slices.Sorted(maps.Keys(resolved)) {
		if err == nil && !m.Joints.Items[id].Scalar() {
			err = fmt.Errorf("%q is a %s joint; only hinge and slide joints take a number. Use mujoco_set_state for others",
				m.Joints.Names[id], m.Joints.Items[id].Type)
		}
	}
	return resolved, err
}

// resolveMocap is lookup.ByMocapBody for a tool's argument.
func (m *Model) resolveMocap(poses map[string]lookup.Pose) (map[int]lookup.Pose, error) {
	resolved, err := lookup.ByMocapBody(&m.Layout, poses)
	return resolved, args.At("mocap", err)
}
