package errata

import (
	"context"
	"fmt"
	"maps"
	"slices"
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
		defer model.Release()
		return model.SetWasWrong(s.config, s.rules), nil
	},
	// The trials of a study differ only in the values that they drew.
	family: func(s *subject) string {
		if s.rules.SetIsAsInXML || s.first.Start.Batch == 0 {
			return ""
		}
		return fmt.Sprint(s.first.Start.Batch, slices.Sorted(maps.Keys(s.config.Set)))
	},
}}
