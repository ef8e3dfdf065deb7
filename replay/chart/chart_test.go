package chart

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStripsStaySmallAndKeepTextAsText(t *testing.T) {
	t.Parallel()
	values := make([]float64, 100_000)
	for i := range values {
		values[i] = float64(i)
	}
	drawing := string((&Strips{Lanes: []Lane{{Label: "<b>\u202e", Values: values}}}).SVG())
	require.Less(t, len(drawing), 80_000)
	require.Greater(t, strings.Count(drawing, "h0"), 1000)
	require.Contains(t, drawing, `&lt;b&gt;\u202e`)
}
