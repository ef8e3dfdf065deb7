// Package portable has the elementary functions, with the same bits on every CPU.
//
// A program's arithmetic is part of the log format, and Go's math package changes its last bit with the CPU and with
// GOAMD64. These functions use only operations that IEEE 754 fixes. They carry about 65 bits and round once, so nearly
// every result is the correctly rounded one, and exact cases are exact. Special values are as in C.
//
// The compiler may fuse a product into a later sum, even across statements. So every product here that feeds a sum is
// wrapped in float64(), or is an explicit math.FMA.
package portable

import "math"

// A wide is the number hi + lo, where lo is below the last bit of hi. It holds about 104 bits.
type wide struct{ hi, lo float64 }

var (
	one       = wide{1, 0}
	ln2       = wide{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}
	halfPi    = wide{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54}
	invLn2    = one.div(ln2)
	invLn10   = one.div(wide{0x1.26bb1bbb55516p1, -0x1.f48ad494ea3e9p-53})
	invSqrtPi = one.div(halfPi.scale(2).sqrt())
)

// sum is a + b, exactly.
func sum(a, b float64) wide {
	s := a + b
	fromB := s - a
	return wide{s, (a - (s - fromB)) + (b - fromB)}
}

// orderedSum is sum for |a| >= |b|, or a zero.
func orderedSum(a, b float64) wide {
	s := a + b
	return wide{s, b - (s - a)}
}

// product is a * b, exactly.
func product(a, b float64) wide {
	p := float64(a * b)
	return wide{p, math.FMA(a, b, -p)}
}

func (a wide) neg() wide { return wide{-a.hi, -a.lo} }

// scale multiplies by a power of two.
func (a wide) scale(by float64) wide { return wide{float64(a.hi * by), float64(a.lo * by)} }

func (a wide) add(b wide) wide {
	s := sum(a.hi, b.hi)
	return orderedSum(s.hi, s.lo+(a.lo+b.lo))
}

func (a wide) mul(b wide) wide {
	p := product(a.hi, b.hi)
	return orderedSum(p.hi, math.FMA(a.hi, b.lo, math.FMA(a.lo, b.hi, p.lo)))
}

func (a wide) div(b wide) wide {
	q := a.hi / b.hi
	rest := math.FMA(-q, b.lo, math.FMA(-q, b.hi, a.hi)+a.lo)
	return orderedSum(q, rest/b.hi)
}

func (a wide) sqrt() wide {
	if a.hi == 0 {
		return wide{}
	}
	root := math.Sqrt(a.hi)
	return orderedSum(root, (math.FMA(-root, root, a.hi)+a.lo)/(root+root))
}

func whole(n int) wide { return wide{float64(n), 0} }

// quartic is the polynomial c0 + c1 x + ... + c4 x⁴.
func quartic(x, c0, c1, c2, c3, c4 float64) float64 {
	return math.FMA(x, math.FMA(x, math.FMA(x, math.FMA(x, c4, c3), c2), c1), c0)
}

// nearest rounds x, which is below 2⁵¹ in size, to a whole number.
func nearest(x float64) float64 {
	const shift = 0x1.8p52
	return (float64(x) + shift) - shift
}

// Ldexp is math.Ldexp, faster in the common range.
func Ldexp(x float64, exponent int) float64 {
	if exponent < -1022 || exponent > 1023 {
		return math.Ldexp(x, exponent)
	}
	return float64(x * math.Float64frombits(uint64(exponent+1023)<<52))
}

// tiny is the size below which x and x + x³ round alike.
const tiny = 0x1p-28
