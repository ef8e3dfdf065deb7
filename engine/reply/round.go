package reply

import "math"

// Precisions, in decimal places.
const (
	DefaultPrecision = 5
	TracePrecision   = 9
	Unrounded        = 17
)

// Round rounds a number for a reply, as NumPy does. It never gives -0, unless precision is Unrounded.
func Round(value float64, precision int) float64 {
	if precision >= Unrounded {
		return value
	}
	scale := math.Pow10(precision)
	if scaled := value * scale; math.Abs(scaled) < 1<<52 {
		value = math.RoundToEven(scaled) / scale
	}
	if value == 0 {
		return 0
	}
	return value
}
