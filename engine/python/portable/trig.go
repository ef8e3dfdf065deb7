package portable

import (
	"math"
	"math/bits"
)

// twoOverPi has the bits of 2/π from 64 places before the point: enough to reduce the largest float.
var twoOverPi = [...]uint64{
	0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
	0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
	0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
	0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
}

// reduceAngle returns the r within about ±π/4 for which x = r + quarters × π/2, up to whole turns. x is not negative.
func reduceAngle(x float64) (r wide, quarters int) {
	const halfPiTail = -0x1.f1976b7ed8fbcp-110
	switch {
	case x < math.Pi/4:
		return wide{x, 0}, 0
	case x > 0x1p30:
		return reduceLargeAngle(x)
	}
	n := nearest(x * (2 / math.Pi))
	middle := product(-n, halfPi.lo)
	r = sum(math.FMA(-n, halfPi.hi, x), middle.hi)
	return sum(r.hi, r.lo+math.FMA(-n, halfPiTail, middle.lo)), int(n)
}

// reduceLargeAngle is Payne and Hanek's method. It multiplies by only those 192 bits of 2/π that give the quarter turn
// and its fraction, since the bits before them give whole turns.
func reduceLargeAngle(x float64) (r wide, quarters int) {
	fraction, exponent := math.Frexp(x)
	mantissa, first := uint64(fraction*(1<<53)), exponent-53-2+64
	window := func(i int) uint64 {
		return twoOverPi[first/64+i]<<(first%64) | twoOverPi[first/64+i+1]>>(64-first%64)
	}
	fromLow, low := bits.Mul64(mantissa, window(2))
	fromMiddle, middle := bits.Mul64(mantissa, window(1))
	middle, carry := bits.Add64(middle, fromLow, 0)
	high := mantissa*window(0) + fromMiddle + carry
	// The fraction is read as signed, which rounds the quarters to the nearest.
	const half = 1<<32 - 1
	r = wide{float64(int64(high<<2) >> 34), 0}.scale(0x1p-30)
	for i, digit := range [...]uint64{high & half, middle >> 32, middle & half, low >> 32} {
		r = r.add(wide{Ldexp(float64(digit), -62-32*i), 0})
	}
	return r.mul(halfPi), int((high + 1<<61) >> 62)
}

// sine is sin(r + quarters × π/2) for a reduced r.
func sine(r wide, quarters int) wide {
	if r.hi < 0 {
		return sine(r.neg(), -quarters).neg()
	}
	// With r = j/64 + d, the result is value × cos d + slope × sin d.
	j := nearest(r.hi * 64)
	d := r.hi - float64(j/64)
	value, slope := sines[int(j)], cosines[int(j)]
	if quarters&1 != 0 {
		value, slope = slope, value.neg()
	}
	square := float64(d * d)
	sinRest := math.FMA(square*d, math.FMA(square, math.FMA(square, -1.0/5040, 1.0/120), -1.0/6), r.lo)
	cosRest := math.FMA(square, math.FMA(square, math.FMA(square, -1.0/720, 1.0/24), -0.5), -d*r.lo)
	rise := product(slope.hi, d)
	s := orderedSum(value.hi, rise.hi)
	rest := math.FMA(slope.lo, d, value.lo+rise.lo+s.lo)
	s = orderedSum(s.hi, math.FMA(value.hi, cosRest, math.FMA(slope.hi, sinRest, rest)))
	if quarters&2 != 0 {
		return s.neg()
	}
	return s
}

// Sin returns the sine of x.
func Sin(x float64) float64 {
	switch {
	case !finite(x):
		return math.NaN()
	case math.Abs(x) < tiny:
		return x
	case x < 0:
		return -sine(reduceAngle(-x)).hi
	}
	return sine(reduceAngle(x)).hi
}

// Cos returns the cosine of x.
func Cos(x float64) float64 {
	if !finite(x) {
		return math.NaN()
	}
	r, quarters := reduceAngle(math.Abs(x))
	return sine(r, quarters+1).hi
}

// Tan returns the tangent of x.
func Tan(x float64) float64 {
	switch {
	case !finite(x):
		return math.NaN()
	case math.Abs(x) < tiny:
		return x
	case x < 0:
		return -Tan(-x)
	}
	r, quarters := reduceAngle(x)
	return sine(r, quarters).div(sine(r, quarters+1)).hi
}

// angle is the direction of (x, y), from 0 to π. y is not negative, and the larger of the two is of moderate size.
func angle(y, x wide) wide {
	switch {
	case x.hi < 0:
		return halfPi.scale(2).add(angle(y, x.neg()).neg())
	case y.hi > x.hi:
		return halfPi.add(angle(x, y).neg())
	}
	// atan t = atan c + atan r, where c is in the table.
	r := y.div(x)
	j := nearest(r.hi * 64)
	if j != 0 {
		c := float64(j / 64)
		r = sum(r.hi-c, r.lo).div(r.mul(wide{c, 0}).add(one))
	}
	square := float64(r.hi * r.hi)
	r.lo = math.FMA(square*r.hi, quartic(square, -1.0/3, 1.0/5, -1.0/7, 1.0/9, -1.0/11), r.lo)
	return arctangents[int(j)].add(r)
}

// Atan2 returns the direction of the point (x, y), from -π to π.
func Atan2(y, x float64) float64 {
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	case x == 0 || y == 0 || !finite(x) || !finite(y):
		return math.Atan2(y, x) // special values, which it looks up
	case math.Abs(y) < x*0x1p-60:
		return y / x
	}
	_, exponent := math.Frexp(max(math.Abs(x), math.Abs(y)))
	return math.Copysign(angle(wide{Ldexp(math.Abs(y), -exponent), 0}, wide{Ldexp(x, -exponent), 0}).hi, y)
}

// Atan returns the inverse tangent of x.
func Atan(x float64) float64 { return Atan2(x, 1) }

// otherLeg is √(1 - x²).
func otherLeg(x float64) wide { return sum(1, x).mul(sum(1, -x)).sqrt() }

// Asin returns the inverse sine of x.
func Asin(x float64) float64 {
	switch size := math.Abs(x); {
	case size < tiny:
		return x
	case size <= 1:
		return math.Copysign(angle(wide{size, 0}, otherLeg(x)).hi, x)
	}
	return math.NaN()
}

// Acos returns the inverse cosine of x.
func Acos(x float64) float64 {
	if math.Abs(x) <= 1 {
		return angle(otherLeg(x), wide{x, 0}).hi
	}
	return math.NaN()
}

// Hypot returns √(x² + y²), without overflow or underflow on the way.
func Hypot(x, y float64) float64 {
	switch {
	case math.IsInf(x, 0) || math.IsInf(y, 0):
		return math.Inf(1)
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	}
	_, exponent := math.Frexp(max(math.Abs(x), math.Abs(y)))
	x, y = Ldexp(x, -exponent), Ldexp(y, -exponent)
	return Ldexp(product(x, x).add(product(y, y)).sqrt().hi, exponent)
}
