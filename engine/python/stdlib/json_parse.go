package stdlib

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

var jsonDecodeError = object.NewExceptionType("json.decoder.JSONDecodeError", object.ValueError)

// beyondJSON finds what Python may read although it is not JSON.
var beyondJSON = regexp.MustCompile(`NaN|Infinity|\\u[dD][89a-fA-F]`)

func loadJSON(t *thread, args []value) value {
	const mostGrowth = 40 // "[]," becomes a list
	text := []byte(t.ToString(args[0]))
	t.AllocItems(len(text), mostGrowth)
	t.Work(16 * len(text))
	if !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) && beyondJSON.Match(text) {
		panic(t.Refusef("json.loads does not read NaN, Infinity or half of a surrogate pair; write null in its place"))
	}
	return ParseJSON(t, text)
}

// ParseJSON returns json.loads(data): a number with no point or exponent is an int, and keys keep their order.
func ParseJSON(t *thread, data []byte) value {
	t.Work(len(data))
	decoder := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true))
	v := decode(t, decoder)
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		panic(t.Errorf(jsonDecodeError, "invalid JSON: there is more after the value"))
	}
	return v
}

func decode(t *thread, decoder *jsontext.Decoder) value {
	read := func() jsontext.Token {
		token, err := decoder.ReadToken()
		if err != nil {
			panic(t.Errorf(jsonDecodeError, "invalid JSON at byte %d", decoder.InputOffset()))
		}
		return token
	}
	t.Enter()
	defer t.Leave()
	switch token := read(); token.Kind() {
	case 'n':
		return object.None
	case 't', 'f':
		return object.Bool(token.Bool())
	case '"':
		return t.Str(token.String())
	case '[':
		var items []value
		for decoder.PeekKind() != ']' {
			items = append(items, decode(t, decoder))
		}
		read()
		return t.NewList(items)
	case '{':
		dict := t.NewDict()
		for decoder.PeekKind() != '}' {
			dict.Set(t, decode(t, decoder), decode(t, decoder))
		}
		read()
		return object.Of(dict)
	default:
		return decodeNumber(t, token.String())
	}
}

func decodeNumber(t *thread, text string) value {
	if strings.ContainsAny(text, ".eE") {
		x, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity, as in Python
		return object.Float(x)
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(t.Overflow())
	}
	return object.Int(n)
}
