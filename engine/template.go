package engine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// template is JSON text with holes in it, which distributions fill.
type template []piece

// piece is literal text, and then a hole unless it is the last piece.
type piece struct {
	text []byte
	hole *distribution
}

// place is a position in a config.
type place struct {
	// shown is for people, as "mocap.socket.pos[0]". pointer is unambiguous, and seeds the draw.
	shown   string
	pointer jsontext.Pointer
	depth   int
	// free means that any JSON may stand here, so a thing that is not quite a distribution is data.
	free bool
}

func (p place) member(name string) place {
	shown := strings.TrimPrefix(p.shown+"."+name, ".")
	return place{shown, p.pointer.AppendToken(name), p.depth + 1, p.free}
}

func (p place) element(i int) place {
	index := strconv.Itoa(i)
	return place{p.shown + "[" + index + "]", p.pointer.AppendToken(index), p.depth + 1, p.free}
}

// configTemplate finds the distributions among a config's keys.
func configTemplate(keys []member) (template, error) {
	t := template{{text: []byte("{")}}
	for i, m := range keys {
		key, known := findConfigKey(m.name)
		at := place{}.member(m.name)
		value := unquoted(m.value)
		t.write(appendName(nil, i, m.name))
		var err error
		switch {
		case key.name == "seed" && known && value.Kind() == '{':
			err = args.At(at.shown, errors.New("cannot be drawn, since draws come from it; "+
				"give mujoco_run_trials several seeds"))
		case !known || key.name == "metadata" || m.value.Kind() == '"' && value.Kind() != '{':
			t.write(m.value)
		case key.named && value.Kind() == '{': // a joint may be called "normal"
			at.free = key.name == "params"
			err = t.addMembers(members(value), at)
		default:
			err = t.add(value, at)
		}
		if err != nil {
			return nil, err
		}
	}
	t.write([]byte("}"))
	return t, nil
}

// unquoted gives the list or object that a client wrote inside a string, or else the value itself.
func unquoted(value jsontext.Value) jsontext.Value {
	if value.Kind() != '"' {
		return value
	}
	text, _ := jsontext.AppendUnquote(nil, value) // it is a valid string
	if inner := jsontext.Value(text); inner.IsValid() && (inner.Kind() == '{' || inner.Kind() == '[') {
		return inner
	}
	return value
}

func (t *template) write(text []byte) {
	last := &(*t)[len(*t)-1]
	last.text = append(last.text, text...)
}

func (t *template) add(value jsontext.Value, at place) error {
	if !at.free {
		value = unquoted(value)
	}
	switch {
	case !mayHoldDistribution(value) || value.Kind() != '{' && value.Kind() != '[':
		t.write(value)
		return nil
	case at.depth > args.MaxDepth:
		return args.At(at.shown, fmt.Errorf("is nested more than %d levels deep", args.MaxDepth))
	case value.Kind() == '[':
		return t.addElements(elements(value), at)
	}
	all := members(value)
	if !isDistribution(all, at.free) {
		return t.addMembers(all, at)
	}
	hole, err := parseDistribution(all[0], at)
	(*t)[len(*t)-1].hole = hole
	*t = append(*t, piece{})
	return err
}

// addMembers sorts the names, so that draws are listed in one order. In params, their order is the user's.
func (t *template) addMembers(all []member, at place) error {
	if !at.free {
		slices.SortFunc(all, func(a, b member) int { return strings.Compare(a.name, b.name) })
	}
	t.write([]byte("{"))
	for i, m := range all {
		t.write(appendName(nil, i, m.name))
		if err := t.add(m.value, at.member(m.name)); err != nil {
			return err
		}
	}
	t.write([]byte("}"))
	return nil
}

func (t *template) addElements(all []jsontext.Value, at place) error {
	t.write([]byte("["))
	for i, value := range all {
		if i > 0 {
			t.write([]byte(","))
		}
		if err := t.add(value, at.element(i)); err != nil {
			return err
		}
	}
	t.write([]byte("]"))
	return nil
}

// elements splits valid JSON. Anything but a list has none.
func elements(list jsontext.Value) (all []jsontext.Value) {
	_ = json.Unmarshal(list, &all)
	return all
}

// appendDraw fills the holes for a seed. drawn, if not nil, gains what they were filled with.
func (t template) appendDraw(text []byte, seed int64, drawn *[]Drawn) []byte {
	for _, p := range t {
		text = append(text, p.text...)
		if p.hole == nil {
			continue
		}
		start := len(text)
		text = p.hole.appendDraw(text, seed)
		if drawn != nil {
			*drawn = append(*drawn, Drawn{p.hole.at.shown, slices.Clone(text[start:])})
		}
	}
	return text
}

// probes is how many fillings by appendProbe show that the template is sound.
// Later options of a long choice are checked when they are drawn.
func (t template) probes() int {
	const most = 16
	count := 1
	for _, p := range t {
		if p.hole != nil {
			count = max(count, 2, min(len(p.hole.options), most))
		}
	}
	return count
}

// appendProbe fills each hole with one of its bounds, its mean, or one of its options.
func (t template) appendProbe(text []byte, probe int) []byte {
	for _, p := range t {
		text = append(text, p.text...)
		if p.hole != nil {
			text = p.hole.appendProbe(text, probe)
		}
	}
	return text
}
