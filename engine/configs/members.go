package configs

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// member is a named value in a JSON object.
type member struct {
	name  string
	value jsontext.Value
}

// members splits valid JSON, in its order. Anything but an object has none.
func members(object jsontext.Value) (all []member) {
	if object.Kind() != '{' {
		return nil
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(object))
	_, _ = tokens.ReadToken()
	for tokens.PeekKind() == '"' {
		token, _ := tokens.ReadToken()
		name := token.String()
		value, _ := tokens.ReadValue()
		all = append(all, member{name, value.Clone()})
	}
	return all
}

// appendName writes what comes before the value of an object's member, given how many precede it.
func appendName(text []byte, position int, name string) []byte {
	if position > 0 {
		text = append(text, ',')
	}
	text, _ = jsontext.AppendQuote(text, name) // names come from valid JSON
	return append(text, ':')
}

// MergeObjects puts the members of over in place of those of base, or after them.
// Order is kept, since a program that loops over its params can see it.
func MergeObjects(base, over args.Object) args.Object {
	if len(over) == 0 {
		return base
	}
	var names []string
	values := map[string]jsontext.Value{}
	for _, m := range append(members(jsontext.Value(base)), members(jsontext.Value(over))...) {
		if values[m.name] == nil {
			names = append(names, m.name)
		}
		values[m.name] = m.value
	}
	text := []byte("{")
	for i, name := range names {
		text = append(appendName(text, i, name), values[name]...)
	}
	return append(text, '}')
}

// MemberNames lists the names of an object's members, in order.
func MemberNames(object args.Object) (names []string) {
	for _, m := range members(jsontext.Value(object)) {
		names = append(names, m.name)
	}
	return names
}
