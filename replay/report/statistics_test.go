package report

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSeparationFindsFailuresAtBothEnds(t *testing.T) {
	t.Parallel()
	for endings, want := range map[string]float64{"ggggbbbb": 1, "bbggggbb": 1, "gbgbgbgb": 0.25, "gggbgbbb": 0.75, "gggg": 0} {
		var samples []sample
		for i, ending := range endings {
			samples = append(samples, sample{x: float64(i), ending: string(ending)})
		}
		got, _ := separation(samples, "g")
		require.InDelta(t, want, got, 1e-12, endings)
	}
	tied, _ := separation([]sample{{x: 1, ending: "g"}, {x: 1, ending: "b"}, {x: 2, ending: "g"}, {x: 2, ending: "b"}}, "g")
	require.Zero(t, tied, "no range divides equal values")
}

func TestSignTest(t *testing.T) {
	t.Parallel()
	require.InDelta(t, 2.0*(1+10+45)/1024, signTest(2, 8), 1e-12)
	require.InDelta(t, 2.0/32, signTest(5, 0), 1e-12)
	require.InDelta(t, 1, signTest(3000, 3000), 1e-12)
}
