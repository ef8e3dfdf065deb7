package portable

// The tables are summed from their series as the package loads, which takes some 100 µs.
var (
	powersOfTwo    = tabulatePowers()      // 2^(j/64)
	logarithms     = tabulateLogarithms()  // log(j/128), from j = firstLogarithm
	sines, cosines = tabulateCircle()      // of j/64
	arctangents    = tabulateArctangents() // of j/64

	hyperbolicTangents = tabulateHyperbolicTangents() // of j/64
)

const firstLogarithm, lastLogarithm = 90, 182

// taylor sums xⁿ/n! for a small x, apart for each remainder of n by 4.
func taylor(x wide) (sums [4]wide) {
	term := one
	for n := range 16 {
		sums[n%4] = sums[n%4].add(term)
		term = term.mul(x).div(whole(n + 1))
	}
	return sums
}

// oddSeries sums x + s x³/3 + x⁵/5 + s x⁷/7 ... for a small x: atanh if s is 1, and atan if it is -1.
func oddSeries(x wide, s float64) (total wide) {
	ratio := x.mul(x).scale(s)
	for n := 1; n < 18; n += 2 {
		total = total.add(x.div(whole(n)))
		x = x.mul(ratio)
	}
	return total
}

func tabulatePowers() (table [64]wide) {
	sums := taylor(ln2.scale(1.0 / 64))
	step := sums[0].add(sums[1]).add(sums[2]).add(sums[3])
	table[0] = one
	for j := 1; j < len(table); j++ {
		table[j] = table[j-1].mul(step)
	}
	return table
}

func tabulateLogarithms() (table [lastLogarithm - firstLogarithm + 1]wide) {
	step := func(j int) wide { return oddSeries(one.div(whole(2*j+1)), 1).scale(2) } // log((j+1)/j)
	for j := 128; j < lastLogarithm; j++ {
		table[j+1-firstLogarithm] = table[j-firstLogarithm].add(step(j))
	}
	for j := 127; j >= firstLogarithm; j-- {
		table[j-firstLogarithm] = table[j+1-firstLogarithm].add(step(j).neg())
	}
	return table
}

func tabulateCircle() (sin, cos [52]wide) {
	sums := taylor(wide{1.0 / 64, 0})
	sinStep, cosStep := sums[1].add(sums[3].neg()), sums[0].add(sums[2].neg())
	cos[0] = one
	for j := 1; j < len(sin); j++ {
		sin[j] = sin[j-1].mul(cosStep).add(cos[j-1].mul(sinStep))
		cos[j] = cos[j-1].mul(cosStep).add(sin[j-1].mul(sinStep).neg())
	}
	return sin, cos
}

func tabulateArctangents() (table [65]wide) {
	for j := range 64 {
		table[j+1] = table[j].add(oddSeries(whole(64).div(whole(64*64+j*(j+1))), -1))
	}
	return table
}

func tabulateHyperbolicTangents() (table [20*64 + 1]struct{ value, slope wide }) {
	for j := range table {
		value := tanh(float64(j) / 64)
		table[j].value, table[j].slope = value, one.add(value.mul(value).neg())
	}
	return table
}
