package engine

import (
	"errors"
	"fmt"
)

// Configure sets the experiment's conditions, then resets.
type Configure struct {
	Config Recipe `json:"config" required:"true" doc:"Omitted keys return to the model's defaults. Any number may be {uniform: [lo, hi]}, {log_uniform: [lo, hi]}, {normal: [mean, std]} or {choice: [...]}."`
}

func (c *Configure) apply(s *Sim, _ *Watch) (Outcome, error) {
	config, drawn, err := c.Config.Draw()
	if err != nil {
		return Outcome{}, err
	}
	conditions, err := s.Model.resolve(config)
	if err != nil {
		return Outcome{}, err
	}
	conditions.drawn = drawn
	s.impose(conditions)
	return Outcome{}, s.start(-1)
}

// Change merges a recipe over the config and keeps the state, as a fork does.
func (s *Sim) Change(recipe Recipe) error {
	if err := recipe.checkKeepsStart(); err != nil {
		return err
	}
	config, drawn, err := recipe.Over(*s.Config())
	if err == nil {
		err = s.Amend(config)
	}
	if err == nil {
		s.conditions.drawn = drawn // Amend has just made these conditions
	}
	return err
}

// conditions is a Config checked against a model, with ids for names. It is immutable.
type conditions struct {
	config Config
	drawn  []Drawn

	keyframe     int // or -1
	jointOffsets map[int]float64
	jointNoise   map[int]float64
	mocap        map[int]Pose // by index among the mocap bodies

	friction     map[int][3]float64
	pairFriction map[int][5]float64
	ctrlBias     []float64
	sensorBias   map[int][]float64
	sensorNoise  map[int]float64
}

// CheckConfig reports whether config fits the model.
func (m *Model) CheckConfig(config Config) error {
	_, err := m.resolve(config)
	return err
}

func (m *Model) resolve(config Config) (*conditions, error) {
	c := &conditions{config: config, keyframe: -1, ctrlBias: make([]float64, m.NU)}
	var errs []error
	for _, key := range configKeys {
		value := key.in(&c.config)
		if value.IsZero() {
			continue
		}
		if binder, binds := value.Interface().(binder); binds {
			if err := binder.bind(m, c); err != nil {
				errs = append(errs, fmt.Errorf("config.%s: %w", key.name, err))
			}
		}
	}
	if size := len(config.Params); size > MaxParamsBytes {
		errs = append(errs, fmt.Errorf("config.params: is %d bytes, and the limit is %d", size, MaxParamsBytes))
	}
	if size := len(config.Metadata); size > MaxMetadataBytes {
		errs = append(errs, fmt.Errorf("config.metadata: is %d bytes, and the limit is %d; keep tags here and data elsewhere",
			size, MaxMetadataBytes))
	}
	return c, errors.Join(errs...)
}

// impose replaces the conditions that live in the model: friction and bias.
func (s *Sim) impose(next *conditions) {
	s.mj.ClearAnchors()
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
	copy(s.mj.Bias(), next.ctrlBias)
	s.mj.Invalidate()
	s.conditions = next
}

// start goes to the configured start. A keyframe other than -1 takes the place of the config's.
func (s *Sim) start(keyframe int) error {
	shifted := keyframe < 0 || s.rules.KeyframeKeepsShifts
	if keyframe < 0 {
		keyframe = s.conditions.keyframe
	}
	if err := s.mj.Reset(keyframe); err != nil {
		return err
	}
	s.steps, s.latch = 0, nil
	s.placeMocap(s.conditions.mocap)
	if shifted {
		for joint, shift := range s.jointShifts() {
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

// jointShifts gives what the config adds to each joint's start position: its offset and its seeded noise.
func (s *Sim) jointShifts() map[int]float64 {
	shifts := merged(s.conditions.jointOffsets, nil)
	for joint, std := range s.conditions.jointNoise {
		shifts[joint] += s.noise(std, 0, jointNoise, joint)
	}
	return shifts
}
