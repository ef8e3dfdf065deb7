package set

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
)

// maxPatterns bounds the paths with a * in one config, each of which is tried on every name.
const maxPatterns = 200

// parameter is one field of one object.
type parameter struct {
	field *variant.Field
	id    int
}

func pathOf(m *variant.Model, p parameter) string {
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
// Of the patterns, only a bare * matches an unnamed object, and free joints match only if no other joint does.
func parametersAt(m *variant.Model, path string) ([]parameter, error) {
	field, pattern, err := parsePath(path)
	if err != nil {
		return nil, err
	}
	names := m.Names(field.Kind)
	var found []parameter
	var lack error
	isChoosyPattern := strings.Contains(pattern, "*") && !m.FollowsRules2()
	for id, name := range names {
		if !matches(pattern, name) {
			continue
		}
		if isChoosyPattern && pattern != "*" && m.IsUnnamed(field.Kind, id) {
			lack = cmp.Or(lack, fmt.Errorf("%s %q has no name in the XML, so only a bare * or %[2]q itself finds it", field.Kind, name))
		} else if err := field.Lacks(m, id); err == nil {
			found = append(found, parameter{field, id})
		} else if lack == nil {
			lack = fmt.Errorf("%s %q has no %s to set: %w", field.Kind, name, field.Name, err)
		}
	}
	isFree := func(p parameter) bool { return field.Kind == "joint" && m.Joints.Items[p.id].Type == "free" }
	if others := slices.DeleteFunc(slices.Clone(found), isFree); isChoosyPattern && len(others) > 0 {
		return others, nil
	}
	if len(found) > 0 {
		return found, nil
	}
	return nil, cmp.Or(lack, fmt.Errorf("no %s is named %q%s", field.Kind, args.Clip(pattern), args.Suggest(pattern, names)))
}

// isStart reports whether a parameter only says where a body starts.
func isStart(m *variant.Model, p parameter) bool {
	return p.field.Kind == "body" && (p.field.Name == "pos" || p.field.Name == "quat") && m.StartsAtItsPose(p.id)
}

// Start is the "pos" or the "quat" of a free or a mocap body, which only says where the body starts.
type Start struct {
	Body int
	Part string
}

// Starts lists those that a path names. A wrong path names none.
func Starts(m *variant.Model, path string) (starts []Start) {
	named, _ := parametersAt(m, path)
	for _, p := range named {
		if isStart(m, p) {
			starts = append(starts, Start{p.id, p.field.Name})
		}
	}
	return starts
}
