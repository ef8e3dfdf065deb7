package report

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

// significance is the p below which the page says that chance is an unlikely cause.
const significance = 0.05

// separation is Kuiper's statistic: over all ranges of x, the most by which the share of the goal's trials that lie in
// the range differs from the share of the others. Unlike a correlation, it finds an offset that fails at both ends.
func separation(sorted []sample) float64 {
	good := countReached(sorted)
	bad := len(sorted) - good
	if good == 0 || bad == 0 {
		return 0
	}
	var lead, most, least int // in units of 1 / (good × bad), so that equal separations compare as equal
	for i, one := range sorted {
		if one.reached {
			lead += bad
		} else {
			lead -= good
		}
		if i+1 == len(sorted) || sorted[i+1].x != one.x {
			most, least = max(most, lead), min(least, lead)
		}
	}
	return float64(most-least) / float64(good*bad)
}

func countReached(samples []sample) (count int) {
	for _, one := range samples {
		if one.reached {
			count++
		}
	}
	return count
}

// chance is the probability of so clear a separation, if the condition does not matter.
func chance(sorted []sample) float64 {
	second := slices.IndexFunc(sorted, func(one sample) bool { return one.x != sorted[0].x })
	if second >= 0 && sorted[second].x == sorted[len(sorted)-1].x {
		a, b := sorted[:second], sorted[second:]
		return fisher(countReached(a), len(a), countReached(b), len(b))
	}
	return shuffleTest(sorted)
}

// fisher is Fisher's exact test, two-sided, of goodA in sizeA trials against goodB in sizeB.
func fisher(goodA, sizeA, goodB, sizeB int) (p float64) {
	const rounding = 1e-7 // so that a table which is exactly as likely counts
	good := goodA + goodB
	logChance := func(inA int) float64 {
		return logChoose(sizeA, inA) + logChoose(sizeB, good-inA) - logChoose(sizeA+sizeB, good)
	}
	seen := logChance(goodA)
	for inA := max(good-sizeB, 0); inA <= min(good, sizeA); inA++ {
		if other := logChance(inA); other <= seen+rounding {
			p += math.Exp(other)
		}
	}
	return min(p, 1)
}

// shuffleTest deals the endings out anew, and counts how often they separate as well. Unlike Kuiper's own formula,
// this holds for a few failures and for repeated values. It stops early once the answer is plain (Besag and Clifford).
func shuffleTest(sorted []sample) float64 {
	const mostShuffles, enough = 1999, 50
	seen, dealt := separation(sorted), slices.Clone(sorted)
	random := rand.New(rand.NewPCG(1, 1)) // so that a record always gives the same page
	asGood := 0
	for shuffles := 1; shuffles <= mostShuffles; shuffles++ {
		random.Shuffle(len(dealt), func(i, j int) { dealt[i].reached, dealt[j].reached = dealt[j].reached, dealt[i].reached })
		if separation(dealt) >= seen {
			asGood++
		}
		if asGood == enough {
			return float64(enough) / float64(shuffles)
		}
	}
	return float64(asGood+1) / (mostShuffles + 1)
}

// signTest is the two-sided probability that fair tosses fall at least so unevenly, which is McNemar's exact test.
func signTest(heads, tails int) float64 {
	tosses, tail := heads+tails, 0.0
	for k := range min(heads, tails) + 1 {
		tail += math.Exp(logChoose(tosses, k) - float64(tosses)*math.Ln2)
	}
	return min(2*tail, 1)
}

func logChoose(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
