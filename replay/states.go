package replay

import (
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// WithStateAfter lends use the simulation as an event left it.
func (r *Replayer) WithStateAfter(ctx context.Context, seq uint64, use func(*engine.Sim) error) error {
	c, err := r.After(ctx, seq)
	if err != nil {
		return err
	}
	defer c.Close()
	return use(c.Sim)
}

// EngineChangeSince says how the engine that started a run differs from this one, or "" if it does not.
func EngineChangeSince(log *eventlog.Log, run uint64) (string, error) {
	return engineChange(log, run, run)
}
