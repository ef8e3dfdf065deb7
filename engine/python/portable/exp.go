package portable

import "math"

// reduceExp returns the k and the small p for which e^x = 2^(k/64) (1 + p). |x| is at most a few thousand.
func reduceExp(x wide) (p wide, k int) {
	n := nearest(x.hi * (64 / math.Ln2))
	r := sum(math.FMA(-n, ln2.hi/64, x.hi), math.FMA(-n, ln2.lo/64, x.lo))
	square := product(r.hi, r.hi)
	tail := quartic(r.hi, 1.0/6, 1.0/24, 1.0/120, 1.0/720, 1.0/5040)
	p = orderedSum(r.hi, float64(0.5*square.hi))
	p.lo += math.FMA(square.hi*r.hi, tail, math.FMA(0.5, square.lo, math.FMA(r.hi, r.lo, r.lo)))
	return p, int(n)
}

// expParts returns e^x as mantissa × 2^exponent.
func expParts(x wide) (mantissa wide, exponent int) {
	p, k := reduceExp(x)
	power := powersOfTwo[k&63]
	rise := product(power.hi, p.hi)
	s := orderedSum(power.hi, rise.hi)
	rest := math.FMA(power.hi, p.lo, math.FMA(power.lo, p.hi, power.lo)+rise.lo)
	return orderedSum(s.hi, s.lo+rest), k >> 6
}

// roundedExp is e^x for any x.
func roundedExp(x wide) float64 {
	switch {
	case x.hi > 710:
		return math.Inf(1)
	case x.hi < -746:
		return 0
	case math.IsNaN(x.hi):
		return x.hi
	}
	mantissa, exponent := expParts(x)
	return Ldexp(mantissa.hi, exponent)
}

// expm1 is e^x - 1 for |x| < 700.
func expm1(x float64) wide {
	if math.Abs(x) < math.Ln2/129 {
		p, _ := reduceExp(wide{x, 0})
		return orderedSum(p.hi, p.lo)
	}
	mantissa, exponent := expParts(wide{x, 0})
	return mantissa.scale(Ldexp(1, exponent)).add(one.neg())
}

// Exp returns e^x.
func Exp(x float64) float64 { return roundedExp(wide{x, 0}) }

// Exp2 returns 2^x.
func Exp2(x float64) float64 { return Pow(2, x) }

// Expm1 returns e^x - 1.
func Expm1(x float64) float64 {
	switch {
	case x == 0 || math.IsNaN(x):
		return x
	case math.Abs(x) > 100:
		return Exp(x) - 1
	}
	return expm1(x).hi
}

// Pow returns x^y.
func Pow(x, y float64) float64 {
	switch {
	case y == 2:
		return float64(x * x)
	case y == 0.5 && x > 0:
		return math.Sqrt(x)
	case x == 0 || y == 0 || x == 1 || !finite(x) || !finite(y):
		return math.Pow(x, y) // special values, which it looks up
	case x > 0:
		exponent := log(wide{x, 0})
		if rough := exponent.hi * y; math.Abs(rough) > 1000 {
			return Exp(rough)
		}
		return roundedExp(exponent.mul(wide{y, 0}))
	case y != math.Trunc(y):
		return math.NaN()
	case y/2 != math.Trunc(y/2):
		return -Pow(-x, y)
	}
	return Pow(-x, y)
}

// Cbrt returns the cube root of x.
func Cbrt(x float64) float64 {
	if x == 0 || !finite(x) {
		return x
	}
	return math.Copysign(roundedExp(log(wide{math.Abs(x), 0}).div(whole(3))), x)
}

// halfExp is e^x / 2, which is both sinh and cosh of a large x.
func halfExp(x float64) float64 {
	if !finite(x) {
		return x
	}
	return roundedExp(wide{x, 0}.add(ln2.neg()))
}

// Sinh returns the hyperbolic sine of x.
func Sinh(x float64) float64 {
	size := math.Abs(x)
	switch {
	case size < tiny:
		return x
	case size < 40:
		e := expm1(size)
		return math.Copysign(e.add(e.div(e.add(one))).hi/2, x)
	}
	return math.Copysign(halfExp(size), x)
}

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float64) float64 {
	size := math.Abs(x)
	if size < 40 {
		e := expm1(size).add(one)
		return e.add(one.div(e)).scale(0.5).hi
	}
	return halfExp(size)
}

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float64) float64 {
	size := math.Abs(x)
	switch {
	case size > 20:
		return math.Copysign(1, x)
	case !(size >= tiny):
		return x
	}
	// With size = j/64 + d, the result is value + slope × d/(1 + w), where w is value × d + d coth d - 1.
	const shift = 0x1.8p46 // leaves j in the last bits
	shifted := size + shift
	d, at := size-(shifted-shift), &hyperbolicTangents[uint16(math.Float64bits(shifted))]
	square := float64(d * d)
	w := float64(at.value.hi*d) + float64(square*(1.0/3)) + float64(square*square*(float64(square*(2.0/945))-1.0/45))
	rise := product(at.slope.hi, d)
	s := orderedSum(at.value.hi, rise.hi)
	s.lo += float64(at.slope.lo*d) + at.value.lo + rise.lo
	// Ziv's test: this and tanh are within 2⁻⁶³ of the truth, so they round alike unless that is near a tie.
	bend, margin := rise.hi*w/(1+w), float64(0x1p-60*s.hi)
	if y := s.hi + (s.lo + margin - bend); y == s.hi+(s.lo-margin-bend) {
		return math.Copysign(y, x)
	}
	return math.Copysign(tanh(size).hi, x)
}

// tanh is the long way, which defines Tanh's bits.
func tanh(x float64) wide {
	e := expm1(x + x)
	return e.div(e.add(whole(2)))
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
