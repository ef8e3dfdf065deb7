package stats

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWilsonIntervalsAreTheRootsOfTheScoreTest(t *testing.T) {
	for _, c := range [][2]int{{1, 10}, {81, 263}, {9999, 10_000}} {
		rate := Wilson(c[0], c[1])
		score := func(p float64) float64 { return (rate.Rate - p) / math.Sqrt(p*(1-p)/float64(c[1])) }
		require.InDelta(t, 1.959964, score(rate.Low), 1e-6)
		require.InDelta(t, -1.959964, score(rate.High), 1e-6)
	}
	require.Zero(t, Wilson(0, 20).Low)
	require.InDelta(t, 0.1611, Wilson(0, 20).High, 1e-4)
	require.Equal(t, 1.0, Wilson(20, 20).High)
}

func TestASpreadInterpolatesAndPassesOverWhatIsNotFinite(t *testing.T) {
	spread := SpreadOf("x", []float64{4, math.NaN(), 1, 3, math.Inf(1), 2})
	require.InDelta(t, 3.85, spread.P95, 1e-12)
	require.Equal(t, Spread{"x", 4, 1, 2.5, 2.5, spread.P95, 4}, spread)
	require.True(t, math.IsNaN(SpreadOf("x", nil).Median))
}
