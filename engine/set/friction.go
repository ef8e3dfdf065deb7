package set

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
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

// frictionNotes says where a configured friction cannot take effect, by MuJoCo's mixing rules.
func (r *review) frictionNotes() (notes []string) {
	model := r.actual
	for _, edit := range r.Edits() {
		switch {
		case edit.Field != variant.GeomFriction && edit.Field != variant.PairFriction:
		case model.OverridesContacts():
			return []string{`no friction has any effect: the model has <flag override="enable">, so every contact takes o_friction`}
		case edit.Field == variant.PairFriction:
			notes = append(notes, r.pairFrictionNotes(edit.ID)...)
		case !strings.Contains(r.changes[parameter{edit.Field, edit.ID}].path, "*"):
			notes = append(notes, r.geomFrictionNotes(edit.ID, model.Partners(edit.ID))...)
		default: // a pattern also names geoms that are only drawn, which deserve no note
			if partners := model.Partners(edit.ID); len(partners) > 0 {
				notes = append(notes, r.geomFrictionNotes(edit.ID, partners)...)
			}
		}
		if len(notes) > mostFrictionNotes {
			break
		}
	}
	return slices.Compact(notes)
}

// mostFrictionNotes is more than any reply shows.
const mostFrictionNotes = 100

func (r *review) pairFrictionNotes(id int) (notes []string) {
	pair, compiled := r.actual.Pairs.Items[id], r.model.Pairs.Items[id]
	for i, kind := range pairFrictionKinds {
		if kind.matters(pair.Friction[i], compiled.Friction[i]) && pair.Dim < kind.dim {
			notes = append(notes, fmt.Sprintf("%s pair_friction of %q has no effect: its condim is %d",
				kind.name, r.model.Pairs.Names[id], pair.Dim))
		}
	}
	return notes
}

func (r *review) geomFrictionNotes(geom int, partners []mujoco.Partner) (notes []string) {
	model, own := r.model, r.actual.Geoms.Items[geom].Friction
	name := model.Geoms.Names[geom]
	var paired []string
	for _, pair := range model.Pairs.Items {
		if pair.Geom1 == geom || pair.Geom2 == geom {
			paired = append(paired, model.Geoms.Names[pair.Geom1+pair.Geom2-geom])
		}
	}
	if len(paired) > 0 {
		notes = append(notes, fmt.Sprintf("friction of %q has no effect against %s: "+
			"an explicit contact pair has its own; use pair_friction",
			name, args.List(paired)))
	} else if len(partners) == 0 {
		notes = append(notes, fmt.Sprintf("friction of %q has no effect: it can touch nothing", name))
	}
	for i, kind := range geomFrictionKinds {
		if !kind.matters(own[i], model.Geoms.Items[geom].Friction[i]) {
			continue
		}
		losses := map[string][]string{}
		for _, partner := range partners {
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
			notes = append(notes, fmt.Sprintf("%s friction of %q has no effect against %s: %s",
				kind.name, name, args.List(losses[reason]), reason))
		}
	}
	return notes
}
