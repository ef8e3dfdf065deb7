package args

import (
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaFor describes the struct that target points to, as its callers should send it.
func SchemaFor(target any) *jsonschema.Schema { return schemaOf(reflect.TypeOf(target), &field{}) }

func schemaOf(typ reflect.Type, f *field) *jsonschema.Schema {
	if readsItself(typ) {
		typ = reflect.New(typ).Interface().(SelfReader).WrittenAs()
	}
	switch typ.Kind() {
	case reflect.Pointer:
		return schemaOf(typ.Elem(), f)
	case reflect.String:
		schema := &jsonschema.Schema{Type: "string"}
		for _, value := range f.enum {
			schema.Enum = append(schema.Enum, value)
		}
		return schema
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Float64:
		return &jsonschema.Schema{Type: "number", Minimum: f.min, Maximum: f.max}
	case reflect.Array:
		return &jsonschema.Schema{Type: "array", Items: schemaOf(typ.Elem(), f), MinItems: new(typ.Len()), MaxItems: new(typ.Len())}
	case reflect.Slice:
		if typ == objectType {
			return &jsonschema.Schema{Type: "object"}
		}
		return &jsonschema.Schema{Type: "array", Items: schemaOf(typ.Elem(), f)}
	case reflect.Map, reflect.Struct:
		return objectSchema(typ, f)
	default:
		return &jsonschema.Schema{Type: "integer", Minimum: f.min, Maximum: f.max}
	}
}

func objectSchema(typ reflect.Type, f *field) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object"}
	switch {
	case isOneOf(typ):
		schema.Type = ""
		for _, option := range shapeOf(typ).fields {
			schema.AnyOf = append(schema.AnyOf, schemaOf(option.typ, &option))
		}
	case f.brief:
	case typ.Kind() == reflect.Map:
		schema.AdditionalProperties = schemaOf(typ.Elem(), f)
	default:
		schema.Properties, schema.PropertyOrder = map[string]*jsonschema.Schema{}, shapeOf(typ).names
		for _, member := range shapeOf(typ).fields {
			schema.Properties[member.name] = schemaOf(member.typ, &member)
			schema.Properties[member.name].Description = member.doc
			if member.required {
				schema.Required = append(schema.Required, member.name)
			}
		}
	}
	return schema
}
