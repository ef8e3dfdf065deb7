package replay

import (
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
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

// ExplainReading says what difference in the engine could explain a divergence in a reading of a run's state, or is empty.
func (r *Replayer) ExplainReading(ctx context.Context, run uint64, d *Divergence) (string, error) {
	c, err := r.Open(ctx, run)
	if err != nil {
		return "", err
	}
	defer c.Close()
	return c.engines.Change(run, c.reach(c.First, d)), nil
}
