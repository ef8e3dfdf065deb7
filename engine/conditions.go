package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// Configure sets the experiment's conditions, then resets.
type Configure struct {
	Config Config `json:"config" required:"true" doc:"Omitted keys return to the model's defaults."`
}

func (c *Configure) apply(s *Sim, _ *Watch) (Outcome, error) {
	conditions, err := s.Model.resolve(c.Config)
	if err != nil {
		return Outcome{}, err
	}
	s.impose(conditions)
	return Outcome{}, s.start(-1)
}

// conditions is a Config checked against a model, with ids for names. It is immutable.
type conditions struct {
	config       Config
	friction     map[int][3]float64
	pairFriction map[int][5]float64
	jointShifts  map[int]float64 // the offset plus the seeded noise
	mocap        map[int]Pose    // by index among the mocap bodies
	bias         []float64
	sensorNoise  map[int]float64
}

// CheckConfig reports whether config fits the model.
func (m *Model) CheckConfig(config Config) error {
	_, err := m.resolve(config)
	return err
}

func (m *Model) resolve(config Config) (*conditions, error) {
	c := &conditions{config: config, bias: make([]float64, m.NU)}
	var errs []error
	check := func(key string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("config.%s: %w", key, err))
		}
	}
	var err error
	c.friction, err = byID(&m.Geoms, config.Friction)
	check("friction", err)
	c.pairFriction, err = byID(&m.Pairs, config.PairFriction)
	check("pair_friction", err)
	c.sensorNoise, err = byID(&m.Sensors, config.SensorNoiseStd)
	check("sensor_noise_std", err)
	c.mocap, err = m.resolveMocap(config.Mocap)
	if err != nil {
		errs = append(errs, fmt.Errorf("config.%w", err))
	}
	check("ctrl_bias", m.overlayNamed(config.CtrlBias, c.bias))
	offsets, err := m.byScalarJoint(config.JointOffsets)
	check("joint_offsets", err)
	stds, err := m.byScalarJoint(config.JointNoiseStd)
	check("joint_noise_std", err)
	if len(config.Metadata) > MaxMetadataBytes {
		check("metadata", fmt.Errorf("is %d bytes, and the limit is %d; keep tags here and data elsewhere", len(config.Metadata), MaxMetadataBytes))
	}
	c.jointShifts = merged(offsets, nil)
	for joint, std := range stds {
		c.jointShifts[joint] += float64(std * gaussian(config.Seed, 0, jointNoise, joint))
	}
	return c, errors.Join(errs...)
}

func byID[T, V any](table *mujoco.Table[T], named map[string]V) (map[int]V, error) {
	resolved := make(map[int]V, len(named))
	return resolved, inOrder(named, func(name string, value V) error {
		id, err := find(table, name)
		resolved[id] = value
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

func (m *Model) resolveMocap(poses map[string]Pose) (map[int]Pose, error) {
	resolved := make(map[int]Pose, len(poses))
	return resolved, inOrder(poses, func(name string, pose Pose) error {
		id, found := m.Bodies.ID(name)
		switch {
		case !found || m.Bodies.Items[id].Mocap < 0:
			return fmt.Errorf("mocap: %q is not a mocap body%s", args.Clip(name), args.Suggest(name, m.MocapBodies()))
		case pose.Quat != nil && isZeroQuaternion(*pose.Quat):
			return fmt.Errorf("mocap: the quat of %q cannot be zero; [1,0,0,0] is no rotation", name)
		}
		resolved[m.Bodies.Items[id].Mocap] = pose
		return nil
	})
}

// impose replaces the conditions that live in the model: friction and bias.
func (s *Sim) impose(next *conditions) {
	for geom := range s.conditions.friction {
		copy(s.mj.GeomFriction(geom), s.Model.Geoms.Items[geom].Friction[:])
	}
	for pair := range s.conditions.pairFriction {
		copy(s.mj.PairFriction(pair), s.Model.Pairs.Items[pair].Friction[:])
	}
	for geom, friction := range next.friction {
		copy(s.mj.GeomFriction(geom), friction[:])
	}
	for pair, friction := range next.pairFriction {
		copy(s.mj.PairFriction(pair), friction[:])
	}
	copy(s.mj.Bias(), next.bias)
	s.mj.Invalidate()
	s.conditions = next
}

// start goes to the configured start, or for a keyframe other than -1, to that without the joint shifts.
func (s *Sim) start(keyframe int) error {
	if err := s.mj.Reset(keyframe); err != nil {
		return err
	}
	s.steps, s.latch = 0, nil
	s.placeMocap(s.conditions.mocap)
	if keyframe < 0 {
		for joint, shift := range s.conditions.jointShifts {
			s.mj.Qpos()[s.Model.Joints.Items[joint].QposAdr] += shift
		}
	}
	return nil
}

func (s *Sim) placeMocap(poses map[int]Pose) {
	for mocap, pose := range poses {
		if pose.Pos != nil {
			copy(s.mj.MocapPos(mocap), pose.Pos[:])
		}
		if pose.Quat != nil {
			copy(s.mj.MocapQuat(mocap), pose.Quat[:])
		}
	}
}

// JointShifts gives what the config adds to each joint's start position: its offset and its seeded noise.
func (s *Sim) JointShifts() map[string]float64 {
	shifts := make(map[string]float64, len(s.conditions.jointShifts))
	for joint, shift := range s.conditions.jointShifts {
		shifts[s.Model.Joints.Names[joint]] = shift
	}
	return shifts
}
