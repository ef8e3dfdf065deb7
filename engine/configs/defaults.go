package configs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/engine/set"
)

// This file says what holds at a place of which a config says nothing.

// Default is the value that holds at a place if the template has none: the model's own, a scale of 1, or an offset of 0.
// It is nil if there is no such value, as in params. The error says that the model lacks what the place names.
func (t Template) Default(m *variant.Model, p Place) (jsontext.Value, error) {
	list, index := p.list()
	values, err := t.defaults(m, list)
	switch {
	case err != nil || values == nil:
		return nil, err
	case index < 0 && len(slices.Compact(slices.Clone(values))) == 1 && list.isRelative():
		return json.Marshal(values[0])
	case index < 0:
		return json.Marshal(lookup.Inputs(values))
	case index >= len(values):
		return nil, fmt.Errorf("%s: %s has %d number(s), counted from 0", p, list, len(values))
	}
	return json.Marshal(values[index])
}

// ListFor gives the model's own list, if a place is an element of one that the template lacks. Otherwise it is nil.
func (t Template) ListFor(m *variant.Model, p Place) (*Drawn, error) {
	list, index := p.list()
	if index < 0 || t.At(list) != nil {
		return nil, nil
	}
	values, err := t.defaults(m, list)
	if err != nil || values == nil {
		return nil, err
	}
	text, err := json.Marshal(values)
	return &Drawn{list.shown, text}, err
}

// list splits off a last step that is an index. Without one, the index is -1.
func (p Place) list() (list Place, index int) {
	last := p.path[len(p.path)-1]
	if !last.isIndex {
		return p, -1
	}
	return Place{strings.TrimSuffix(p.shown, "["+last.name+"]"), p.path[:len(p.path)-1]}, last.index()
}

func (p Place) isRelative() bool { return len(p.path) == 3 && p.path[0].name == "set" }

// defaults is nil where the model has no one answer.
func (t Template) defaults(m *variant.Model, p Place) ([]float64, error) {
	key, name, last := p.path[0].name, p.path[min(1, len(p.path)-1)].name, p.path[len(p.path)-1].name
	switch {
	case key == "friction":
		return ownValues(m, "geom:"+name+".friction")
	case key == "pair_friction":
		return ownValues(m, "pair:"+name+".friction")
	case key == "mocap":
		return t.mocapStart(m, name, last)
	case p.isRelative():
		_, shape, err := set.Read(m, name)
		width, neutral := 1, map[string]float64{"scale": 1, "add": 0}[last]
		if len(shape) > strings.Count(name, "*") {
			width = shape[len(shape)-1]
		}
		if err != nil && strings.Contains(name, "*") { // its objects may differ in width
			err = nil
		}
		return slices.Repeat([]float64{neutral}, width), err
	case key == "set":
		return ownValues(m, name)
	case key == paramsKey || key == keyframeKey:
		return nil, nil
	}
	return []float64{0}, nil
}

// ownValues is nil for a pattern, whose objects each have their own.
func ownValues(m *variant.Model, path string) ([]float64, error) {
	if strings.Contains(path, "*") {
		return nil, nil
	}
	values, _, err := set.Read(m, path)
	return values, err
}

// mocapStart is nil if a keyframe or set may put the body elsewhere than the model does.
func (t Template) mocapStart(m *variant.Model, name, part string) ([]float64, error) {
	if _, err := lookup.ByMocapBody(&m.Layout, map[string]lookup.Pose{name: {}}); err != nil {
		return nil, err
	}
	body, _ := m.Bodies.ID(name)
	if !slices.Contains(fieldsOf["mocap"], part) || t.config.SetsPoses() {
		return nil, nil
	}
	for key := range m.Keyframes.Names {
		if m.KeyframePlaces(key, body, part) {
			return nil, nil
		}
	}
	return ownValues(m, "body:"+name+"."+part)
}
