package portable

import (
	"math"
	"math/big"
)

// twoOverPi is 2/π × 2^twoOverPiBits, in hexadecimal: enough to reduce the largest float.
const twoOverPi = "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424d" +
	"d2e006492eea09d1921cfe1deb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d639" +
	"835339f49c845f8bbdf9283b1ff897ffde05980fef2f118b5a0a6d1f6d367ecf27cb09b74f46" +
	"3f669e5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb5fb11f8d5d0856033046fc7b6bab"

const twoOverPiBits = 1216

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

func reduceLargeAngle(x float64) (r wide, quarters int) {
	m, exponent := math.Frexp(x)
	point := twoOverPiBits + 53 - exponent
	turns, _ := new(big.Int).SetString(twoOverPi, 16)
	turns.Mul(turns, big.NewInt(int64(m*(1<<53))))
	half := turns.Bit(point - 1)
	quarters = int(2*turns.Bit(point+1) + turns.Bit(point) + half)
	count := new(big.Int).Rsh(turns, uint(point))
	count.Add(count, big.NewInt(int64(half)))
	fraction := new(big.Float).SetInt(turns.Sub(turns, count.Lsh(count, uint(point))))
	fraction.SetMantExp(fraction, -point)
	hi, _ := fraction.Float64()
	lo, _ := fraction.Sub(fraction, big.NewFloat(hi)).Float64()
	return wide{hi, lo}.mul(halfPi), quarters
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
	return math.Copysign(angle(wide{ldexp(math.Abs(y), -exponent), 0}, wide{ldexp(x, -exponent), 0}).hi, y)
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
	x, y = ldexp(x, -exponent), ldexp(y, -exponent)
	return ldexp(product(x, x).add(product(y, y)).sqrt().hi, exponent)
}
