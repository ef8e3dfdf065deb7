package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// samplesOf has one for each letter, of which g reached the goal. A space moves on to the next x, or without any, each letter does.
func samplesOf(endings string) (samples []sample) {
	separator := ""
	if strings.Contains(endings, " ") {
		separator = " "
	}
	for x, group := range strings.Split(endings, separator) {
		for _, ending := range group {
			samples = append(samples, sample{x: float64(x), reached: ending == 'g'})
		}
	}
	return samples
}

func some(good, bad int) string { return strings.Repeat("g", good) + strings.Repeat("b", bad) }

func TestSeparationFindsFailuresAtBothEnds(t *testing.T) {
	t.Parallel()
	for endings, want := range map[string]float64{"ggggbbbb": 1, "bbggggbb": 1, "gbgbgbgb": 0.25, "gggbgbbb": 0.75, "gggg": 0, "gb gb": 0} {
		require.InDelta(t, want, separation(samplesOf(endings)), 1e-12, endings)
	}
}

// The expected values are sums of hypergeometric probabilities in exact fractions.
func TestTwoValuesGetFishersTest(t *testing.T) {
	t.Parallel()
	require.InDelta(t, 0.0030520593, chance(samplesOf(some(40, 10)+" "+some(25, 25))), 1e-9)
	require.InDelta(t, 0.0036074842, chance(samplesOf(some(1, 9)+" "+some(11, 4))), 1e-9)
	require.InDelta(t, 34.0/70, chance(samplesOf("gggb gbbb")), 1e-9)
	require.InDelta(t, 1, chance(samplesOf("ggg ggggg")), 1e-9)
}

func TestShufflingHoldsForFewFailuresAndRepeatedValues(t *testing.T) {
	t.Parallel()
	require.InDelta(t, 2.0/199, chance(samplesOf(some(198, 2))), 0.006, "200 of the 19,900 pairs are neighbours")
	require.Less(t, chance(samplesOf(some(27, 3)+" "+some(16, 14)+" "+some(26, 4))), 0.01)
	require.Greater(t, chance(samplesOf(some(20, 10)+" "+some(18, 12)+" "+some(21, 9))), 0.3)
	require.Greater(t, chance(samplesOf(strings.Repeat("ggb", 30))), 0.9)
}

func TestSignTest(t *testing.T) {
	t.Parallel()
	require.InDelta(t, 2.0*(1+10+45)/1024, signTest(2, 8), 1e-12)
	require.InDelta(t, 2.0/32, signTest(5, 0), 1e-12)
	require.InDelta(t, 1, signTest(3000, 3000), 1e-12)
}

func TestRoundingLeavesTextAndShortNumbersAlone(t *testing.T) {
	t.Parallel()
	require.Equal(t, `{"a \"0.123456789":[0.500831,-1.23457e-07,1234567.5,12345678901]}`,
		roundedJSON(`{"a \"0.123456789":[0.5008312345678,-1.23456789e-7,1234567.5,12345678901]}`))
}
