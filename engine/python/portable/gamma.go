package portable

import "math"

// Below this size, Γ(x) rounds as 1/x does.
const gammaTiny = 0x1p-60

// logGamma is log Γ(x) for a positive x that is not huge. It moves x up to where Stirling's series is precise.
func logGamma(x wide) wide {
	shift := one
	for ; x.hi < 32; x = x.add(one) {
		shift = shift.mul(x)
	}
	r := 1 / x.hi
	series := product(r, quartic(float64(r*r), 1.0/12, -1.0/360, 1.0/1260, -1.0/1680, 1.0/1188))
	leading := x.add(wide{-0.5, 0}).mul(log(x).add(one.neg())).add(log(halfPi.scale(4)).add(one.neg()).scale(0.5))
	return leading.add(series).add(log(shift).neg())
}

// logAbsGamma is log |Γ(x)| away from the poles. A negative x is reflected.
func logAbsGamma(x float64) wide {
	if x > 0 {
		return logGamma(wide{x, 0})
	}
	pi := halfPi.scale(2)
	sinPi := Sin(float64(pi.hi * math.Abs(x-math.RoundToEven(x))))
	return log(pi.div(wide{sinPi, 0})).add(logGamma(sum(1, -x)).neg())
}

// Gamma returns the gamma function of x.
func Gamma(x float64) float64 {
	switch isWhole := x == math.Floor(x); {
	case math.Abs(x) < gammaTiny || math.IsNaN(x):
		return 1 / x
	case isWhole && x < 0:
		return math.NaN()
	case x >= 172:
		return math.Inf(1)
	case isWhole:
		factorial := one
		for n := 2; n < int(x); n++ {
			factorial = factorial.mul(whole(n))
		}
		return factorial.hi
	case x < 0 && Mod(math.Floor(x), 2) != 0:
		return -roundedExp(logAbsGamma(x))
	}
	return roundedExp(logAbsGamma(x))
}

// LogGamma returns log |Γ(x)|. Near its zeros the error is small beside 1, and not beside the result.
func LogGamma(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case x == 1 || x == 2:
		return 0
	case x <= 0 && x == math.Floor(x):
		return math.Inf(1)
	case math.Abs(x) < gammaTiny:
		return -Log(math.Abs(x))
	case x > 1e300:
		return float64(x * (Log(x) - 1))
	}
	return logAbsGamma(x).hi
}
