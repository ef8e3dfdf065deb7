package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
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
	mocapPoses    map[string]Pose
	ctrlBiases    map[string]Inputs
	sensorBiases  map[string]Inputs
	sensorStds    map[string]float64
)

func (k *Keyframe) bind(m *Model, into *conditions) (err error) {
	into.keyframe, err = k.find(m)
	return err
}

func (named geomFrictions) bind(m *Model, into *conditions) error {
	frictions, err := byID(&m.Geoms, named)
	for id, friction := range frictions {
		into.change(parameter{mujoco.GeomFriction, id}, "", friction[:])
	}
	return err
}

func (named pairFrictions) bind(m *Model, into *conditions) error {
	frictions, err := byID(&m.Pairs, named)
	for id, friction := range frictions {
		into.change(parameter{mujoco.PairFriction, id}, "", friction[:])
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
	into.mocap, err = m.byMocapBody(named)
	return err
}

func (named ctrlBiases) bind(m *Model, into *conditions) error {
	return m.overlayNamed(named, into.ctrlBias)
}

func (named sensorStds) bind(m *Model, into *conditions) (err error) {
	into.sensorNoise, err = byID(&m.Sensors, named)
	return err
}

func (named sensorBiases) bind(m *Model, into *conditions) error {
	into.sensorBias = make(map[int][]float64, len(named))
	return inOrder(named, func(name string, bias Inputs) error {
		id, err := find(&m.Sensors, name)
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

func byID[T, V any](table *mujoco.Table[T], named map[string]V) (map[int]V, error) {
	resolved := make(map[int]V, len(named))
	return resolved, inOrder(named, func(name string, value V) error {
		id, err := find(table, name)
		if err == nil {
			resolved[id] = value
		}
		return err
	})
}

func (m *Model) byScalarJoint(named map[string]float64) (map[int]float64, error) {
	resolved, err := byID(&m.Joints, named)
	for _, id := range slices.Sorted(maps.Keys(resolved)) {
		if err == nil && !m.Joints.Items[id].Scalar() {
			err = fmt.Errorf("%q is a %s joint; only hinge and slide joints take a number. Use mujoco_set_state for others",
				m.Joints.Names[id], m.Joints.Items[id].Type)
		}
	}
	return resolved, err
}

// MocapBodies names the bodies that can be placed directly, in their order.
func (m *Model) MocapBodies() []string {
	names := []string{}
	for id, body := range m.Bodies.Items {
		if body.Mocap >= 0 {
			names = append(names, m.Bodies.Names[id])
		}
	}
	return names
}

// resolveMocap is byMocapBody for a tool's argument.
func (m *Model) resolveMocap(poses map[string]Pose) (map[int]Pose, error) {
	resolved, err := m.byMocapBody(poses)
	return resolved, args.At("mocap", err)
}

// byMocapBody gives each pose by its body's index among the mocap bodies.
func (m *Model) byMocapBody(poses map[string]Pose) (map[int]Pose, error) {
	resolved := make(map[int]Pose, len(poses))
	return resolved, inOrder(poses, func(name string, pose Pose) error {
		id, found := m.Bodies.ID(name)
		switch {
		case !found || m.Bodies.Items[id].Mocap < 0:
			return fmt.Errorf("%q is not a mocap body%s", args.Clip(name), args.Suggest(name, m.MocapBodies()))
		case pose.Quat != nil && isZeroQuaternion(*pose.Quat):
			return fmt.Errorf("the quat of %q cannot be zero; [1,0,0,0] is no rotation", name)
		}
		resolved[m.Bodies.Items[id].Mocap] = pose
		return nil
	})
}
