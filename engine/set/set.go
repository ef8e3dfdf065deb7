// Package set reads a config's set: paths such as "body:*.mass", and the values or factors that they are given.
// It turns them into edits of a model, and warns of those that cannot take effect.
package set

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

// Settings is a config's set: changes to the model's parameters, by path.
type Settings map[string]Setting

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
		// A short list sets the first values, except for a size of three: whoever gives a box one number likely means a cube.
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

// inPrecedence lists the paths so that where two name one parameter, the later wins:
// patterns before plain names, and a pattern with less plain text before one with more.
func (settings Settings) inPrecedence() []string {
	rank := func(path string) int {
		if stars := strings.Count(path, "*"); stars > 0 {
			return len(path) - stars
		}
		return 1 << 30
	}
	return slices.SortedFunc(maps.Keys(settings), func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
}
