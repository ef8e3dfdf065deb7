package noise

import "math"

// The functions behind noise and draws. They are the ones in docs/noise.py, operation for
// operation, and short so that anyone can follow them. Each product is converted to float64 before it is
// added to anything, which forbids the compiler to fuse the two.

// Log is ln x, for a positive and finite x.
func Log(x float64) float64 {
	m, k := math.Frexp(x)
	if m < 0.75 {
		m, k = m+m, k-1
	}
	s := (m - 1) / (m + 1)
	sum := 0.0
	for n := 25.0; n > 0; n -= 2 {
		sum = 2/n + float64(s*s*sum)
	}
	return float64(float64(k)*math.Ln2) + float64(s*sum)
}

// Exp is e to the x.
func Exp(x float64) float64 {
	k := math.Floor(x/math.Ln2 + 0.5)
	r := x - float64(k*math.Ln2)
	sum := 1.0
	for n := 14.0; n > 0; n-- {
		sum = 1 + r*sum/n
	}
	return math.Ldexp(sum, int(k))
}

// cosOfTurns is cos 2πv, for v from 0 to 1, by way of the sine of an angle within ±π/2.
func cosOfTurns(v float64) float64 {
	x := 2 * math.Pi * (math.Abs(v-0.5) - 0.25)
	sum := 1.0
	for n := 22.0; n > 0; n -= 2 {
		sum = 1 - x*x*sum/(n*(n+1))
	}
	return x * sum
}

// boxMuller makes a standard normal draw of two uniform ones.
func boxMuller(u, v float64) float64 { return math.Sqrt(-2*Log(u)) * cosOfTurns(v) }
