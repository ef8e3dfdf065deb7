package set

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
)

// Parameter is a value that a config's set can change.
type Parameter struct {
	Path  string
	Value lookup.Inputs
}

// List gives, object by object, the parameters that the patterns name. A pattern may hold *, and is
// a name, "KIND:NAME", "option", or a whole path. One that matches nothing is an error.
func List(m *variant.Model, patterns []string) (parameters []Parameter, err error) {
	if len(patterns) > maxPatterns {
		return nil, fmt.Errorf("takes at most %d; * stands for any text", maxPatterns)
	}
	used, byPath := make([]bool, len(patterns)), make([]map[parameter]bool, len(patterns))
	for i, pattern := range patterns {
		if found, err := parametersAt(m, pattern); err == nil && !m.FollowsRules2() { // a whole path lists what it would set
			byPath[i] = map[parameter]bool{}
			for _, p := range found {
				byPath[i][p] = true
			}
		}
	}
	for _, p := range everyParameter(m) {
		path, name := pathOf(m, p), m.Names(p.field.Kind)[p.id]
		object := strings.TrimSuffix(path, "."+p.field.Name)
		named := false
		for i, pattern := range patterns {
			fits := matches(pattern, name) || matches(pattern, object) || strings.Contains(pattern, ".") && matches(pattern, path)
			if byPath[i][p] || fits && byPath[i] == nil {
				named, used[i] = true, true
			}
		}
		if named {
			parameters = append(parameters, Parameter{path, p.field.Read(m, p.id)})
		}
	}
	if unused := slices.Index(used, false); unused >= 0 {
		pattern := patterns[unused]
		return nil, fmt.Errorf("nothing that set can change is named %q%s",
			args.Clip(pattern), args.Suggest(pattern, changeableNames(m)))
	}
	return parameters, nil
}

func everyParameter(m *variant.Model) (all []parameter) {
	for _, kind := range variant.Kinds {
		for id := range m.Names(kind) {
			for _, field := range variant.Fields {
				if field.Kind == kind && field.Lacks(m, id) == nil {
					all = append(all, parameter{field, id})
				}
			}
		}
	}
	return all
}

func changeableNames(m *variant.Model) []string {
	names := []string{"option"}
	for _, kind := range variant.Kinds[1:] {
		names = append(names, m.Names(kind)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ForComparison gives each of m's options and parameters as JSON, by path.
// An object that other lacks has one entry, which is true.
func ForComparison(m, other *variant.Model) map[string]jsontext.Value {
	shared := map[string]bool{"option": true}
	for _, kind := range variant.Kinds {
		for _, name := range other.Names(kind) {
			shared[kind+":"+name] = true
		}
	}
	values := map[string]jsontext.Value{}
	for name, value := range m.FixedOptions() {
		values["option."+name] = jsontext.Value(strconv.Quote(value))
	}
	for _, p := range everyParameter(m) {
		path := pathOf(m, p)
		if object := strings.TrimSuffix(path, "."+p.field.Name); shared[object] {
			values[path], _ = lookup.Inputs(p.field.Read(m, p.id)).MarshalJSON() // what is not finite stays null
		} else {
			values[object] = jsontext.Value("true")
		}
	}
	return values
}

// IsPath reports whether a text has the form of a path of set, with a field that there is.
func IsPath(text string) bool {
	_, _, err := parsePath(text)
	return err == nil
}

// Read gives the values at a path. The shape is empty for one number.
// With a *, the path gives a row for each object, or if each has one number, a vector.
func Read(m *variant.Model, path string) (values []float64, shape []int, err error) {
	found, err := parametersAt(m, path)
	if err != nil {
		return nil, nil, args.At(args.Clip(path), err)
	}
	width := 0
	for i, p := range found {
		own := p.field.Read(m, p.id)
		if i > 0 && len(own) != width {
			return nil, nil, fmt.Errorf("%s: its objects do not all have as many numbers; read each by its name", args.Clip(path))
		}
		values, width = append(values, own...), len(own)
	}
	if strings.Contains(path, "*") {
		shape = append(shape, len(found))
	}
	if width != 1 {
		shape = append(shape, width)
	}
	return values, shape, nil
}
