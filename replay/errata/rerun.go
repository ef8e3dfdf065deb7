package errata

import (
	"context"
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/pairing"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

var rerunErrata = []erratum{{
	says: "a rerun on an edited model gave its noise or its vectors to other joints, sensors or actuators than the first time",
	// It cannot be told once the run that was repeated is gone or damaged, which is no flaw of the rerun's own record.
	met: func(ctx context.Context, s *subject) (bool, error) {
		met, err := isMisplacedRerun(ctx, s)
		if errors.Is(err, eventlog.ErrNotFound) || errors.As(err, new(*eventlog.Damage)) {
			return false, nil
		}
		return met, err
	},
}}

func isMisplacedRerun(ctx context.Context, s *subject) (bool, error) {
	if s.rules.NoiseByName || s.first.Trial == nil || s.first.Trial.Reruns == 0 {
		return false, nil
	}
	old, err := s.Log.Event(s.first.Trial.Reruns)
	if err != nil || old.Start == nil || old.Start.Model == s.first.Start.Model {
		return false, err
	}
	if moved, err := plan.IsMovedByName(s.Log, s.first); moved || err != nil {
		return false, err
	}
	original, err := s.Model(ctx, old)
	if err != nil {
		return false, err
	}
	defer original.Release()
	c, err := s.At(ctx, s.run.Number, 0)
	if err != nil {
		return false, ignoreDivergence(err)
	}
	defer c.Close()
	edition := pairing.New(&original.Layout, &c.Model.Layout)
	if edition.CheckNoise(&s.config, s.rules) != nil || s.first.Start.Origin != nil && edition.CheckState() != nil {
		return true, nil
	}
	return s.usesVectors(c.Sim, edition.ChangedOrders())
}

// ignoreDivergence leaves to the replay what another engine does not reproduce.
func ignoreDivergence(err error) error {
	if errors.As(err, new(*replay.Divergence)) {
		return nil
	}
	return err
}

// usesVectors applies the run's commands to a simulation at its start, and reports whether one relies on the orders.
func (s *subject) usesVectors(sim *engine.Sim, orders lookup.Orders) (bool, error) {
	if orders == 0 {
		return false, nil
	}
	sim.RefuseVectors(orders)
	for e, err := range s.Log.RunEvents(s.run, nil) {
		var command engine.Command
		if err == nil && e.Start == nil {
			command, err = record.Command(s.Log, e)
		}
		if err != nil {
			return false, err
		}
		if command == nil {
			continue
		}
		if _, err := sim.Apply(command, nil); errors.Is(err, engine.ErrOtherOrder) {
			return true, nil
		}
	}
	return false, nil
}
