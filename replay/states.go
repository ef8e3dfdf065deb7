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
	first, err := log.Event(run)
	if err != nil {
		return "", err
	}
	return engineChange(log, first, engine.Reach{Plugins: true, GoMaths: first.Start != nil && first.Start.Rules != 0})
}

// ExcuseForReading says what difference in the engine could explain a divergence in a reading of a run's state, or is empty.
func (r *Replayer) ExcuseForReading(ctx context.Context, run uint64, d *Divergence) (string, error) {
	c, err := r.Open(ctx, run)
	if err != nil {
		return "", err
	}
	defer c.Close()
	return engineChange(r.Log, c.First, c.reach(c.First, d))
}
