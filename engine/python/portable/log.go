package portable

import "math"

// log is the logarithm of a positive, finite x.
func log(x wide) wide {
	m, k := math.Frexp(x.hi)
	if m < math.Sqrt2/2 {
		m, k = m+m, k-1
	}
	// x = 2^k c (1 + r), where c is in the table.
	j := nearest(m * 128)
	c := float64(j / 128)
	offset := wide{m - c, 0}
	if x.lo != 0 {
		offset = sum(offset.hi, Ldexp(x.lo, -k))
	}
	r := offset.div(wide{c, 0})
	return logNearOne(r).add(logarithms[int(j)-firstLogarithm].add(ln2.mul(whole(k))))
}

// logNearOne is log(1 + r) for |r| < 1/170.
func logNearOne(r wide) wide {
	square := product(r.hi, r.hi)
	tail := quartic(r.hi, 1.0/3, -1.0/4, 1.0/5, -1.0/6, math.FMA(r.hi, math.FMA(r.hi, 1.0/9, -1.0/8), 1.0/7))
	s := orderedSum(r.hi, float64(-0.5*square.hi))
	rest := math.FMA(square.hi*r.hi, tail, math.FMA(-0.5, square.lo, math.FMA(-r.hi, r.lo, r.lo)))
	return orderedSum(s.hi, s.lo+rest)
}

// log1p is log(1 + x) for a finite x above -1.
func log1p(x wide) wide {
	if math.Abs(x.hi) < 1.0/256 {
		return logNearOne(x)
	}
	return log(x.add(one))
}

// scaledLog is the logarithm of any x, times a factor.
func scaledLog(x float64, factor wide) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x < 0:
		return math.NaN()
	case !finite(x):
		return x
	}
	return log(wide{x, 0}).mul(factor).hi
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 { return scaledLog(x, one) }

// Log2 returns the binary logarithm of x.
func Log2(x float64) float64 { return scaledLog(x, invLn2) }

// Log10 returns the decimal logarithm of x.
func Log10(x float64) float64 { return scaledLog(x, invLn10) }

// Log1p returns log(1 + x).
func Log1p(x float64) float64 {
	switch {
	case x == 0:
		return x
	case x <= -1 || !finite(x):
		return Log(x + 1)
	}
	return log1p(wide{x, 0}).hi
}

// huge is the size above which x² ± 1 is x², to more bits than are carried.
const huge = 0x1p40

// Asinh returns the inverse hyperbolic sine of x.
func Asinh(x float64) float64 {
	size := wide{math.Abs(x), 0}
	switch {
	case size.hi < tiny || !finite(x):
		return x
	case size.hi > huge:
		return math.Copysign(log(size).add(ln2).hi, x)
	}
	return math.Copysign(log(size.add(product(x, x).add(one).sqrt())).hi, x)
}

// Acosh returns the inverse hyperbolic cosine of x.
func Acosh(x float64) float64 {
	switch {
	case x < 1:
		return math.NaN()
	case x > huge || math.IsNaN(x):
		return Asinh(x)
	}
	return log(wide{x, 0}.add(sum(x, 1).mul(sum(x, -1)).sqrt())).hi
}

// Atanh returns the inverse hyperbolic tangent of x.
func Atanh(x float64) float64 {
	size := math.Abs(x)
	switch {
	case size < tiny || math.IsNaN(x):
		return x
	case size > 1:
		return math.NaN()
	case size == 1:
		return math.Copysign(math.Inf(1), x)
	}
	return math.Copysign(log1p(wide{size + size, 0}.div(sum(1, -size))).hi/2, x)
}
