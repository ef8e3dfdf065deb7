package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestGoMathsCountsOnlyWhereItCanReachAResult(t *testing.T) {
	t.Parallel()
	current := testkit.Must(engine.CurrentFingerprint())
	recorded := current
	recorded.GoMaths = content.Hash{}
	require.Empty(t, recorded.Differences(current, engine.Reach{}))
	recorded.GoMaths[0] = 1
	require.Contains(t, recorded.Differences(current, engine.Reach{GoMaths: true}), "Go's maths")
}
