package errata

import (
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

var setErrata = []erratum{{
	says: "config.set gave another model than the XML with those values gives, so the physics is not what the config says. " +
		"It derived nothing from a value (such as kv from kp under dampratio, or inertia from a geom), " +
		"took a pose or an inertia in other axes, or let a * reach a free joint or an unnamed object",
	met: func(ctx context.Context, s *subject) (bool, error) {
		if s.rules.SetIsAsInXML || len(s.config.Set) == 0 {
			return false, nil
		}
		model, err := s.model(ctx)
		if err != nil {
			return false, err
		}
		return model.SetWasWrong(s.config, s.rules), nil
	},
	decidedBy: func(s *subject) content.Hash {
		if s.rules.SetIsAsInXML {
			return content.Hash{}
		}
		changes := configs.Config{Friction: s.config.Friction, PairFriction: s.config.PairFriction, Set: s.config.Set}
		return content.Sum(changes.JSON())
	},
}}
