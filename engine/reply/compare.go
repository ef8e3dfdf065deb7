package reply

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// Object is the members of a JSON object, in order. Their values share the text that they were parsed from.
type Object []Member

// Member is a named value.
type Member struct {
	Name  string
	Value jsontext.Value
}

// ParseObject reads exactly one object. It refuses a name that occurs twice, at any depth.
func ParseObject(text []byte) (Object, error) {
	tokens := jsontext.NewDecoder(bytes.NewBuffer(text))
	if token, err := tokens.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	object := make(Object, 0, 12)
	for tokens.PeekKind() == '"' {
		token, err := tokens.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := readValue(tokens, text)
		if err != nil {
			return nil, err
		}
		object = append(object, Member{name, value})
	}
	if _, err := tokens.ReadToken(); err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text[tokens.InputOffset():])) > 0 {
		return nil, errors.New("text follows its object")
	}
	return object, nil
}

// readValue returns the next value as a part of text, which later reads leave alone.
func readValue(tokens *jsontext.Decoder, text []byte) (jsontext.Value, error) {
	value, err := tokens.ReadValue()
	end := int(tokens.InputOffset())
	return text[end-len(value) : end : end], err
}

// Get returns the value of a name, or nil.
func (o Object) Get(name string) jsontext.Value {
	for _, member := range o {
		if member.Name == name {
			return member.Value
		}
	}
	return nil
}

// Elements splits valid JSON. Anything but an array has none.
func Elements(array jsontext.Value) (elements []jsontext.Value) {
	if array.Kind() != '[' {
		return nil
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(array))
	_, err := tokens.ReadToken()
	for err == nil && tokens.PeekKind() != ']' {
		var element jsontext.Value
		element, err = readValue(tokens, array)
		elements = append(elements, element)
	}
	return elements
}

// Mismatch is a value in which a recorded reply differs from the expected one. An absent value is nil.
type Mismatch struct {
	// Member is the top-level name, and Path leads to the value, as in "guard.peak_force_N" or "qpos[2]".
	Member, Path       string
	Recorded, Expected jsontext.Value
}

func (m *Mismatch) String() string {
	const valueBytes = 200
	show := func(value jsontext.Value) string {
		if value == nil {
			return "absent"
		}
		return args.ClipTo(string(value), valueBytes)
	}
	return fmt.Sprintf("the reply's %s is %s in the record, and should be %s",
		args.Clip(m.Path), show(m.Recorded), show(m.Expected))
}

// Numbers returns the two values, if both are numbers.
func (m *Mismatch) Numbers() (recorded, expected *float64) {
	a, aErr := strconv.ParseFloat(string(m.Recorded), 64)
	b, bErr := strconv.ParseFloat(string(m.Expected), 64)
	if aErr != nil || bErr != nil {
		return nil, nil
	}
	return &a, &b
}

// Tolerance says whether a difference in a member may stand. place is the path of the object that
// it is in, without indexes, as in "contacts.contacts". One of the two values may be nil.
type Tolerance func(place, name string, recorded, expected jsontext.Value) bool

// Compare returns the first mismatch in each top-level member. Spacing, the order of members and
// the spelling of a number or a string do not count. tolerates may be nil.
func Compare(recorded, expected Object, tolerates Tolerance) []*Mismatch {
	if tolerates == nil {
		tolerates = func(string, string, jsontext.Value, jsontext.Value) bool { return false }
	}
	return tolerates.objects("", recorded, expected)
}

// Equal reports whether two JSON texts mean the same. An empty one equals only another.
func Equal(a, b []byte) bool {
	wrap := func(value jsontext.Value) Object { return Object{{"", value}} }
	if bytes.Equal(a, b) {
		return true
	}
	return jsontext.Value(a).IsValid() && jsontext.Value(b).IsValid() && len(Compare(wrap(a), wrap(b), nil)) == 0
}

func (tolerates Tolerance) objects(place string, recorded, expected Object) (found []*Mismatch) {
	add := func(name string, m *Mismatch) {
		if m != nil {
			m.Member, m.Path = name, name+m.Path
			found = append(found, m)
		}
	}
	unmatched := make(map[string]jsontext.Value, len(recorded))
	for _, member := range recorded {
		unmatched[member.Name] = member.Value
	}
	for _, member := range expected {
		value := unmatched[member.Name]
		delete(unmatched, member.Name)
		if !bytes.Equal(value, member.Value) && !tolerates(place, member.Name, value, member.Value) {
			add(member.Name, tolerates.values(strings.TrimPrefix(place+"."+member.Name, "."), value, member.Value))
		}
	}
	for _, member := range recorded {
		if unmatched[member.Name] == nil {
			continue
		}
		// Some readers match names in any case, and would take this member for the true one.
		doubles := slices.ContainsFunc(expected, func(other Member) bool { return strings.EqualFold(other.Name, member.Name) })
		if doubles || !tolerates(place, member.Name, member.Value, nil) {
			add(member.Name, &Mismatch{Recorded: member.Value})
		}
	}
	return found
}

// values returns a mismatch whose Path starts from these values.
func (tolerates Tolerance) values(place string, recorded, expected jsontext.Value) *Mismatch {
	switch kind := expected.Kind(); {
	case bytes.Equal(recorded, expected):
		return nil
	case recorded.Kind() != kind:
	case kind == '{':
		return tolerates.nested(place, recorded, expected)
	case kind == '[':
		return tolerates.arrays(place, Elements(recorded), Elements(expected))
	case kind == '0' && sameNumber(string(recorded), string(expected)), kind == '"' && sameString(recorded, expected):
		return nil
	}
	return &Mismatch{Recorded: recorded, Expected: expected}
}

func (tolerates Tolerance) nested(place string, recorded, expected jsontext.Value) *Mismatch {
	a, _ := ParseObject(recorded) // both are parts of valid texts
	b, _ := ParseObject(expected)
	found := tolerates.objects(place, a, b)
	if len(found) == 0 {
		return nil
	}
	found[0].Path = "." + found[0].Path
	return found[0]
}

func (tolerates Tolerance) arrays(place string, recorded, expected []jsontext.Value) *Mismatch {
	at := func(elements []jsontext.Value, i int) jsontext.Value {
		if i >= len(elements) {
			return nil
		}
		return elements[i]
	}
	for i := range max(len(recorded), len(expected)) {
		if m := tolerates.values(place, at(recorded, i), at(expected, i)); m != nil {
			m.Path = fmt.Sprintf("[%d]%s", i, m.Path)
			return m
		}
	}
	return nil
}

// sameNumber compares integers by their digits, since a seed can have more than a double holds.
func sameNumber(a, b string) bool {
	if !strings.ContainsAny(a+b, ".eE") {
		return a == b
	}
	x, xErr := strconv.ParseFloat(a, 64)
	y, yErr := strconv.ParseFloat(b, 64)
	return xErr == nil && yErr == nil && x == y
}

func sameString(a, b []byte) bool {
	x, xErr := jsontext.AppendUnquote(nil, a)
	y, yErr := jsontext.AppendUnquote(nil, b)
	return xErr == nil && yErr == nil && bytes.Equal(x, y)
}
