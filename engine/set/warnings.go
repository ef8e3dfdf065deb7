package set

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
)

// review compares some changes with the variant that has them.
type review struct {
	*Changes
	actual     *variant.Model
	doubtStart func(Start) string
}

// Warnings says where the changes cannot take effect in the variant that has them, or not as they seem to.
// doubtStart says why a body's start has no effect, or is empty.
func (c *Changes) Warnings(actual *variant.Model, doubtStart func(Start) string) []string {
	r := &review{c, actual, doubtStart}
	return slices.Concat(r.frictionNotes(), r.setNotes(), r.stabilityNotes())
}

// stabilityNotes names an instability that the settings have caused. The model's own faults are named when it is loaded.
func (r *review) stabilityNotes() []string {
	if len(r.settings) == 0 {
		return nil
	}
	instability := r.actual.Instability()
	if instability == nil || r.model.Instability() != nil {
		return nil
	}
	return []string{fmt.Sprintf("under this set, %s, so it will shake or diverge. %s", instability.Cause, instability.Cure)}
}

// setNotes has a note for each path whose effect is in doubt on every object that it names.
func (r *review) setNotes() (notes []string) {
	doubts := map[string]string{}
	for _, p := range inFieldOrder(r.changes) {
		path := r.changes[p].path
		if earlier, seen := doubts[path]; path != "" && (!seen || earlier != "") {
			doubts[path] = r.doubt(p)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(r.settings)) {
		if doubt, applies := doubts[path]; !applies {
			notes = append(notes, fmt.Sprintf("set %s has no effect: what it names is given more exactly elsewhere", path))
		} else if doubt != "" {
			notes = append(notes, fmt.Sprintf("set %s %s", path, doubt))
		}
	}
	return notes
}

func (r *review) doubt(p parameter) string {
	change := r.changes[p]
	if relative := r.settings[change.path].Relative; relative != nil && relative.Scale != nil {
		own := p.field.Read(r.model, p.id)
		if !slices.ContainsFunc(own, func(value float64) bool { return value != 0 }) {
			return "has no effect: it scales 0; give a value"
		}
		if p.field.Name == "quat" && len(relative.Scale) == 1 {
			return "has no effect: a scaled quaternion is the same rotation"
		}
	}
	if isStart(r.model, p) {
		return r.doubtStart(Start{p.id, p.field.Name})
	}
	return variant.Edit{Field: p.field, ID: p.id}.Doubt(r.actual)
}
