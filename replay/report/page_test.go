package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/audit"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
)

// A store stamps each event itself, so a test cannot record one whose time runs backward.
func TestTimeThatRunsBackwardIsFlaggedFirstAndAtItsEvent(t *testing.T) {
	t.Parallel()
	audit := &audit.Audit{Backward: []uint64{3}, BackwardCount: 1}
	own := &checkedLog{Verdict: &verify.Verdict{OK: true, Verification: &eventlog.Verification{}, Audit: audit}}
	timeline := []call{{Event: &eventlog.Event{Seq: 2}}, {Event: &eventlog.Event{Seq: 3}}}
	only := &run{Run: &eventlog.Run{Number: 2}, record: own, verdict: replay.Identical, detail: &detail{timeline: timeline}}
	var page strings.Builder
	require.NoError(t, (&Report{records: []*checkedLog{own}, runs: []*run{only}}).Write(&page))
	before, after, _ := strings.Cut(page.String(), "The record verifies")
	require.Contains(t, before, "Time runs backward at 1 event, first at event 3")
	require.Equal(t, 1, strings.Count(after, ">runs backward<"))
}
