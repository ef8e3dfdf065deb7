package strategy

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// world gives a trial's quantity y, and whether it succeeded. noise is standard normal, and depends only on the condition.
type world func(point []float64, noise float64) (y float64, succeeded bool)

func (w world) results(r Round, start []float64) (all []Results) {
	points := r.Points
	if points == nil {
		points = [][]float64{start}
	}
	for _, point := range points {
		results := Results{}
		for condition := r.From; condition < r.To; condition++ {
			y, succeeded := w(point, rand.New(rand.NewPCG(uint64(condition), 1)).NormFloat64())
			for statistic, value := range map[stats.Statistic]float64{"y.mean": y, stats.SuccessRate: oneIf(succeeded), stats.Errors: 0} {
				results[statistic] = append(results[statistic], value)
			}
		}
		all = append(all, results)
	}
	return all
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (w world) finish(t *testing.T, s *Search) (rounds []Round) {
	for r := s.Next(); r != nil; r = s.Next() {
		require.True(t, s.Allows(*r), "%v", *r)
		s.Tell(*r, w.results(*r, s.pointAt(make([]float64, len(s.Ranges)))))
		rounds = append(rounds, *r)
	}
	require.LessOrEqual(t, s.Used, s.Budget)
	return rounds
}

var allSucceed = stats.Require{{Statistic: stats.SuccessRate, Comparison: "==", Bound: 1}}

func TestASearchGoesOnFromRoundsThatItWouldNotHaveProposed(t *testing.T) {
	t.Parallel()
	valley := world(func(p []float64, _ float64) (float64, bool) {
		return math.Hypot(p[0]+math.Log10(p[1])-3.4, (p[0]-0.4)/3), true
	})
	problem := Problem{Ranges: []Range{{0, 1}, {100, 10_000}}, Objective: "y.mean", Trials: 1, Budget: 40}
	first := &Search{Problem: problem}
	rounds := valley.finish(t, first)
	require.InEpsilonSlice(t, []float64{0.4, 1000}, first.Best().Point, 0.03)

	resumed := func(seed int64) (*Search, []Round) {
		s := &Search{Problem: problem}
		s.Seed = seed
		for _, r := range rounds[:5] {
			s.Tell(r, valley.results(r, nil))
		}
		return s, valley.finish(t, s)
	}
	_, rest := resumed(0)
	require.Equal(t, rounds[5:], rest)
	other, rest := resumed(1)
	require.NotEqual(t, rounds[5:], rest)
	require.InEpsilonSlice(t, []float64{0.4, 1000}, other.Best().Point, 0.03)
}

func TestWorseCandidatesAreDroppedAndTheAnswerMeetsItsCriteriaTwice(t *testing.T) {
	t.Parallel()
	haste := world(func(p []float64, noise float64) (float64, bool) { return 2 - p[0] + noise, p[0]+noise/20 < 0.8 })
	s := &Search{Problem: Problem{Ranges: []Range{{0, 1}}, Objective: "y.mean", Require: allSucceed, Trials: 20, Budget: 260}}
	haste.finish(t, s)
	require.Greater(t, len(s.Candidates), s.Budget/s.Trials)
	require.Equal(t, 40, s.Best().Trials)
	require.NotContains(t, s.Best().Results[stats.SuccessRate], 0.0)
	require.InDelta(t, 0.68, s.Best().Point[0], 0.08)
	require.False(t, s.GainIsWithinChance())
}

func TestACandidateGainsNothingByLosingItsHardTrials(t *testing.T) {
	t.Parallel()
	shirking := world(func(p []float64, noise float64) (float64, bool) {
		if p[0] > 0.5 && noise > 0 {
			return math.NaN(), false
		}
		return noise - p[0]/10, true
	})
	s := &Search{Problem: Problem{Ranges: []Range{{0, 1}}, Objective: "y.mean", Trials: 8, Budget: 100}}
	shirking.finish(t, s)
	require.InDelta(t, 0.45, s.Best().Point[0], 0.05)
}

func TestOneInTwentyGainsThatAreChancePassForReal(t *testing.T) {
	t.Parallel()
	random, passed := rand.New(rand.NewPCG(1, 2)), 0
	draw := func() Results {
		values := make([]float64, 8)
		for i := range values {
			values[i] = random.NormFloat64()
		}
		return Results{"y.mean": values}
	}
	for range 100 {
		if s := (&Search{Problem: Problem{Objective: "y.mean"}, Confirmed: draw(), Baseline: draw()}); !s.GainIsWithinChance() {
			passed++
		}
	}
	require.InDelta(t, 5, passed, 4)
}

func TestALimitIsBracketedWithinEveryBudget(t *testing.T) {
	t.Parallel()
	for _, r := range []Range{{0, 10}, {10, 0}, {0.1, 100}} {
		for budget := 4; budget < 45; budget++ {
			wall := world(func(p []float64, _ float64) (float64, bool) { return 0, p[0] < 6.283 == (r.Lo < r.Hi) })
			s := &Search{Problem: Problem{Ranges: []Range{r}, Require: allSucceed, Trials: 1, Budget: budget}}
			wall.finish(t, s)
			b := s.Bracket()
			ends := []float64{b.Held.Point[0], b.Failed.Point[0]}
			require.True(t, slices.Min(ends) < 6.283 && 6.283 <= slices.Max(ends) && b.HeldAgain == nil && s.Confirmed != nil)
			require.True(t, r.IsNarrow(ends[0], ends[1]) || budget < 10 || r.IsLogarithmic() && budget < 18, "%v %d %v", r, budget, ends)
		}
	}
}

func TestALimitIsTheFirstFailure(t *testing.T) {
	t.Parallel()
	bracket := func(holds func(x float64) bool) Bracket {
		s := &Search{Problem: Problem{Ranges: []Range{{0, 1}}, Require: allSucceed, Trials: 1, Budget: 20}}
		world(func(p []float64, _ float64) (float64, bool) { return 0, holds(p[0]) }).finish(t, s)
		return s.Bracket()
	}
	hole := bracket(func(x float64) bool { return x < 0.2 || x > 0.3 && x < 0.9 })
	require.InEpsilon(t, 0.2, hole.Held.Point[0], 0.01)
	require.Equal(t, 0.375, hole.HeldAgain.Point[0])
	always, never := bracket(func(float64) bool { return true }), bracket(func(float64) bool { return false })
	require.True(t, always.Held.Point[0] == 1 && always.Failed == nil)
	require.True(t, never.Failed.Point[0] == 0 && never.Held == nil)
}
