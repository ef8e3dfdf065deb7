package engine

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
)

// Realised is what a config came to on one model, under one seed.
type Realised struct {
	Seed int64 `json:"seed"`
	// JointOffsets is what is added to each joint's start position: its offset and its seeded noise.
	JointOffsets map[string]float64 `json:"joint_offsets"`
	// Drawn is what the distributions gave, by their places.
	Drawn map[string]jsontext.Value `json:"drawn,omitempty"`
	// Set is the value that each parameter named by the config's set now has, by its path. It has at most mostRealised.
	Set map[string]lookup.Inputs `json:"set,omitempty"`
	// Unlisted counts the rest, which mujoco_model_info gives.
	Unlisted int `json:"unlisted,omitzero"`
}

const mostRealised = 200

// Realised describes the present conditions. It has draws only if Configure or Change made them.
func (s *Sim) Realised() Realised {
	r := Realised{Seed: s.Config().Seed, JointOffsets: map[string]float64{}, Drawn: map[string]jsontext.Value{}}
	for joint, shift := range s.jointShifts() {
		r.JointOffsets[s.Model.Joints.Names[joint]] = shift
	}
	for _, drawn := range s.conditions.Drawn {
		r.Drawn[drawn.Place] = drawn.Value
	}
	r.Set, r.Unlisted = s.conditions.Changes.ValuesIn(s.actual(), mostRealised)
	return r
}
