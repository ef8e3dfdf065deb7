package audit

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

func TestTimeThatRunsBackwardIsFlaggedAndIsNoDamage(t *testing.T) {
	audit, err := check(t.Context(), new(record.Reader), nil, func(yield func(*eventlog.Event, error) bool) {
		for i, micros := range []int64{10, 20, 20, 15, 16, 30, 1} {
			yield(&eventlog.Event{Seq: uint64(i + 1), Micros: micros, Tool: "server_start"}, nil)
		}
	})
	require.NoError(t, err)
	require.Equal(t, []uint64{4, 7}, audit.Backward)
	require.Contains(t, audit.Findings()[1], "time runs backward at 2 events, first at event 4")
}
