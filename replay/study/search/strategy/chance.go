package strategy

import (
	"math/rand/v2"
	"slices"
)

// Gain is how much better the answer was than the starting values under the fresh conditions.
// It is not finite unless both gave the objective a value.
func (s *Search) Gain() float64 {
	return s.costOf(s.Baseline[s.Objective]) - s.costOf(s.Confirmed[s.Objective])
}

// GainIsWithinChance is a paired permutation test at 5%. If the answer were no better, its result under any condition
// could as well be swapped with the start's. So it counts how often random swaps give as large a gain.
func (s *Search) GainIsWithinChance() bool {
	const draws = 2000
	answer, start := slices.Clone(s.Confirmed[s.Objective]), slices.Clone(s.Baseline[s.Objective])
	gain, asLarge := s.Gain(), 0
	random := rand.NewPCG(0, 0)
	for range draws {
		for i := range answer {
			if random.Uint64()&1 == 1 {
				answer[i], start[i] = start[i], answer[i]
			}
		}
		if s.costOf(start)-s.costOf(answer) >= gain {
			asLarge++
		}
	}
	return 20*asLarge > draws
}
