package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// frictionKind is one of a contact's frictions, and the condim from which it counts.
type frictionKind struct {
	name string
	dim  int
}

var (
	sliding, torsional, rolling = frictionKind{"sliding", 3}, frictionKind{"torsional", 4}, frictionKind{"rolling", 6}

	geomFrictionKinds = [3]frictionKind{sliding, torsional, rolling}
	pairFrictionKinds = [5]frictionKind{sliding, sliding, torsional, rolling, rolling}
)

// matters reports whether a configured value is worth a note. All values must be given, so the
// torsional and rolling ones are often only the model's own, repeated.
func (k frictionKind) matters(configured, compiled float64) bool {
	return k == sliding || configured != compiled
}

// FrictionNotes says where a configured friction cannot take effect, by MuJoCo's mixing rules.
func (s *Sim) FrictionNotes() (notes []string) {
	model, c := s.Model, s.conditions
	if model.OverridesContacts() && len(c.friction)+len(c.pairFriction) > 0 {
		return []string{`no friction has any effect: the model has <flag override="enable">, so every contact takes o_friction`}
	}
	for _, geom := range slices.Sorted(maps.Keys(c.friction)) {
		notes = append(notes, s.geomFrictionNotes(geom)...)
	}
	for _, id := range slices.Sorted(maps.Keys(c.pairFriction)) {
		pair := model.Pairs.Items[id]
		for i, kind := range pairFrictionKinds {
			if kind.matters(c.pairFriction[id][i], pair.Friction[i]) && pair.Dim < kind.dim {
				notes = append(notes, fmt.Sprintf("%s pair_friction of %q has no effect: its condim is %d", kind.name, model.Pairs.Names[id], pair.Dim))
			}
		}
	}
	return slices.Compact(notes)
}

func (s *Sim) geomFrictionNotes(geom int) (notes []string) {
	model, own := s.Model, s.mj.GeomFriction(geom)
	name, partners := model.Geoms.Names[geom], model.Partners(geom)
	var paired []string
	for _, pair := range model.Pairs.Items {
		if pair.Geom1 == geom || pair.Geom2 == geom {
			paired = append(paired, model.Geoms.Names[pair.Geom1+pair.Geom2-geom])
		}
	}
	if len(paired) > 0 {
		notes = append(notes, fmt.Sprintf("friction of %q has no effect against %s: an explicit contact pair has its own; use pair_friction", name, args.List(paired)))
	} else if len(partners) == 0 {
		notes = append(notes, fmt.Sprintf("friction of %q has no effect: it can touch nothing", name))
	}
	for i, kind := range geomFrictionKinds {
		if !kind.matters(own[i], model.Geoms.Items[geom].Friction[i]) {
			continue
		}
		losses := map[string][]string{}
		for _, partner := range partners {
			if partner.Geom >= 0 {
				partner.Friction = [3]float64(s.mj.GeomFriction(partner.Geom))
			}
			var reason string
			switch {
			case partner.Outranks > 0:
				reason = "the side with the higher priority decides"
			case partner.Dim < kind.dim:
				reason = fmt.Sprintf("the contact's condim is %d, and it needs %d", partner.Dim, kind.dim)
			case partner.Outranks == 0 && partner.Friction[i] > own[i]:
				reason = "a contact takes the larger friction of its two sides, so lower theirs too"
			default:
				continue
			}
			losses[reason] = append(losses[reason], partner.Name)
		}
		for _, reason := range slices.Sorted(maps.Keys(losses)) {
			notes = append(notes, fmt.Sprintf("%s friction of %q has no effect against %s: %s", kind.name, name, args.List(losses[reason]), reason))
		}
	}
	return notes
}
