package set

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
)

// Changes is what one config does to the parameters of a model.
type Changes struct {
	model    *variant.Model
	settings Settings
	changes  map[parameter]change
}

// change is what a config does to one parameter. path is the entry of set that does it, or empty for another key.
type change struct {
	path   string
	values []float64
}

// NewChanges returns none, for a model that must outlive them.
func NewChanges(m *variant.Model) *Changes {
	return &Changes{model: m, changes: map[parameter]change{}}
}

// AddFriction gives a geom or a pair the friction of the config's key of that name. Call it before AddSettings.
func (c *Changes) AddFriction(field *variant.Field, id int, friction []float64) {
	c.changes[parameter{field, id}] = change{values: friction}
}

// AddSettings checks a config's set against the model, and works out the values that it gives. Call it once.
func (c *Changes) AddSettings(settings Settings) error {
	c.settings = settings
	m := c.model
	chosen, patterns := map[parameter]string{}, 0
	for _, path := range settings.inPrecedence() {
		isPattern := strings.Contains(path, "*")
		if isPattern {
			patterns++
		}
		if patterns > maxPatterns {
			return fmt.Errorf("more than %d paths have a *", maxPatterns)
		}
		found, err := parametersAt(m, path)
		if err != nil {
			return args.At(args.Clip(path), err)
		}
		for _, p := range found {
			if _, given := c.changes[p]; !given {
				chosen[p] = path
			} else if !isPattern {
				return args.At(path, errors.New("the config's friction or pair_friction gives it too; change it there"))
			}
		}
	}
	for _, p := range inFieldOrder(chosen) {
		path := chosen[p]
		values, err := c.settle(p, settings[path])
		if err != nil {
			return args.At(pathOf(m, p), err)
		}
		c.changes[p] = change{path, values}
	}
	return nil
}

// settle works out and checks what a setting makes of a parameter.
func (c *Changes) settle(p parameter, setting Setting) ([]float64, error) {
	m := c.model
	own := p.field.Read(m, p.id)
	if mass, given := c.changes[parameter{variant.BodyMass, p.id}]; given && p.field == variant.BodyInertia {
		own = m.InertiaAtMass(p.id, mass.values[0])
	}
	values, err := setting.over(own, p.field)
	if err != nil || slices.Equal(values, own) {
		return values, err
	}
	if err := p.field.Refusal(m); err != nil {
		return nil, fmt.Errorf("cannot be changed: %w", err)
	}
	if err := p.field.Check(m, p.id, values); err != nil {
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

// Edits gives the changes as a variant of the model takes them.
func (c *Changes) Edits() (edits []variant.Edit) {
	for _, p := range inFieldOrder(c.changes) {
		change := c.changes[p]
		edits = append(edits, variant.Edit{Field: p.field, ID: p.id, Values: change.values, Factor: c.settings[change.path].factor()})
	}
	return edits
}

// MovedStart is the path of the first Start that c gives other values than earlier does, or is empty.
func (c *Changes) MovedStart(earlier *Changes) string {
	for _, p := range inFieldOrder(c.changes) {
		if isStart(c.model, p) && !slices.Equal(c.changes[p].values, earlier.changes[p].values) {
			return pathOf(c.model, p)
		}
	}
	return ""
}

// ValuesIn reads the first so many parameters that the settings name from the variant that has them, and counts the rest.
func (c *Changes) ValuesIn(actual *variant.Model, most int) (byPath map[string]lookup.Inputs, unlisted int) {
	byPath = map[string]lookup.Inputs{}
	for _, p := range inFieldOrder(c.changes) {
		switch {
		case c.changes[p].path == "":
		case len(byPath) == most:
			unlisted++
		default:
			byPath[pathOf(c.model, p)] = p.field.Read(actual, p.id)
		}
	}
	return byPath, unlisted
}
