package engine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/engine/noise"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Configure sets the experiment's conditions, then resets.
type Configure struct {
	Config configs.Template `json:"config" required:"true" doc:"Omitted keys return to the model's defaults. Any number may be {uniform: [lo, hi]}, {log_uniform: [lo, hi]}, {normal: [mean, std]}, {choice: [...]} or {expr: \"r * cos(a)\"} over params."`
}

func (c *Configure) apply(s *Sim, _ *Watch) (Outcome, error) {
	config, drawn, err := s.rules.Template(c.Config).Draw()
	if err != nil {
		return Outcome{}, err
	}
	conditions, err := s.resolve(config)
	if err != nil {
		return Outcome{}, err
	}
	conditions.Drawn = drawn
	if err := s.impose(conditions); err != nil {
		return Outcome{}, err
	}
	return Outcome{}, s.start(-1)
}

// Template is a config as these rules read it.
func (r Rules) Template(t configs.Template) configs.Template {
	if r.ConfigsHaveExpressions {
		return t
	}
	return t.WithoutExpressions()
}

// Under is the model as a run with those rules reads and changes it.
func (m *Model) Under(rules Rules) *Model {
	if rules.SetIsAsInXML {
		return m
	}
	return &Model{Model: m.UnderRules2(), Hash: m.Hash}
}

// CheckConfig reports whether config fits the model.
func (m *Model) CheckConfig(config configs.Config) error {
	_, err := config.Resolve(m.Model)
	return err
}

// impose replaces the conditions that live in the model. A state must be set next.
func (s *Sim) impose(next *configs.Conditions) error {
	if !s.conditions.SameModelAs(next) {
		edited, err := next.Variant()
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
	copy(s.mj.Bias(), next.CtrlBias)
	s.conditions = next
	return nil
}

// SetWasWrong reports whether a config's set gives another model under the rules of an old run than under today's.
// It is false if today's rules need the XML to apply the set, and the model came as MJB.
func (m *Model) SetWasWrong(config configs.Config, rules Rules) bool {
	then, err := config.Resolve(m.Under(rules).Model)
	if err != nil || len(then.Edits) == 0 {
		return false
	}
	now, err := config.Resolve(m.Model)
	if err != nil {
		return !errors.Is(err, variant.ErrNoSource)
	}
	was, err := then.Variant()
	if err != nil {
		return false
	}
	defer was.Close()
	is, err := m.Variant(now.Edits)
	if err != nil {
		return true
	}
	defer is.Close()
	return is.Unlike(was) != ""
}

// followRules resolves the config again if a new run's rules give set another meaning than the last run's. The state is kept.
func (s *Sim) followRules(command Command) error {
	if _, replaces := command.(*Configure); replaces || s.conditions.Model.FollowsRules2() != s.rules.SetIsAsInXML {
		return nil
	}
	next, err := s.resolve(s.conditions.Config)
	if err != nil {
		return err
	}
	next.Drawn = s.conditions.Drawn
	state := s.State().Clone()
	if s.Model.Sleeps && len(next.Config.Set) > 0 { // as in StateUnder
		state.Physics.Wake()
	}
	if err = s.impose(next); err != nil {
		return err
	}
	return s.setState(state)
}

// Actual is the model as the config and a recorded script have changed it, for its timestep, its limits or its picture.
// It lasts until the config next changes. Its Hash differs for each variant, and is never stored.
func (s *Sim) Actual() *Model {
	c := s.conditions
	if len(c.Edits) == 0 {
		return s.withEdits(s.Model.Under(s.rules))
	}
	changed := configs.Config{Friction: c.Config.Friction, PairFriction: c.Config.PairFriction, Set: c.Config.Set}
	return s.withEdits(&Model{Model: s.edited, Hash: content.Sum(fmt.Append(changed.JSON(), s.Model.Hash, c.Model.FollowsRules2()))})
}

// Pictured is a model that looks as Actual does. Trials that differ only in such things as masses and gains share it.
func (s *Sim) Pictured() *Model {
	if actual := s.Actual(); !actual.LooksLike(s.Model.Model) {
		return actual
	}
	return s.Model
}

func (s *Sim) actual() *variant.Model { return cmp.Or(s.edited, s.Model.Model) }

// Timestep is the length of a step under the config, in seconds.
func (s *Sim) Timestep() float64 { return s.mj.Timestep() }

// Warnings says where the config cannot take effect, or not as it seems to.
func (s *Sim) Warnings() []string { return s.conditions.Warnings(s.actual()) }

// resolve checks a config against the model, as the present run's rules read that.
func (s *Sim) resolve(config configs.Config) (*configs.Conditions, error) {
	return config.Resolve(s.Model.Under(s.rules).Model)
}

// start goes to the configured start. A keyframe other than -1 takes the place of the config's.
func (s *Sim) start(keyframe int) error {
	shifted := keyframe < 0 || s.rules.KeyframeKeepsShifts
	if keyframe < 0 {
		keyframe = s.conditions.Keyframe
	}
	if err := cmp.Or(s.mj.SetEdits(nil), s.mj.Reset(keyframe)); err != nil {
		return err
	}
	s.steps, s.latch = 0, nil
	s.placeMocap(s.conditions.Mocap)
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
	shifts := merged(s.conditions.JointOffsets, nil)
	for joint, std := range s.conditions.JointNoise {
		shifts[joint] += s.noise(std, 0, noise.Joints, joint, 0)
	}
	return shifts
}

// Amend keeps the state, and makes config hold from there on.
func (s *Sim) Amend(config configs.Config) error {
	_, err := s.Apply(&Load{State: s.StateUnder(&config), Config: &config}, nil)
	return err
}
