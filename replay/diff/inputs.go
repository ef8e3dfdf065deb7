package diff

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine"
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
		err := c.JumpBefore(0)
		if err == nil {
			_, sides[i], err = c.Script()
		}
		if err != nil {
			return nil, err
		}
	}
	return engine.FirstInputDifference(sides[0], sides[1])
}
