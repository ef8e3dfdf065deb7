package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
)

// Warnings says where the config cannot take effect, or not as it seems to.
func (s *Sim) Warnings() []string {
	return slices.Concat(s.frictionNotes(), s.setNotes(), s.stabilityNotes())
}

// stabilityNotes speaks only of what the config's set has brought about. The model's own faults are named when it is loaded.
func (s *Sim) stabilityNotes() []string {
	if len(s.Config().Set) == 0 {
		return nil
	}
	instability := s.actual().Instability()
	if instability == nil || s.Model.Instability() != nil {
		return nil
	}
	return []string{fmt.Sprintf("under this set, %s, so it will shake or diverge. %s", instability.Cause, instability.Cure)}
}

// setNotes has a note for each path of the config's set that is in doubt for all that it names.
func (s *Sim) setNotes() (notes []string) {
	c := s.conditions
	doubts := map[string]string{}
	for _, p := range inFieldOrder(c.changes) {
		path := c.changes[p].path
		if earlier, seen := doubts[path]; path != "" && (!seen || earlier != "") {
			doubts[path] = s.doubt(p)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.config.Set)) {
		if doubt, applies := doubts[path]; !applies {
			notes = append(notes, fmt.Sprintf("set %s has no effect: what it names is given more exactly elsewhere", path))
		} else if doubt != "" {
			notes = append(notes, fmt.Sprintf("set %s %s", path, doubt))
		}
	}
	return notes
}

func (s *Sim) doubt(p parameter) string {
	change := s.conditions.changes[p]
	if relative := s.Config().Set[change.path].Relative; relative != nil && relative.Scale != nil {
		own := p.field.Read(s.conditions.model.Model, p.id)
		if !slices.ContainsFunc(own, func(value float64) bool { return value != 0 }) {
			return "has no effect: it scales 0; give a value"
		}
		if p.field.Name == "quat" && len(relative.Scale) == 1 {
			return "has no effect: a scaled quaternion is the same rotation"
		}
	}
	if isStart(s.Model, p) {
		return s.doubtStart(p)
	}
	return variant.Edit{Field: p.field, ID: p.id}.Doubt(s.actual())
}

// isStart reports whether a parameter only says where a body starts.
func isStart(m *Model, p parameter) bool {
	return p.field.Kind == "body" && (p.field.Name == "pos" || p.field.Name == "quat") && m.StartsAtItsPose(p.id)
}

func (s *Sim) doubtStart(p parameter) string {
	c := s.conditions
	pose := c.mocap[s.Model.Bodies.Items[p.id].Mocap]
	if p.field.Name == "pos" && pose.Pos != nil || p.field.Name == "quat" && pose.Quat != nil {
		return "has no effect: the config's mocap places the body"
	}
	if c.keyframe >= 0 && c.model.KeyframePlaces(c.keyframe, p.id, p.field.Name) {
		return fmt.Sprintf("has no effect on the start: keyframe %q places the body; use mujoco_set_state",
			s.Model.Keyframes.Names[c.keyframe])
	}
	return ""
}
