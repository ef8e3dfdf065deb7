package mcp

import (
	"bytes"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
)

// text builds compact JSON by appending. States are written with it, not from structs, because
// their keys follow the model's order, their numbers are rounded, and every call has one.
type text struct {
	bytes     []byte
	precision int
}

func newText(precision int) *text { return &text{make([]byte, 0, 1024), precision} }

// next separates a new member or element from the one before.
func (t *text) next() *text {
	if n := len(t.bytes); n > 0 && t.bytes[n-1] != '{' && t.bytes[n-1] != '[' && t.bytes[n-1] != ':' {
		t.bytes = append(t.bytes, ',')
	}
	return t
}

func (t *text) raw(value string) *text {
	t.bytes = append(t.next().bytes, value...)
	return t
}

func (t *text) end(bracket byte) *text {
	t.bytes = append(t.bytes, bracket)
	return t
}

func (t *text) key(name string) *text { return t.string(name).end(':') }

func (t *text) string(value string) *text {
	t.bytes, _ = jsontext.AppendQuote(t.next().bytes, value) // invalid UTF-8 is replaced
	return t
}

func (t *text) int(value int64) *text {
	t.bytes = strconv.AppendInt(t.next().bytes, value, 10)
	return t
}

func (t *text) bool(value bool) *text { return t.raw(strconv.FormatBool(value)) }

func (t *text) rounded(value float64) *text { return t.exact(engine.Round(value, t.precision)) }

// exact always writes a point or an exponent, so that Python reads a float and keeps -0.
func (t *text) exact(value float64) *text {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return t.raw("null")
	}
	start, format := len(t.next().bytes), byte('f')
	if size := math.Abs(value); size != 0 && (size < 1e-5 || size >= 1e16) {
		format = 'e'
	}
	if t.bytes = strconv.AppendFloat(t.bytes, value, format, -1, 64); format == 'f' && bytes.IndexByte(t.bytes[start:], '.') < 0 {
		t.bytes = append(t.bytes, ".0"...)
	}
	return t
}

func (t *text) vector(values []float64) *text {
	t.raw("[")
	for _, value := range values {
		t.rounded(value)
	}
	return t.end(']')
}

// with returns to the present precision after write.
func (t *text) with(precision int, write func()) {
	t.precision, precision = precision, t.precision
	write()
	t.precision = precision
}

// value writes one of our own plain values, which always has a JSON form.
func (t *text) value(value any) *text {
	encoded, err := marshal(value)
	if err != nil {
		panic(err)
	}
	t.bytes = append(t.next().bytes, encoded...)
	return t
}

func (t *text) String() string { return string(t.bytes) }

func marshal(value any) ([]byte, error) {
	return json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), floatsAsFloats)
}

var floatsAsFloats = json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, value float64) error {
	return enc.WriteValue((&text{bytes: enc.AvailableBuffer()}).exact(value).bytes)
}))

// replyWith makes value the call's reply.
func replyWith(c *recorder.Call, value any) error {
	encoded, err := marshal(value)
	c.Text = string(encoded)
	return err
}

// defaultMaxBytes bounds the text of the tools that read the log.
const defaultMaxBytes = 16_000

// sized is the argument that lifts that bound.
type sized struct {
	MaxBytes *int `json:"max_bytes" min:"1000" max:"8000000" doc:"Bound on the reply. Default 16000."`
}

const mostMaxBytes = 8_000_000

// bound is the limit on the reply. Asking for a number of rows lifts the default.
func (a sized) bound(rowsAsked *int) int {
	switch {
	case a.MaxBytes != nil:
		return *a.MaxBytes
	case rowsAsked != nil:
		return mostMaxBytes
	}
	return defaultMaxBytes
}

func orDefault[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}
