package reply

import (
	"bytes"
	"math"
	"strconv"
)

// Numbers of a size outside this range are written with an exponent.
const leastPlain, mostPlain = 1e-5, 1e16

// AppendFloat writes the shortest digits that read back to the same bits, or null if value is not
// finite. It always writes a point or an exponent, so that readers take it for a float and keep -0.
func AppendFloat(b []byte, value float64) []byte {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return append(b, "null"...)
	}
	if size := math.Abs(value); size != 0 && (size < leastPlain || size >= mostPlain) {
		return strconv.AppendFloat(b, value, 'e', -1, 64)
	}
	start := len(b)
	b = strconv.AppendFloat(b, value, 'f', -1, 64)
	if bytes.IndexByte(b[start:], '.') < 0 {
		b = append(b, ".0"...)
	}
	return b
}

// Exact adds a number unrounded.
func (t *Text) Exact(value float64) *Text {
	t.bytes = AppendFloat(t.next().bytes, value)
	return t
}

// Rounded adds a number at the text's precision.
func (t *Text) Rounded(value float64) *Text { return t.Exact(Round(value, t.precision)) }

// Vector adds a list of rounded numbers.
func (t *Text) Vector(values []float64) *Text {
	t.Raw("[")
	for _, value := range values {
		t.Rounded(value)
	}
	return t.End(']')
}
