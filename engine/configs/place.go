package configs

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// Place is a position in a config, such as "params.gains.press_N", "set.body:tool.mass" or "mocap.socket.pos[0]".
// The zero Place is the whole config.
type Place struct {
	// shown is for people, and is ambiguous where a name has a dot.
	shown string
	path  []step
}

// step leads to an object's member, or to a list's element, whose name is then its index.
type step struct {
	name    string
	isIndex bool
}

func (p Place) String() string { return p.shown }

func (p Place) member(name string) Place {
	return Place{strings.TrimPrefix(p.shown+"."+name, "."), append(slices.Clip(p.path), step{name, false})}
}

func (p Place) element(i int) Place {
	index := strconv.Itoa(i)
	return Place{p.shown + "[" + index + "]", append(slices.Clip(p.path), step{index, true})}
}

// follow takes one step further.
func (p Place) follow(s step) Place {
	if s.isIndex {
		return p.element(s.index())
	}
	return p.member(s.name)
}

func (s step) index() int {
	index, _ := strconv.Atoi(s.name) // element wrote it
	return index
}

// pointer is unambiguous, and seeds the draw.
func (p Place) pointer() (pointer jsontext.Pointer) {
	for _, s := range p.path {
		pointer = pointer.AppendToken(s.name)
	}
	return pointer
}

// isFree reports whether any JSON may stand here, so that a thing which is not quite a distribution is data.
func (p Place) isFree() bool { return len(p.path) > 0 && p.path[0].name == paramsKey }

const paramsKey = "params"

// Params lists the names that lead to a place in params, such as gains and press_N. It is empty for any other place.
func (p Place) Params() (names []string) {
	for _, s := range p.path {
		if p.isFree() && !s.isIndex {
			names = append(names, s.name)
		}
	}
	return names[min(len(names), 1):]
}

// Covers reports whether another place is this one or lies inside it.
func (p Place) Covers(other Place) bool {
	return len(p.path) <= len(other.path) && slices.Equal(p.path, other.path[:len(p.path)])
}

// Place reads the name of a place that can be varied. The template need not have a value there yet.
// Whether the model has the object that it names shows when a config is resolved.
func (t Template) Place(name string) (Place, error) {
	place, err := parsePlace(name)
	if err != nil {
		var others string
		if valid := t.Places(); len(valid) > 0 {
			others = strings.Replace(args.Suggest(name, valid), "Valid:", "The config has:", 1)
		}
		return place, fmt.Errorf("%q is not a place: %w%s", args.Clip(name), err, others)
	}
	if place.isFree() && t.At(place) == nil { // a param's own name may have a dot in it
		written := appendPlaces(nil, t.JSON(), Place{})
		if i := slices.IndexFunc(written, func(p Place) bool { return p.shown == name }); i >= 0 {
			return written[i], nil
		}
	}
	return place, nil
}

// Places lists the innermost ones at which the template has a value that can be varied.
func (t Template) Places() (names []string) {
	written := appendPlaces(nil, t.JSON(), Place{})
	for i, place := range written {
		isInnermost := i+1 == len(written) || !place.Covers(written[i+1])
		if _, err := parsePlace(place.shown); isInnermost && err == nil {
			names = append(names, place.shown)
		}
	}
	return names
}

// appendPlaces adds every place inside a value, each before those inside it.
func appendPlaces(places []Place, value jsontext.Value, at Place) []Place {
	if value = opened(value, at); isHole(value, at) {
		return places
	}
	for _, m := range members(value) {
		places = appendPlaces(append(places, at.member(m.name)), m.value, at.member(m.name))
	}
	for i, element := range elements(value) {
		places = appendPlaces(append(places, at.element(i)), element, at.element(i))
	}
	return places
}

// opened takes a list or an object out of the string in which a client wrote it. Inside params a string is a string.
func opened(value jsontext.Value, at Place) jsontext.Value {
	if at.isFree() && len(at.path) > 1 {
		return value
	}
	return unquoted(value)
}

// isHole reports whether a value only stands for one that each trial works out. A key's own members are names.
func isHole(value jsontext.Value, at Place) bool {
	if len(at.path) == 0 {
		return false
	}
	if key, _ := findConfigKey(at.path[0].name); len(at.path) == 1 && key.named {
		return false
	}
	return isDistribution(members(value), at.isFree()) || isExpression(members(value), at.isFree())
}

var (
	// indexed splits "pos[0][1]" after "pos".
	indexed = regexp.MustCompile(`^(?s)(.*?)((?:\[\d{1,7}\])*)$`)
	digits  = regexp.MustCompile(`\d+`)
	// fieldsOf has the members that may follow a name, for the keys whose values are objects.
	fieldsOf = map[string][]string{"set": {"scale", "add"}, "mocap": {"pos", "quat"}}
)

func parsePlace(name string) (Place, error) {
	keyName, rest, _ := strings.Cut(name, ".")
	key, known := findConfigKey(keyName)
	place := Place{}.member(keyName)
	switch {
	case !known || keyName == "seed" || keyName == "metadata":
		return place, fmt.Errorf("it must start with one of %s", strings.Join(variedKeys(), ", "))
	case !key.named && name != keyName:
		return place, fmt.Errorf("%s is one value", keyName)
	case !key.named:
		return place, nil
	}
	parts := []string{rest}
	if keyName == paramsKey {
		parts = strings.Split(rest, ".")
	} else if dot := strings.LastIndexByte(rest, '.'); dot >= 0 {
		if field := indexed.FindStringSubmatch(rest[dot+1:])[1]; slices.Contains(fieldsOf[keyName], field) {
			parts = []string{rest[:dot], rest[dot+1:]}
		}
	}
	if len(parts) > args.MaxDepth {
		return place, fmt.Errorf("it is more than %d levels deep", args.MaxDepth)
	}
	for _, part := range parts {
		split := indexed.FindStringSubmatch(part)
		if split[1] == "" {
			return place, fmt.Errorf("a name must follow %s and a dot", args.Clip(place.shown))
		}
		place = place.member(split[1])
		for _, index := range digits.FindAllString(split[2], args.MaxDepth) {
			place = place.follow(step{index, true})
		}
	}
	if place.shown != name {
		return place, errors.New("an index is written as in pos[0]")
	}
	return place, nil
}

func variedKeys() (names []string) {
	for _, key := range configKeys {
		if key.name != "seed" && key.name != "metadata" {
			names = append(names, key.name)
		}
	}
	return names
}

// At is what the template has at a place, as it was written: a value, a distribution or an expression. It is nil if there is nothing.
func (t Template) At(p Place) jsontext.Value {
	value, at := jsontext.Value(t.JSON()), Place{}
	for _, s := range p.path {
		value, at = child(opened(value, at), s), at.follow(s)
	}
	return opened(value, at)
}

// Reach is the longest beginning of a place at which the template has a value.
func (t Template) Reach(p Place) (reached Place) {
	for _, s := range p.path {
		if t.At(reached.follow(s)) == nil {
			break
		}
		reached = reached.follow(s)
	}
	return reached
}

// Replaces reports whether merging the template over a config replaces what that has at a place. See Over.
func (t Template) Replaces(p Place) bool { return len(t.Reach(p).path) >= min(len(p.path), 2) }

// child is nil if the value has none at that step. A null counts as none.
func child(value jsontext.Value, s step) (found jsontext.Value) {
	if all := elements(value); s.isIndex && s.index() < len(all) {
		found = all[s.index()]
	}
	for _, m := range members(value) {
		if !s.isIndex && m.name == s.name {
			found = m.value
		}
	}
	if found.Kind() == 'n' {
		return nil
	}
	return found
}

// With returns the template with a value at a place. Every other place draws as it did.
// Objects are made as needed, but a list must be there: see ListFor.
func (t Template) With(p Place, value jsontext.Value) (Template, error) {
	text, err := put(t.JSON(), Place{}, p.path, value)
	if err != nil {
		return t, fmt.Errorf("%s: %w", args.Clip(p.shown), err)
	}
	return t.rewritten(text)
}

// WithParams returns the template with some params over its own.
func (t Template) WithParams(params args.Object) (Template, error) {
	if len(params) == 0 {
		return t, nil
	}
	place := Place{}.member(paramsKey)
	return t.With(place, jsontext.Value(MergeObjects(args.Object(t.At(place)), params)))
}

// put returns what holder, which stands at a place, becomes with a value at the end of a path.
func put(holder jsontext.Value, at Place, path []step, value jsontext.Value) (jsontext.Value, error) {
	if len(path) == 0 {
		return value, nil
	}
	holder, next, shown := opened(holder, at), path[0], args.Clip(at.shown)
	list := elements(holder)
	switch {
	case isHole(holder, at):
		return nil, fmt.Errorf("%s is %s, which can only be replaced whole", shown, args.Clip(string(holder)))
	case holder == nil && next.isIndex:
		return nil, fmt.Errorf("the config has no list at %s; write it there in full", shown)
	case holder != nil && !next.isIndex && holder.Kind() != '{', next.isIndex && next.index() >= len(list):
		return nil, fmt.Errorf("%s is %s, which has no %s", shown, args.Clip(string(holder)), args.Clip(Place{}.follow(next).shown))
	}
	inner, err := put(child(holder, next), at.follow(next), path[1:], value)
	if err != nil {
		return nil, err
	}
	if next.isIndex {
		list[next.index()] = inner
		return json.Marshal(list)
	}
	over := slices.Concat(appendName([]byte("{"), 0, next.name), inner, []byte("}"))
	return jsontext.Value(MergeObjects(args.Object(holder), args.Object(over))), nil
}
