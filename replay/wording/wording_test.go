package wording

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSizesKeepTheirDigits(t *testing.T) {
	for bytes, want := range map[int64]string{0: "0 bytes", 999: "999 bytes", 32_768: "33 KB", 999_500: "1.0 MB", 15e5: "1.5 MB"} {
		require.Equal(t, want, Size(bytes))
	}
}

func TestAPercentageIsNeverRoundedToNoneOrAll(t *testing.T) {
	for fraction, want := range map[float64]string{0: "0.0%", 1e-6: "0.01%", 0.925: "92.5%", 0.9999: "99.99%", 1: "100.0%"} {
		require.Equal(t, want, Percent(fraction, 1))
	}
	require.Equal(t, "99.60%", Percent(0.996, 0))
}
