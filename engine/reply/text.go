// Package reply writes the JSON of replies. States are appended piece by piece, not marshalled
// from structs, because their keys follow the model's order, their numbers are rounded, and
// every call has one.
package reply

import (
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Text builds compact JSON. Its methods add the commas.
type Text struct {
	bytes     []byte
	precision int
}

// New returns an empty text whose Rounded numbers have precision decimals.
func New(precision int) *Text { return &Text{make([]byte, 0, 1024), precision} }

// Reset empties the text for another use.
func (t *Text) Reset(precision int) *Text {
	t.bytes, t.precision = t.bytes[:0], precision
	return t
}

// next separates a new member or element from the one before.
func (t *Text) next() *Text {
	if n := len(t.bytes); n > 0 && t.bytes[n-1] != '{' && t.bytes[n-1] != '[' && t.bytes[n-1] != ':' {
		t.bytes = append(t.bytes, ',')
	}
	return t
}

// Raw adds a value that is JSON already, or an opening bracket.
func (t *Text) Raw(value string) *Text {
	t.bytes = append(t.next().bytes, value...)
	return t
}

// End adds a closing bracket.
func (t *Text) End(bracket byte) *Text {
	t.bytes = append(t.bytes, bracket)
	return t
}

// Key starts a member of the open object.
func (t *Text) Key(name string) *Text { return t.Quote(name).End(':') }

// Quote adds a string. Invalid UTF-8 is replaced.
func (t *Text) Quote(value string) *Text {
	t.bytes, _ = jsontext.AppendQuote(t.next().bytes, value)
	return t
}

// Optional adds a string, or null for an empty one.
func (t *Text) Optional(value string) *Text {
	if value == "" {
		return t.Raw("null")
	}
	return t.Quote(value)
}

// Int adds an integer.
func (t *Text) Int(value int64) *Text {
	t.bytes = strconv.AppendInt(t.next().bytes, value, 10)
	return t
}

// Bool adds true or false.
func (t *Text) Bool(value bool) *Text { return t.Raw(strconv.FormatBool(value)) }

// With changes the precision for the duration of write.
func (t *Text) With(precision int, write func()) {
	outer := t.precision
	t.precision = precision
	write()
	t.precision = outer
}

// Value adds one of our own plain values, which always has a JSON form.
func (t *Text) Value(value any) *Text {
	encoded, err := Marshal(value)
	if err != nil {
		panic(err)
	}
	t.bytes = append(t.next().bytes, encoded...)
	return t
}

// Len is the number of bytes written.
func (t *Text) Len() int { return len(t.bytes) }

// Truncate takes back all but the first length bytes.
func (t *Text) Truncate(length int) { t.bytes = t.bytes[:length] }

// Bytes is the text. It is valid until the next write.
func (t *Text) Bytes() []byte { return t.bytes }

func (t *Text) String() string { return string(t.bytes) }

// Marshal encodes a value with sorted map keys, and its floats as Exact writes them.
func Marshal(value any) ([]byte, error) {
	return json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), floatsAsFloats)
}

var floatsAsFloats = json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, value float64) error {
	return enc.WriteValue(AppendFloat(enc.AvailableBuffer(), value))
}))
