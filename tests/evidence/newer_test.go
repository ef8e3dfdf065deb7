package evidence_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
)

func TestWhatOnlyALaterReleaseKnowsAsksForAnUpgrade(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	s := h.Start()
	load(s, "a", "pendulum")
	step := s.Call("step", args{"session_id": "a", "nsteps": 5})
	s.Stop()
	for what, edit := range map[string]func(*eventlog.Event){
		"mujoco_teleport": func(e *eventlog.Event) { e.Tool = strings.Replace(e.Tool, "step", "teleport", 1) },
		"nsubsteps":       func(e *eventlog.Event) { e.Arguments = strings.Replace(e.Arguments, "nsteps", "nsubsteps", 1) },
		"version 9": func(e *eventlog.Event) {
			if e.Start != nil {
				e.Start.Rules = 9
			}
		},
	} {
		later := rewrite(t, h.Store, edit)
		refused(t, h.Run("verify", later), 2, what, "upgrade mujoco-mcp")
		out := h.Run("replay", later, "--run", step.Run)
		require.Equal(t, 2, out.Status, what)
		require.Contains(t, out.Stderr, what)
		require.Contains(t, out.Stderr, "upgrade mujoco-mcp")
		require.NotContains(t, out.Stdout+out.Stderr, "altered")
	}
}
