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
// Its errors name the keys that lead to the value, and not JSON, of which a program knows nothing.
func ToJSON(t *object.Thread, v object.Value) []byte {
	text := object.TextBuilder{T: t}
	encode(t, &text, v, nil)
	return []byte(text.String())
}

var nameToList = object.NewName("tolist")

// encode writes v, to which keys lead.
func encode(t *object.Thread, text *object.TextBuilder, v object.Value, keys []string) {
	t.Enter()
	defer t.Leave()
	v = v.Plain()
	if v.IsScalar() {
		text.Write(encodeScalar(t, v, keys))
		return
	}
	if items, ok := object.SequenceItems(v); ok {
		text.Write("[")
		for i, item := range items {
			if i > 0 {
				text.Write(",")
			}
			encode(t, text, item.Or(object.None), keys)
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
		encodeDict(t, text, o, keys)
	default:
		list, ok := t.CallSpecial(v, nameToList)
		if !ok {
			panic(t.TypeErrorf("%smust be a number, a str, a list or a dict, not %s", placeOf(keys), v.Type().Name))
		}
		encode(t, text, list, keys)
	}
}

// placeOf starts an error about the value to which keys lead.
func placeOf(keys []string) string {
	if len(keys) == 0 {
		return "the value "
	}
	return strings.Join(keys, ".") + ": "
}

func encodeScalar(t *object.Thread, v object.Value, keys []string) string {
	switch {
	case v == object.None:
		return "null"
	case v.IsFloating() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		panic(t.ValueErrorf("%smust be finite, not %s", placeOf(keys), t.Display(v)))
	}
	return strings.ToLower(t.Display(v))
}

func encodeDict(t *object.Thread, text *object.TextBuilder, dict *object.Dict, keys []string) {
	separator := ""
	text.Write("{")
	for key, item := range dict.All() {
		name, ok := key.AsString()
		if !ok {
			panic(t.TypeErrorf("keys must be str, not %s", key.TypeName()))
		}
		text.Write(separator)
		encode(t, text, key, keys)
		text.Write(":")
		encode(t, text, item, append(keys, name))
		separator = ","
	}
	text.Write("}")
}
