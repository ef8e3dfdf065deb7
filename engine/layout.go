package engine

import (
	"errors"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// MuJoCo's state is one vector of components, such as qpos and qvel, and a release may add or drop one.
// So a stored state names its components, and is loaded by those names.

// Component is a named stretch of MuJoCo's state vector.
type Component struct {
	Name string `json:"name" msgpack:"name" required:"true"`
	Size int    `json:"size" msgpack:"size" required:"true" min:"0"`
}

// Layout says what the numbers of a stored state are.
type Layout struct {
	// MuJoCo is the version that saved the state.
	MuJoCo string `msgpack:"mujoco"`
	// Components lists those that are not empty, in order. Formats 1 and 2 have only the Mask.
	Mask       int         `msgpack:"mask"`
	Components []Component `msgpack:"components,omitempty"`
}

// maskNames has the name of each bit of a mask that is stored without components. Those of MuJoCo 3.12 are all set.
var maskNames = []string{
	"time", "qpos", "qvel", "act", "history", "qacc_warmstart", "applied_ctrl", "qfrc_applied",
	"xfrc_applied", "eq_active", "mocap_pos", "mocap_quat", "userdata", "plugin_state",
}

const wholeMask = 1<<14 - 1

// layout is that of the states that this engine saves.
func (s *Sim) layout() Layout {
	if s.components == nil {
		for _, part := range s.Model.StateParts() {
			if part.End > part.Start {
				s.components = append(s.components, Component{part.Name, part.End - part.Start})
			}
		}
	}
	return Layout{mujoco.Version(), mujoco.StateMask, s.components}
}

// componentsOf gives a mask's components the sizes that they have in this model.
// Those of later bits come last in a vector of the given size, and count as one.
func (s *Sim) componentsOf(mask, size int) (components []Component) {
	for bit, name := range maskNames {
		own := slices.IndexFunc(s.layout().Components, func(c Component) bool { return c.Name == name })
		if mask&(1<<bit) != 0 && own >= 0 {
			components = append(components, s.components[own])
			size -= s.components[own].Size
		}
	}
	if mask&^wholeMask != 0 && size > 0 {
		components = append(components, Component{"unknown", size})
	}
	return components
}

// Fit returns a stored state as this engine holds it, which is the state itself if nothing has to change.
// A component that this engine lacks is dropped, and one that the state lacks takes the model's default.
func (s *Sim) Fit(state *State, stored Layout) (*State, error) {
	own, components := s.layout(), stored.Components
	if components == nil {
		components = s.componentsOf(stored.Mask, len(state.Physics.Integration))
	}
	// What MuJoCo keeps for sleeping trees has no names, so another version's cannot be read.
	mustWake := stored.MuJoCo != own.MuJoCo && len(state.Physics.Derived) > 0
	if !mustWake && slices.Equal(components, own.Components) {
		return state, nil
	}
	fitted := state.Clone()
	if mustWake {
		fitted.Physics.Wake()
	}
	byName, err := splitComponents(state.Physics.Integration, components)
	if err == nil {
		fitted.Physics.Integration, err = s.joinComponents(byName)
	}
	return fitted, err
}

func splitComponents(vector []float64, components []Component) (map[string][]float64, error) {
	byName := map[string][]float64{}
	for _, c := range components {
		if _, twice := byName[c.Name]; twice || c.Size < 0 || c.Size > len(vector) {
			return nil, errComponents
		}
		byName[c.Name], vector = vector[:c.Size], vector[c.Size:]
	}
	if len(vector) > 0 {
		return nil, errComponents
	}
	return byName, nil
}

var errComponents = errors.New("the state's components do not fit its numbers or this model")

func (s *Sim) joinComponents(byName map[string][]float64) ([]float64, error) {
	vector, err := s.defaultVector()
	if err != nil {
		return nil, err
	}
	for _, part := range s.Model.StateParts() {
		if values := byName[part.Name]; len(values) == part.End-part.Start {
			copy(vector[part.Start:], values)
		} else if part.Name == "time" || part.Name == "qpos" || part.Name == "qvel" {
			return nil, errComponents
		}
	}
	return vector, nil
}

// defaultVector is MuJoCo's state after a reset. The simulation is left as it is, also inside a command.
func (s *Sim) defaultVector() ([]float64, error) {
	var present State
	var reset mujoco.State
	s.save(&present)
	err := s.mj.Reset(-1)
	s.mj.Save(&reset)
	return reset.Integration, errors.Join(err, s.setState(&present))
}
