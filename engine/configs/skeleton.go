package configs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// skeleton is JSON text with holes in it, which distributions fill.
type skeleton []piece

// piece is literal text, and then a hole unless it is the last piece.
type piece struct {
	text []byte
	hole *distribution
	// expressions are those that stand in its text.
	expressions []*expression
}

// configSkeleton finds the distributions among a config's keys.
func configSkeleton(keys []member) (skeleton, error) {
	s := skeleton{{text: []byte("{")}}
	for i, m := range keys {
		key, known := findConfigKey(m.name)
		at := Place{}.member(m.name)
		value := unquoted(m.value)
		s.write(appendName(nil, i, m.name))
		var err error
		switch {
		case key.name == "seed" && known && value.Kind() == '{':
			err = args.At(at.shown, errors.New("cannot be drawn, since draws come from it; "+
				"give mujoco_run_trials several seeds"))
		case !known || key.name == "metadata" || m.value.Kind() == '"' && value.Kind() != '{':
			s.write(m.value)
		case key.named && value.Kind() == '{': // a joint may be called "normal"
			err = s.addMembers(members(value), at)
		default:
			err = s.add(value, at)
		}
		if err != nil {
			return nil, err
		}
	}
	s.write([]byte("}"))
	return s, nil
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

func (s *skeleton) write(text []byte) {
	last := &(*s)[len(*s)-1]
	last.text = append(last.text, text...)
}

func (s *skeleton) add(value jsontext.Value, at Place) error {
	if !at.isFree() {
		value = unquoted(value)
	}
	switch {
	case !mayHaveHoles(value) || value.Kind() != '{' && value.Kind() != '[':
		s.write(value)
		return nil
	case len(at.path) > args.MaxDepth:
		return args.At(at.shown, fmt.Errorf("is nested more than %d levels deep", args.MaxDepth))
	case value.Kind() == '[':
		return s.addElements(elements(value), at)
	}
	all := members(value)
	if isExpression(all, at.isFree()) {
		s.addExpression(value, newExpression(all[0].value, at))
		return nil
	}
	if !isDistribution(all, at.isFree()) {
		return s.addMembers(all, at)
	}
	hole, err := parseDistribution(all[0], at)
	(*s)[len(*s)-1].hole = hole
	*s = append(*s, piece{})
	return err
}

// addExpression leaves it as it is in params. Elsewhere a number that every key accepts holds its place.
func (s *skeleton) addExpression(written jsontext.Value, e *expression) {
	if !e.at.isFree() {
		written = jsontext.Value("1")
	}
	s.write(written)
	last := &(*s)[len(*s)-1]
	last.expressions = append(last.expressions, e)
}

// expressions lists them in the order of the text. One among a choice's options fails when it is evaluated.
func (s skeleton) expressions() (all []*expression) {
	for _, p := range s {
		all = append(all, p.expressions...)
		for i := 0; p.hole != nil && i < len(p.hole.options); i++ {
			for _, e := range p.hole.options[i].expressions() {
				e.err = errors.New("cannot be an option of a choice; draw the choice in params, and write x if c else y")
				all = append(all, e)
			}
		}
	}
	return all
}

// addMembers sorts the names, so that draws are listed in one order. In params, their order is the user's.
func (s *skeleton) addMembers(all []member, at Place) error {
	if !at.isFree() {
		slices.SortFunc(all, func(a, b member) int { return strings.Compare(a.name, b.name) })
	}
	s.write([]byte("{"))
	for i, m := range all {
		s.write(appendName(nil, i, m.name))
		if err := s.add(m.value, at.member(m.name)); err != nil {
			return err
		}
	}
	s.write([]byte("}"))
	return nil
}

func (s *skeleton) addElements(all []jsontext.Value, at Place) error {
	s.write([]byte("["))
	for i, value := range all {
		if i > 0 {
			s.write([]byte(","))
		}
		if err := s.add(value, at.element(i)); err != nil {
			return err
		}
	}
	s.write([]byte("]"))
	return nil
}

// elements splits valid JSON. Anything but a list has none.
func elements(list jsontext.Value) (all []jsontext.Value) {
	if list.Kind() == '[' {
		_ = json.Unmarshal(list, &all)
	}
	return all
}

// appendDraw fills the holes for a seed. drawn, if not nil, gains what they were filled with.
func (s skeleton) appendDraw(text []byte, seed int64, drawn *[]Drawn) []byte {
	for _, p := range s {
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

// samples is how many times appendSample must fill the holes to try every bound and the first options of every choice.
// Later options of a long choice are checked when they are drawn.
func (s skeleton) samples() int {
	const most = 16
	count := 1
	for _, p := range s {
		if p.hole != nil {
			count = max(count, 2, min(len(p.hole.options), most))
		}
	}
	return count
}

// appendSample fills each hole with one of its bounds, its mean, or one of its options.
func (s skeleton) appendSample(text []byte, sample int) []byte {
	for _, p := range s {
		text = append(text, p.text...)
		if p.hole != nil {
			text = p.hole.appendSample(text, sample)
		}
	}
	return text
}
