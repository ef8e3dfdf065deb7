package project

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var bareSkip = regexp.MustCompile(`\b(t|b|tb|T)\.Skip(f|Now)?\(`)

// A bare skip would pass in silence, in "make test" and in CI.
func TestTestsSkipOnlyThroughTestkit(t *testing.T) {
	t.Parallel()
	sources := goFiles(t, layers...)
	require.Greater(t, len(sources), 100)
	for _, path := range sources {
		source := read(t, path)
		drawsAgain := strings.Contains(source, "*rapid.T") // there a skip only discards a random choice
		if !drawsAgain && !strings.HasSuffix(path, "testkit/testkit.go") {
			assert.False(t, bareSkip.MatchString(source), "%s must skip with testkit.Missing, Slow or NeedTorture", path)
		}
	}
}
