package python

import (
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/stdlib"
)

// FromJSON returns json.loads(data): a number with no point or exponent is an int, and keys keep their order.
func FromJSON(t *object.Thread, data []byte) object.Value { return stdlib.ParseJSON(t, data) }

// ToJSON returns v as compact JSON. It takes None, numbers, strings, dicts with string keys, lists and tuples, and
// what has a tolist method, as arrays do. It raises for anything else, and for a number that is not finite.
func ToJSON(t *object.Thread, v object.Value) []byte {
	text := object.TextBuilder{T: t}
	encode(t, &text, v)
	return []byte(text.String())
}

var nameToList = object.NewName("tolist")

func encode(t *object.Thread, text *object.TextBuilder, v object.Value) {
	t.Enter()
	defer t.Leave()
	v = v.Plain()
	if v.IsScalar() {
		text.Write(encodeScalar(t, v))
		return
	}
	if items, ok := object.SequenceItems(v); ok {
		text.Write("[")
		for i, item := range items {
			if i > 0 {
				text.Write(",")
			}
			encode(t, text, item.Or(object.None))
		}
		text.Write("]")
		return
	}
	switch o := v.Object().(type) {
	case *object.Str:
		t.AllocItems(len(o.String()), len(`\u0000`))
		quoted, _ := jsontext.AppendQuote(nil, o.String()) // a str is valid UTF-8
		text.Write(string(quoted))
	case *object.Dict:
		encodeDict(t, text, o)
	default:
		list, ok := t.CallSpecial(v, nameToList)
		if !ok {
			panic(t.TypeErrorf("Object of type %s is not JSON serializable", v.Type().Name))
		}
		encode(t, text, list)
	}
}

func encodeScalar(t *object.Thread, v object.Value) string {
	switch {
	case v == object.None:
		return "null"
	case v.IsFloating() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		panic(t.ValueErrorf("Out of range float values are not JSON compliant: %s", t.Display(v)))
	}
	return strings.ToLower(t.Display(v))
}

func encodeDict(t *object.Thread, text *object.TextBuilder, dict *object.Dict) {
	separator := ""
	text.Write("{")
	for key, item := range dict.All() {
		if _, ok := key.AsString(); !ok {
			panic(t.TypeErrorf("keys must be str, not %s", key.TypeName()))
		}
		text.Write(separator)
		encode(t, text, key)
		text.Write(":")
		encode(t, text, item)
		separator = ","
	}
	text.Write("}")
}
