package args

import (
	"reflect"

	"github.com/go-json-experiment/json/jsontext"
)

// SelfReader is a pointer to a struct that is not read field by field.
type SelfReader interface {
	// ReadObject is given a valid JSON object, which it must copy to keep.
	ReadObject(text jsontext.Value) error
	// WrittenAs is the struct whose schema describes that object.
	WrittenAs() reflect.Type
}

func readsItself(typ reflect.Type) bool {
	return typ.Kind() == reflect.Struct && shapeOf(typ).readsItself
}

func (r *reader) selfReader(into reflect.Value) error {
	text, err := r.tokens.ReadValue()
	if err != nil {
		return err
	}
	return into.Addr().Interface().(SelfReader).ReadObject(text)
}

// At says which argument an error is about, by a path such as "friction.peg[0]". It is nil for nil.
func At(path string, err error) error {
	if err == nil {
		return nil
	}
	return within("."+path, err)
}
