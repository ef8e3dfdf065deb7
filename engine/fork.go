package engine

import (
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
)

// Change merges a template over the config and keeps the state, as a fork does.
func (s *Sim) Change(template configs.Template) error {
	if key := template.StartKey(); key != "" {
		return errSetsStart(key)
	}
	config, drawn, err := template.Over(*s.Config())
	if err != nil {
		return err
	}
	next, err := s.resolve(config)
	if err != nil {
		return err
	}
	if path := next.Changes.MovedStart(s.conditions.Changes); path != "" {
		return errSetsStart("set." + path)
	}
	if err := s.Amend(config); err != nil {
		return err
	}
	s.conditions.Drawn = drawn // Amend has just made these conditions
	if s.rules.SetKeepsDelays {
		return s.CheckDelays()
	}
	return nil
}

func errSetsStart(key string) error {
	return fmt.Errorf("config: %s sets a start position, and a fork keeps its origin's state; "+
		"fork first, then use mujoco_set_state", key)
}

// StateUnder is the state from which a fork with that config goes on. It is a copy of the present one,
// except that every tree wakes if the config's set differs: a sleeping tree would keep the old model's poses and masses.
func (s *Sim) StateUnder(config *configs.Config) *State {
	state := s.State().Clone()
	if s.Model.Sleeps && len(configs.Compare(configs.Config{Set: s.Config().Set}, configs.Config{Set: config.Set})) > 0 {
		state.Physics.Wake()
	}
	return state
}
