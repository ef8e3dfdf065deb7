package args

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply an Object may nest.
const MaxDepth = 16

// These bound a list or map whose field has no most tag. An item as short as "{}," can take hundreds of bytes once decoded.
const (
	MostItems   = 100_000
	MostNumbers = 1_000_000
)

// Decode reads the JSON object data into the struct that target points to. Empty data is an empty object.
func Decode(data []byte, target any) error { return decode(data, target, leniency{}) }

// DecodeKnown is Decode for a struct that declares only some of the top-level arguments.
func DecodeKnown(data []byte, target any) error {
	return decode(data, target, leniency{skipUnknown: true})
}

// DecodeRecorded is Decode for arguments from the log. They were accepted once, so this release's limits do not apply.
// Those of a trial or of the window name no session.
func DecodeRecorded(data []byte, target any) error {
	return decode(data, target, leniency{unlimited: true, optional: "session_id"})
}

// DecodeWithout is Decode, but does not require the named top-level argument.
func DecodeWithout(optional string, data []byte, target any) error {
	return decode(data, target, leniency{optional: optional})
}

type leniency struct {
	// skipUnknown and optional apply to the top-level object only.
	skipUnknown bool
	optional    string
	// unlimited lifts the bounds that tags put on numbers and on the lengths of lists.
	unlimited bool
}

// inner is the leniency for the values inside the top-level object.
func (l leniency) inner() leniency { return leniency{unlimited: l.unlimited} }

// ErrUnknownArgument is in the error for an argument that the struct does not declare.
var ErrUnknownArgument = errors.New("unknown argument")

func decode(data []byte, target any, lenient leniency) error {
	if len(data) == 0 || string(data) == "null" {
		data = []byte("{}")
	}
	if jsontext.Value(data).Kind() != '{' {
		return fmt.Errorf("arguments: expected an object, got %s", Clip(string(data)))
	}
	_, err := readText(data, reflect.ValueOf(target).Elem(), &field{}, lenient)
	if _, located := errors.AsType[*locatedError](err); err != nil && !located {
		return fmt.Errorf("arguments: %w", err)
	}
	return err
}

// locatedError says which argument is wrong, as in "segments[2].ctrl".
type locatedError struct {
	path string
	err  error
}

func (e *locatedError) Error() string { return strings.TrimPrefix(e.path, ".") + ": " + e.err.Error() }

func (e *locatedError) Unwrap() error { return e.err }

func within(step string, err error) error {
	if located, ok := errors.AsType[*locatedError](err); ok {
		return &locatedError{step + located.path, located.err}
	}
	return &locatedError{step, err}
}

type reader struct {
	source  bytes.Buffer
	tokens  jsontext.Decoder
	lenient leniency
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func readText(text []byte, into reflect.Value, f *field, lenient leniency) (set bool, err error) {
	r := readers.Get().(*reader)
	defer func() {
		r.source = bytes.Buffer{}
		r.tokens.Reset(&r.source)
		readers.Put(r)
	}()
	r.source, r.lenient = *bytes.NewBuffer(text), lenient
	r.tokens.Reset(&r.source)
	if set, err = r.value(into, f); err == nil && len(bytes.TrimLeft(text[r.tokens.InputOffset():], " \t\r\n")) > 0 {
		return false, errors.New("there is text after the closing brace")
	}
	return set, err
}

// value reads the next value. set is false for null.
func (r *reader) value(into reflect.Value, f *field) (set bool, err error) {
	kind := r.tokens.PeekKind()
	switch {
	case kind == 'n' || kind == 0:
		return false, r.tokens.SkipValue()
	case into.Kind() == reflect.Pointer:
		target := reflect.New(into.Type().Elem())
		if set, err = r.value(target.Elem(), f); set {
			into.Set(target)
		}
		return set, err
	case kind == '"':
		token, err := r.tokens.ReadToken()
		if err != nil {
			return false, err
		}
		return r.fromString(token.String(), into, f)
	case isOneOf(into.Type()):
		return r.value(alternative(into, kind), f)
	case kind == '{' && readsItself(into.Type()):
		return true, r.selfReader(into)
	case kind == '{' && kindOf(into.Type()) == '{':
		return true, r.object(into, f)
	case kind == '[' && kindOf(into.Type()) == '[':
		return true, r.list(into, f)
	case into.Kind() == reflect.Slice && kindOf(into.Type()) == '[' && (kind != '{' || kindOf(into.Type().Elem()) == '{'):
		return r.value(onlyElement(into), f)
	}
	raw, err := r.tokens.ReadValue()
	if err != nil {
		return false, err
	}
	if kind == '{' || kind == '[' {
		return false, mismatch(into.Type(), string(raw))
	}
	return true, r.setScalar(string(raw), into, f)
}

// fromString reads a string, or the value that is written inside it.
func (r *reader) fromString(text string, into reflect.Value, f *field) (set bool, err error) {
	if isOneOf(into.Type()) {
		if option := alternative(into, '"'); option.Kind() == reflect.String {
			into = option
		}
	}
	if into.Kind() == reflect.String {
		return true, r.setScalar(text, into, f)
	}
	inner := jsontext.Value(strings.TrimSpace(text))
	switch {
	case inner.IsValid() && inner.Kind() != '"':
		return readText(inner, into, f, r.lenient.inner())
	case into.Kind() == reflect.Slice && kindOf(into.Type()) == '[' && inner.Kind() != '[':
		return r.fromString(text, onlyElement(into), f)
	case kindOf(into.Type()) == '0' || kindOf(into.Type()) == 't':
		return true, r.setScalar(string(inner), into, f)
	}
	return false, mismatch(into.Type(), strconv.Quote(text))
}

func isOneOf(typ reflect.Type) bool { return typ.Kind() == reflect.Struct && shapeOf(typ).oneOf }

// alternative picks the field of a OneOf for a JSON kind, or else its first.
func alternative(oneOf reflect.Value, kind jsontext.Kind) reflect.Value {
	fields := shapeOf(oneOf.Type()).fields
	match := slices.IndexFunc(fields, func(f field) bool { return kindOf(f.typ) == kind })
	return oneOf.FieldByIndex(fields[max(match, 0)].index)
}

func onlyElement(slice reflect.Value) reflect.Value {
	slice.Set(reflect.MakeSlice(slice.Type(), 1, 1))
	return slice.Index(0)
}

// most is how many items a list or map of that type may have.
func (r *reader) most(container reflect.Type, f *field) int {
	switch {
	case r.lenient.unlimited:
		return math.MaxInt
	case f.most > 0:
		return f.most
	case container.Kind() == reflect.Slice && kindOf(container.Elem()) == '0':
		return MostNumbers
	}
	return MostItems
}

func tooMany(most int) error { return fmt.Errorf("has more than the limit of %d items", most) }

func (r *reader) list(into reflect.Value, f *field) error {
	if _, err := r.tokens.ReadToken(); err != nil {
		return err
	}
	isSlice, count := into.Kind() == reflect.Slice, 0
	most := math.MaxInt
	if isSlice {
		most = r.most(into.Type(), f)
		into.Set(reflect.MakeSlice(into.Type(), 0, 8))
	}
	for ; r.tokens.PeekKind() != ']'; count++ {
		if count == most {
			return tooMany(most)
		}
		if isSlice {
			into.Grow(1)
			into.SetLen(count + 1)
		} else if count == into.Len() {
			return fmt.Errorf("expected %d numbers, got more", count)
		}
		set, err := r.value(into.Index(count), f)
		if err == nil && !set {
			err = mismatch(into.Type().Elem(), "null")
		}
		if err != nil {
			return within(fmt.Sprintf("[%d]", count), err)
		}
	}
	if count != into.Len() {
		return fmt.Errorf("expected %d numbers, got %d", into.Len(), count)
	}
	_, err := r.tokens.ReadToken()
	return err
}

func (r *reader) object(into reflect.Value, f *field) error {
	switch into.Kind() {
	case reflect.Struct:
		return r.fields(into)
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		most := r.most(into.Type(), f)
		return r.members(most, func(name string) error {
			item := reflect.New(into.Type().Elem()).Elem()
			set, err := r.value(item, f)
			if set {
				into.SetMapIndex(reflect.ValueOf(name), item)
			}
			return err
		})
	default:
		return r.rawObject(into)
	}
}

func (r *reader) members(most int, read func(name string) error) error {
	if _, err := r.tokens.ReadToken(); err != nil {
		return err
	}
	for count := 0; ; count++ {
		token, err := r.tokens.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		if count == most {
			return tooMany(most)
		}
		name := token.String()
		if err := read(name); err != nil {
			return within("."+Clip(name), err)
		}
	}
}

func (r *reader) fields(into reflect.Value) error {
	s, lenient := shapeOf(into.Type()), r.lenient
	r.lenient = lenient.inner()
	var seen uint64
	err := r.members(math.MaxInt, func(name string) error {
		i := slices.Index(s.names, name)
		switch {
		case i < 0 && lenient.skipUnknown:
			return r.tokens.SkipValue()
		case i < 0:
			return fmt.Errorf("%w%s", ErrUnknownArgument, Suggest(name, s.names))
		}
		set, err := r.value(into.FieldByIndex(s.fields[i].index), &s.fields[i])
		if set {
			seen |= 1 << i
		}
		return err
	})
	for i := 0; err == nil && i < len(s.fields); i++ {
		if f := &s.fields[i]; f.required && seen&(1<<i) == 0 && f.name != lenient.optional {
			err = within("."+f.name, errors.New(strings.TrimSpace("is required. "+f.doc)))
		}
	}
	return err
}

func (r *reader) rawObject(into reflect.Value) error {
	raw, err := r.tokens.ReadValue()
	if err != nil {
		return err
	}
	raw = raw.Clone()
	for tokens := jsontext.NewDecoder(bytes.NewBuffer(raw)); ; {
		if _, err := tokens.ReadToken(); err != nil {
			break
		}
		if tokens.StackDepth() > MaxDepth {
			return fmt.Errorf("is nested more than %d levels deep", MaxDepth)
		}
	}
	err = raw.Compact()
	into.SetBytes(raw)
	return err
}
