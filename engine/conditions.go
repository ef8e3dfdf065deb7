package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/engine/noise"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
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
	conditions, err := s.Model.Under(s.rules).resolve(config)
	if err != nil {
		return Outcome{}, err
	}
	conditions.drawn = drawn
	if err := s.impose(conditions); err != nil {
		return Outcome{}, err
	}
	return Outcome{}, s.start(-1)
}

// conditions is a Config checked against a model, with ids for names. It is immutable.
type conditions struct {
	config Config
	drawn  []Drawn
	// model is the one that it was checked against, under the rules of its run.
	model *Model

	keyframe     int // or -1
	jointOffsets map[int]float64
	jointNoise   map[int]float64
	mocap        map[int]lookup.Pose // by index among the mocap bodies

	// changes is what friction, pair_friction and set do to the model, and edits is the same for MuJoCo.
	changes map[parameter]change
	edits   []variant.Edit

	ctrlBias    []float64
	sensorBias  map[int][]float64
	sensorNoise map[int]float64
}

// Under is the model as a run with those rules reads and changes it.
func (m *Model) Under(rules Rules) *Model {
	if rules.SetIsAsInXML {
		return m
	}
	return &Model{Model: m.UnderRules2(), Hash: m.Hash}
}

// CheckConfig reports whether config fits the model.
func (m *Model) CheckConfig(config Config) error {
	_, err := m.resolve(config)
	return err
}

func (m *Model) resolve(config Config) (*conditions, error) {
	c := &conditions{config: config, model: m, ctrlBias: make([]float64, m.NU)}
	var errs []error
	var err error
	if c.keyframe, err = config.Keyframe.Find(&m.Layout); err != nil {
		errs = append(errs, fmt.Errorf("config.keyframe: %w", err))
	}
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
	for _, p := range inFieldOrder(c.changes) {
		change := c.changes[p]
		c.edits = append(c.edits, variant.Edit{Field: p.field, ID: p.id, Values: change.values, Factor: config.Set[change.path].factor()})
	}
	return c, errors.Join(errs...)
}

// impose replaces the conditions that live in the model. A state must be set next.
func (s *Sim) impose(next *conditions) error {
	if !s.conditions.changeModelAs(next) {
		edited, err := next.variant()
		if err != nil {
			return err
		}
		actual := cmp.Or(edited, s.Model.Model)
		if err := s.mj.Adopt(actual.Compiled(), actual.SameSizes(s.actual())); err != nil {
			edited.Close()
			return err
		}
		s.edited.Close()
		s.edited = edited
	}
	copy(s.mj.Bias(), next.ctrlBias)
	s.conditions = next
	return nil
}

func (c *conditions) changeModelAs(other *conditions) bool {
	sameEdits := slices.EqualFunc(c.edits, other.edits, variant.Edit.Equal)
	return sameEdits && (len(c.edits) == 0 || c.model.FollowsRules2() == other.model.FollowsRules2())
}

// variant is the model with the edits, or nil if there are none.
func (c *conditions) variant() (*variant.Model, error) {
	if len(c.edits) == 0 {
		return nil, nil
	}
	return c.model.Variant(c.edits)
}

// SetWasWrong reports whether a config's set gives another model under the rules of an old run than under today's.
// That cannot be told of what is derived in a model that came as MJB.
func (m *Model) SetWasWrong(config Config, rules Rules) bool {
	then, err := m.Under(rules).resolve(config)
	if err != nil || len(then.edits) == 0 {
		return false
	}
	now, err := m.resolve(config)
	if err != nil {
		return !errors.Is(err, variant.ErrNoSource)
	}
	was, err := then.variant()
	if err != nil {
		return false
	}
	defer was.Close()
	is, err := m.Variant(now.edits)
	if err != nil {
		return true
	}
	defer is.Close()
	return is.Unlike(was) != ""
}

// followRules keeps the config and the state, when a run starts under rules that give set another meaning.
func (s *Sim) followRules(command Command) error {
	if _, replaces := command.(*Configure); replaces || s.conditions.model.FollowsRules2() != s.rules.SetIsAsInXML {
		return nil
	}
	next, err := s.Model.Under(s.rules).resolve(s.conditions.config)
	if err != nil {
		return err
	}
	next.drawn = s.conditions.drawn
	state := s.State().Clone()
	if s.Model.Sleeps && len(next.config.Set) > 0 { // as in StateUnder
		state.Physics.Wake()
	}
	if err = s.impose(next); err != nil {
		return err
	}
	return s.setState(state)
}

// Actual is the model as the config has changed it, for its timestep, its limits or its picture.
// It lasts until the config next changes. Its Hash tells it from other variants, and is in no log.
func (s *Sim) Actual() *Model {
	c := s.conditions
	if len(c.edits) == 0 {
		return c.model
	}
	changed := Config{Friction: c.config.Friction, PairFriction: c.config.PairFriction, Set: c.config.Set}
	return &Model{Model: s.edited, Hash: content.Sum(fmt.Append(changed.JSON(), s.Model.Hash, c.model.FollowsRules2()))}
}

func (s *Sim) actual() *variant.Model { return cmp.Or(s.edited, s.Model.Model) }

// Timestep is the length of a step under the config, in seconds.
func (s *Sim) Timestep() float64 { return s.mj.Actual().Timestep }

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

func (s *Sim) placeMocap(poses map[int]lookup.Pose) {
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
		shifts[joint] += s.noise(std, 0, noise.Joints, joint, 0)
	}
	return shifts
}
