package args

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

func (r *reader) setScalar(text string, into reflect.Value, f *field) error {
	switch kindOf(into.Type()) {
	case '"':
		if f.enum != nil && !slices.Contains(f.enum, text) {
			return fmt.Errorf("unknown value %q%s", Clip(text), Suggest(text, f.enum))
		}
		into.SetString(text)
	case 't':
		value, err := strconv.ParseBool(text)
		if err != nil {
			return mismatch(into.Type(), text)
		}
		into.SetBool(value)
	case '0':
		if r.lenient.unlimited {
			f = &field{}
		}
		return setNumber(text, into, f)
	default:
		return mismatch(into.Type(), text)
	}
	return nil
}

func setNumber(text string, into reflect.Value, f *field) error {
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case math.IsInf(value, 0) || math.IsNaN(value):
		return fmt.Errorf("%s is not a finite number", Clip(text))
	case err != nil:
		return mismatch(into.Type(), text)
	case f.min != nil && f.max != nil && (value < *f.min || value > *f.max):
		return fmt.Errorf("must be from %v to %v, not %s", *f.min, *f.max, Clip(text))
	case f.min != nil && value < *f.min:
		return fmt.Errorf("must be at least %v, not %s", *f.min, Clip(text))
	case into.CanFloat():
		into.SetFloat(value)
		return nil
	}
	whole, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		whole = int64(value)
		if value != math.Trunc(value) || math.Abs(value) > 1<<53 {
			return fmt.Errorf("expected an integer of at most 63 bits, got %s", Clip(text))
		}
	}
	if into.OverflowInt(whole) {
		return fmt.Errorf("%d is out of range", whole)
	}
	into.SetInt(whole)
	return nil
}

var kindNames = map[jsontext.Kind]string{'"': "a string", 't': "true or false", '0': "a number", '[': "a list", '{': "an object"}

func mismatch(typ reflect.Type, got string) error {
	expected := kindNames[kindOf(typ)]
	if isOneOf(typ) {
		var options []string
		for _, option := range shapeOf(typ).fields {
			options = append(options, kindNames[kindOf(option.typ)])
		}
		expected = strings.Join(options, " or ")
		if kindOf(shapeOf(typ).fields[0].typ) == '[' { // one number stands for a list of one
			expected = "a number, " + expected
		}
	}
	return fmt.Errorf("expected %s, got %s", expected, Clip(got))
}
