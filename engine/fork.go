package engine

import (
	"fmt"
	"slices"
)

// Change merges a recipe over the config and keeps the state, as a fork does.
func (s *Sim) Change(recipe Recipe) error {
	if err := recipe.checkKeepsStart(); err != nil {
		return err
	}
	config, drawn, err := recipe.Over(*s.Config())
	if err != nil {
		return err
	}
	next, err := s.Model.Under(s.rules).resolve(config)
	if err != nil {
		return err
	}
	for _, p := range inFieldOrder(next.changes) {
		if isStart(s.Model, p) && !slices.Equal(next.changes[p].values, s.conditions.changes[p].values) {
			return errSetsStart("set." + s.Model.pathOf(p))
		}
	}
	if err := s.Amend(config); err != nil {
		return err
	}
	s.conditions.drawn = drawn // Amend has just made these conditions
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
// except that another set wakes every tree: what sleeps keeps the poses and masses of the model that it fell asleep in.
func (s *Sim) StateUnder(config *Config) *State {
	state := s.State().Clone()
	if s.Model.Sleeps && len(ConfigChanges(Config{Set: s.Config().Set}, Config{Set: config.Set})) > 0 {
		state.Physics.Wake()
	}
	return state
}
