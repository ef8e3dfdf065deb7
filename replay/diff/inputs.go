package diff

import (
	"cmp"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// firstInput compares what two recorded scripts gave to the physics. It is nil for any other runs.
func firstInput(a, b *replay.Cursor) (*engine.InputDifference, error) {
	var sides [2]engine.ScriptInputs
	for i, c := range []*replay.Cursor{a, b} {
		if record.KindOf(c.First) != record.Episode {
			return nil, nil
		}
		script, err := eventlog.First(c.Log().RunEvents(c.Run, c.First))
		if err = cmp.Or(err, c.JumpBefore(0)); err != nil || script == nil || script.Tape == nil {
			return nil, err
		}
		sides[i] = engine.ScriptInputs{Sim: c.Sim, Index: script.Tape, Blobs: record.Pieces(c.Log())}
	}
	return engine.FirstInputDifference(sides[0], sides[1])
}
