package tools

import (
	"context"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/budget"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// withinBudget makes a call wait, once its turn has come, until there is memory for its work and its reply.
func withinBudget(
	ctx context.Context, t *tool, arguments []byte, handle func(*recorder.Call) error,
) func(*recorder.Call) error {
	return reserving(ctx, t.workBytes(arguments), handle)
}

func reserving(ctx context.Context, bytes int64, handle func(*recorder.Call) error) func(*recorder.Call) error {
	account := budget.AccountOf(ctx)
	if account == nil {
		return handle
	}
	return func(c *recorder.Call) error {
		if bytes > 0 || !account.HasRoom() {
			room, err := account.Reserve(c.Context(), bytes)
			if err != nil {
				c.ForgetKey() // nothing ran, so a repeat must
				return err
			}
			defer room.Leave()
			c.Room = room
		}
		return handle(c)
	}
}

// toolsThatSimulateNothing need no memory of their own, unless they are asked for a long reply or a past state.
var toolsThatSimulateNothing = []string{
	calls.LoadName, "mujoco_list_sessions", record.Close.Name, "mujoco_get_history", record.Annotation.Name, record.Provenance.Name,
}

// workBytes is the memory to reserve for a call. One that works on its own session reserves none, since the session limit bounds those.
func (t *tool) workBytes(arguments []byte) int64 {
	if t.concernsOwnRun || *t.Annotations.OpenWorldHint {
		return 0
	}
	var asked struct {
		sized
		MaxPoints int      `json:"max_points"`
		Limit     int      `json:"limit"`
		Include   []string `json:"include"`
	}
	_ = args.DecodeKnown(arguments, &asked) // the handler reports bad arguments
	const manyRows, longReplyBytes = 1000, 1 << 20
	replyBytes := asked.bound(nil)
	if rows := max(asked.MaxPoints, asked.Limit); rows > manyRows {
		replyBytes = asked.bound(&rows)
	}
	if replyBytes < longReplyBytes && asked.Include == nil && slices.Contains(toolsThatSimulateNothing, t.Name) {
		return 0
	}
	return budget.WorkBytes(replyBytes)
}
