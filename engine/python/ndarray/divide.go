package ndarray

import (
	"math"
	"math/bits"
)

// remainderOf is C's fmod. math.Mod takes a turn for each bit of the quotient, which is too long for one unit of work;
// this takes one for each 64.
func remainderOf(x, y float64) float64 {
	if !finite(x) || !finite(y) || y == 0 || math.Abs(x) < math.Abs(y) {
		return math.Mod(x, y)
	}
	xFraction, xExponent := math.Frexp(math.Abs(x))
	yFraction, yExponent := math.Frexp(math.Abs(y))
	divisor := uint64(yFraction * (1 << 53))
	rest := uint64(xFraction*(1<<53)) % divisor
	for gap := xExponent - yExponent; gap > 0; gap -= 64 {
		shift := min(gap, 64)
		_, rest = bits.Div64(rest>>(64-shift), rest<<shift, divisor)
	}
	return math.Copysign(math.Ldexp(float64(rest), yExponent-53), x)
}

// modulo has the sign of y, as in Python.
func modulo(x, y float64) float64 {
	rest := remainderOf(x, y)
	switch {
	case rest == 0:
		return math.Copysign(0, y)
	case (rest < 0) != (y < 0):
		return rest + y
	}
	return rest
}

func floorDiv(x, y float64) float64 {
	if y == 0 {
		return x / y
	}
	rest := remainderOf(x, y)
	quotient := (x - rest) / y
	if rest != 0 && (rest < 0) != (y < 0) {
		quotient--
	}
	if quotient == 0 {
		return math.Copysign(0, x/y)
	}
	whole := math.Floor(quotient)
	if quotient-whole > 0.5 {
		whole++
	}
	return whole
}

// Dividing an int by zero gives zero, as in numpy.

func remainderOfInts(m, n int64) int64 {
	if n == 0 {
		return 0
	}
	return m % n
}

func moduloInts(m, n int64) int64 {
	rest := remainderOfInts(m, n)
	if rest != 0 && (rest < 0) != (n < 0) {
		return rest + n
	}
	return rest
}

func floorDivInts(m, n int64) int64 {
	switch {
	case n == 0:
		return 0
	case m%n != 0 && (m < 0) != (n < 0):
		return m/n - 1
	}
	return m / n
}

// powerInts wraps around on overflow.
func powerInts(base, exponent int64) int64 {
	result := int64(1)
	for ; exponent > 0; exponent >>= 1 {
		if exponent&1 == 1 {
			result *= base
		}
		base *= base
	}
	return result
}
