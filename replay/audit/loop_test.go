package audit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

func TestALoopsCallIsJudgedAsIfItWereDecoded(t *testing.T) {
	step := func(text string) *eventlog.Event { return &eventlog.Event{Tool: calls.Step.Name, Arguments: text} }
	reused := 0
	for _, first := range []string{
		`{"session_id":"a","ctrl":[0.5,-1e-05,12],"nsteps":3}`,
		`{"ctrl": [0.5, 2], "session_id": "a"}`,
		`{"segments":[{"ctrl":[1],"nsteps":2}]}`,
		`{"forces":{"ctrl":[1,2,3]}}`,
		`{"session_id":"a[1]","nsteps":2}`,
	} {
		var changed []string
		for at := range len(first) {
			for _, put := range append(strings.Split(`0|7|-|.|,|e|e-|e999|"|[|]|{|}| |null|\`, "|"), "", strings.Repeat("9", 400)) {
				changed = append(changed, first[:at]+put+first[at:], first[:at]+put+first[at+1:])
			}
		}
		for _, text := range changed {
			var loop loopCall
			earlier, err := loop.arguments(nil, step(first))
			require.NoError(t, err)
			got, err := loop.arguments(nil, step(text))
			want, wantErr := record.Arguments(nil, step(text))
			require.Equal(t, wantErr, err, text)
			if err != nil {
				continue
			}
			if got == earlier {
				reused++
			}
			want.Command().(*engine.Step).Ctrl = got.Command().(*engine.Step).Ctrl
			require.Equal(t, want, got, text)
		}
	}
	require.Greater(t, reused, 100)
}
