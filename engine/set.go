package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
)

// maxSetPatterns bounds the paths with a * in one config, each of which is tried on every name.
const maxSetPatterns = 200

// modelSettings is a config's set: changes to the model's parameters, by path.
type modelSettings map[string]Setting

// Setting is a parameter's new value, or how to get it from the model's own.
type Setting struct {
	args.OneOf
	Value    lookup.Inputs
	Relative *Relative
}

// Relative has one number for all of a parameter's values, or one for each.
type Relative struct {
	Scale lookup.Inputs `json:"scale,omitzero"`
	Add   lookup.Inputs `json:"add,omitzero"`
}

// MarshalJSON writes whichever was given.
func (s Setting) MarshalJSON() ([]byte, error) {
	if s.Relative != nil {
		return json.Marshal(s.Relative)
	}
	return s.Value.MarshalJSON()
}

// over gives the values that the setting makes of a parameter's own.
func (s Setting) over(own []float64, field *variant.Field) ([]float64, error) {
	values := slices.Clone(own)
	if s.Relative == nil {
		// One side of a box, given alone, is more likely meant for all three.
		shortens := field.Partial && (field.Name != "size" || len(own) < 3)
		given := s.Value
		for field.Partial && len(given) > len(own) && given[len(given)-1] == 0 { // as mjModel pads a sphere's size
			given = given[:len(given)-1]
		}
		if len(given) == 0 || len(given) > len(own) || len(given) < len(own) && !shortens {
			return nil, fmt.Errorf("takes %d number(s), not %d; the model has %v", len(own), len(s.Value), own)
		}
		copy(values, given)
		return values, nil
	}
	scale, add := s.Relative.Scale, s.Relative.Add
	if (scale == nil) == (add == nil) {
		return nil, errors.New(`give a value, {"scale": x} or {"add": x}`)
	}
	operands := slices.Concat(scale, add)
	if len(operands) != 1 && len(operands) != len(own) {
		return nil, fmt.Errorf("has %d number(s), so scale and add take that many or one, not %d", len(own), len(operands))
	}
	for i := range values {
		if operand := operands[i%len(operands)]; scale != nil {
			values[i] *= operand
		} else {
			values[i] += operand
		}
	}
	return values, nil
}

// factor is the one number by which the setting multiplies all of a parameter's values, or else 0.
func (s Setting) factor() float64 {
	if s.Relative == nil || len(s.Relative.Scale) == 0 || slices.Min(s.Relative.Scale) != slices.Max(s.Relative.Scale) {
		return 0
	}
	return s.Relative.Scale[0]
}

// parameter is one field of one object.
type parameter struct {
	field *variant.Field
	id    int
}

func (m *Model) pathOf(p parameter) string {
	if p.field.Kind == "option" {
		return "option." + p.field.Name
	}
	return p.field.Kind + ":" + m.Names(p.field.Kind)[p.id] + "." + p.field.Name
}

// parsePath splits "KIND:NAME.FIELD" or "option.FIELD".
func parsePath(path string) (field *variant.Field, name string, err error) {
	dot := strings.LastIndexByte(path, '.')
	kind, name, named := strings.Cut(path[:max(dot, 0)], ":")
	var fields []string
	for _, f := range variant.Fields {
		if f.Kind != kind || named == (kind == "option") {
			continue
		}
		if f.Name == path[dot+1:] || f.Alias != "" && f.Alias == path[dot+1:] {
			return f, name, nil
		}
		fields = append(fields, f.Name)
	}
	if fields == nil {
		return nil, "", fmt.Errorf("a path is option.FIELD or KIND:NAME.FIELD, where KIND is one of %s", args.List(variant.Kinds[1:]))
	}
	return nil, "", fmt.Errorf("cannot set %q of %s%s", args.Clip(path[dot+1:]), kind, args.Suggest(path[dot+1:], fields))
}

// matches reports whether a name fits a pattern in which * stands for any text.
func matches(pattern, name string) bool {
	first, rest, starred := strings.Cut(pattern, "*")
	name, fits := strings.CutPrefix(name, first)
	for fits && starred {
		var part string
		if part, rest, starred = strings.Cut(rest, "*"); !starred {
			return strings.HasSuffix(name, part)
		}
		_, name, fits = strings.Cut(name, part)
	}
	return fits && name == ""
}

// parametersAt finds what a path names. A pattern passes over the objects that lack its field.
// Only a bare * takes objects whose names are made up, and free joints count only where there is nothing else.
func (m *Model) parametersAt(path string) ([]parameter, error) {
	field, pattern, err := parsePath(path)
	if err != nil {
		return nil, err
	}
	names := m.Names(field.Kind)
	var found []parameter
	var lack error
	isWary := strings.Contains(pattern, "*") && !m.FollowsRules2()
	for id, name := range names {
		if !matches(pattern, name) {
			continue
		}
		if isWary && pattern != "*" && m.IsUnnamed(field.Kind, id) {
			lack = cmp.Or(lack, fmt.Errorf("%s %q has no name in the XML, so only a bare * or %[2]q itself finds it", field.Kind, name))
		} else if err := field.Lacks(m.Model, id); err == nil {
			found = append(found, parameter{field, id})
		} else if lack == nil {
			lack = fmt.Errorf("%s %q has no %s to set: %w", field.Kind, name, field.Name, err)
		}
	}
	isFree := func(p parameter) bool { return field.Kind == "joint" && m.Joints.Items[p.id].Type == "free" }
	if others := slices.DeleteFunc(slices.Clone(found), isFree); isWary && len(others) > 0 {
		return others, nil
	}
	if len(found) > 0 {
		return found, nil
	}
	return nil, cmp.Or(lack, fmt.Errorf("no %s is named %q%s", field.Kind, args.Clip(pattern), args.Suggest(pattern, names)))
}

// inPrecedence lists the paths so that where two name one parameter, the later wins:
// patterns before plain names, and a pattern with less plain text before one with more.
func (settings modelSettings) inPrecedence() []string {
	rank := func(path string) int {
		if stars := strings.Count(path, "*"); stars > 0 {
			return len(path) - stars
		}
		return 1 << 30
	}
	return slices.SortedFunc(maps.Keys(settings), func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
}

func (settings modelSettings) bind(m *Model, into *conditions) error {
	chosen, patterns := map[parameter]string{}, 0
	for _, path := range settings.inPrecedence() {
		isPattern := strings.Contains(path, "*")
		if isPattern {
			patterns++
		}
		if patterns > maxSetPatterns {
			return fmt.Errorf("more than %d paths have a *", maxSetPatterns)
		}
		found, err := m.parametersAt(path)
		if err != nil {
			return args.At(args.Clip(path), err)
		}
		for _, p := range found {
			if _, given := into.changes[p]; !given {
				chosen[p] = path
			} else if !isPattern {
				return args.At(path, errors.New("the config's friction or pair_friction gives it too; change it there"))
			}
		}
	}
	for _, p := range inFieldOrder(chosen) {
		path := chosen[p]
		values, err := into.settle(m, p, settings[path])
		if err != nil {
			return args.At(m.pathOf(p), err)
		}
		into.change(p, path, values)
	}
	return nil
}

// settle works out and checks what a setting makes of a parameter.
func (c *conditions) settle(m *Model, p parameter, setting Setting) ([]float64, error) {
	own := p.field.Read(m.Model, p.id)
	if mass, given := c.changes[parameter{variant.BodyMass, p.id}]; given && p.field == variant.BodyInertia {
		own = m.InertiaAtMass(p.id, mass.values[0])
	}
	values, err := setting.over(own, p.field)
	if err != nil || slices.Equal(values, own) {
		return values, err
	}
	if err := p.field.Refusal(m.Model); err != nil {
		return nil, fmt.Errorf("cannot be changed: %w", err)
	}
	if err := p.field.Check(m.Model, p.id, values); err != nil {
		return nil, fmt.Errorf("cannot be %v: %w", values, err)
	}
	return values, nil
}

// inFieldOrder is the order in which MuJoCo must be given edits.
func inFieldOrder[V any](parameters map[parameter]V) []parameter {
	return slices.SortedFunc(maps.Keys(parameters), func(a, b parameter) int {
		if a.field == b.field {
			return a.id - b.id
		}
		return slices.Index(variant.Fields, a.field) - slices.Index(variant.Fields, b.field)
	})
}

// change is what a config does to one parameter. path is the entry of set that does it, or empty for another key.
type change struct {
	path   string
	values []float64
}

func (c *conditions) change(p parameter, path string, values []float64) {
	if c.changes == nil {
		c.changes = map[parameter]change{}
	}
	c.changes[p] = change{path, values}
}
