package index

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTagsMatchHoweverANumberIsSpelled(t *testing.T) {
	t.Parallel()
	for _, spelling := range []string{`{"id":37.0}`, `{"id":"37"}`, `{ "id" : 3.7e1 }`} {
		require.Equal(t, TagTerms(`{"id":37}`), TagTerms(spelling))
	}
	require.NotEqual(t, TagTerms(`{"id":37}`), TagTerms(`{"id":38}`))
}
