package errata

import (
	"context"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

var delayErrata = []erratum{
	{says: "the timestep that was set changed the length of a delay or of a sensor's interval", met: metChangedDelay},
	{says: "an actuator with a delay got only the first of its inputs, with no warning", met: metDroppedInputs},
}

// oldDelays lists those of the model, for a run that took steps before delays were checked.
func (s *subject) oldDelays(ctx context.Context) ([]mujoco.Delay, error) {
	if s.rules.SetKeepsDelays || s.run.Steps == 0 {
		return nil, nil
	}
	model, err := s.model(ctx)
	if err != nil {
		return nil, err
	}
	return model.Delays(), nil
}

func metChangedDelay(ctx context.Context, s *subject) (bool, error) {
	if len(s.config.Set) == 0 {
		return false, nil
	}
	if delays, err := s.oldDelays(ctx); delays == nil {
		return false, err
	}
	c, err := s.Open(ctx, s.run.Number)
	if err != nil {
		return false, err
	}
	defer c.Close()
	return c.Sim.CheckDelays() != nil, nil
}

func metDroppedInputs(ctx context.Context, s *subject) (bool, error) {
	delays, err := s.oldDelays(ctx)
	return slices.ContainsFunc(delays, func(delay mujoco.Delay) bool { return delay.Inputs > 1 }), err
}
