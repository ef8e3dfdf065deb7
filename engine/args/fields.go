// Package args reads tool arguments as language models really send them, and describes them
// as JSON Schema. One struct declares both.
//
// Numbers and booleans may be quoted, 5.0 is an integer, a list or object may come inside a
// string, one value stands for a list of one, and null means omitted. Replay reads recorded
// arguments with this package, so it must go on accepting whatever it accepted once.
//
// Field tags: json (the name), doc, required:"true", min and max (on numbers, or each number
// inside), most (the items of a list or map), enum (comma-separated) and brief:"true" (the schema
// leaves out the inner structure).
package args

import (
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// OneOf, embedded first in a struct, makes the struct's other fields alternatives:
// the one that matches the JSON value's kind is set.
type OneOf struct{}

// Enum is a string type that lists its own values, so that a field of it needs no enum tag.
type Enum interface{ Values() []string }

// Object is a JSON object kept as text.
type Object []byte

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) {
	if len(o) == 0 {
		return []byte("{}"), nil
	}
	return o, nil
}

type field struct {
	name, doc       string
	index           []int
	typ             reflect.Type
	required, brief bool
	min, max        *float64
	most            int
	enum            []string
}

type shape struct {
	fields []field
	names  []string
	oneOf  bool
	// readsItself means that a pointer to the struct is a SelfReader.
	readsItself bool
}

var (
	shapes     sync.Map // reflect.Type to *shape
	objectType = reflect.TypeFor[Object]()
)

func shapeOf(typ reflect.Type) *shape {
	if known, ok := shapes.Load(typ); ok {
		return known.(*shape)
	}
	s := &shape{oneOf: typ.NumField() > 0 && typ.Field(0).Type == reflect.TypeFor[OneOf]()}
	s.readsItself = reflect.PointerTo(typ).Implements(reflect.TypeFor[SelfReader]())
	for _, f := range reflect.VisibleFields(typ) {
		if f.Anonymous || !f.IsExported() {
			continue
		}
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		parsed := field{
			name: name, doc: f.Tag.Get("doc"), index: f.Index, typ: f.Type,
			required: f.Tag.Get("required") == "true", brief: f.Tag.Get("brief") == "true",
			min: bound(f.Tag.Get("min")), max: bound(f.Tag.Get("max")),
		}
		if most := bound(f.Tag.Get("most")); most != nil {
			parsed.most = int(*most)
		}
		if enum := f.Tag.Get("enum"); enum != "" {
			parsed.enum = strings.Split(enum, ",")
		} else if enum, isEnum := reflect.New(f.Type).Interface().(Enum); isEnum {
			parsed.enum = enum.Values()
		}
		s.fields, s.names = append(s.fields, parsed), append(s.names, name)
	}
	shapes.Store(typ, s)
	return s
}

func bound(tag string) *float64 {
	if value, err := strconv.ParseFloat(tag, 64); err == nil {
		return &value
	}
	return nil
}

// kindOf is the kind of JSON value that typ is written as.
func kindOf(typ reflect.Type) jsontext.Kind {
	switch typ.Kind() {
	case reflect.Pointer:
		return kindOf(typ.Elem())
	case reflect.String:
		return '"'
	case reflect.Bool:
		return 't'
	case reflect.Slice, reflect.Array:
		if typ == objectType {
			return '{'
		}
		return '['
	case reflect.Map, reflect.Struct:
		return '{'
	default:
		return '0'
	}
}
