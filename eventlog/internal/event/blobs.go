package event

import (
	"reflect"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Blobs lists the blobs that the event names itself. Start.Sources and Code name more.
func (e *Event) Blobs() []content.Hash { return appendBlobs(nil, reflect.ValueOf(e), eventBlobs) }

// blobField is a field of a struct that names a blob, or else that leads to the fields within.
type blobField struct {
	index    int
	optional bool
	within   []blobField
}

var eventBlobs = blobFields(reflect.TypeFor[Event]())

func blobFields(t reflect.Type) (found []blobField) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return blobFields(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if within := blobFields(field.Type); within != nil || field.Tag.Get("blob") != "" {
				found = append(found, blobField{field.Index[0], strings.Contains(field.Tag.Get("msgpack"), "omitempty"), within})
			}
		}
	}
	return found
}

func appendBlobs(named []content.Hash, value reflect.Value, fields []blobField) []content.Hash {
	switch value.Kind() {
	case reflect.Pointer:
		return appendBlobs(named, value.Elem(), fields)
	case reflect.Slice:
		for i := range value.Len() {
			named = appendBlobs(named, value.Index(i), fields)
		}
	case reflect.Struct:
		for _, field := range fields {
			if inner := value.Field(field.index); !field.optional || !inner.IsZero() {
				named = appendBlobs(named, inner, field.within)
			}
		}
	case reflect.Array:
		named = append(named, value.Interface().(content.Hash))
	}
	return named
}
