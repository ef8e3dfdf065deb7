package engine

import (
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// guard is a limit on a body's load.
type guard struct {
	body   int
	limitN float64
}

var noGuard = guard{body: -1}

// bodyGroups remembers which bodies count toward each measured body's load.
type bodyGroups struct {
	masks map[int]mujoco.BodyMask
	notes map[int][]string
	// holding is the equalities that were active when masks and notes were filled. Both are emptied when that changes.
	holding []bool
	// measurable has the bodies that are known to be able to touch something.
	measurable map[int]bool
}

// holding says which equalities can make a part count as one of a guarded body's. It is nil if none can.
func (s *Sim) holding() []bool {
	if !s.rules.GuardSeesHeldParts {
		return nil
	}
	return s.mj.EqualitiesActive()
}

// bodyGroup marks a body, its descendants, and the free parts that are now held to them.
func (s *Sim) bodyGroup(body int) mujoco.BodyMask {
	groups, holding := &s.groups, s.holding()
	if groups.masks == nil || !slices.Equal(groups.holding, holding) {
		groups.masks, groups.notes, groups.holding = map[int]mujoco.BodyMask{}, map[int][]string{}, slices.Clone(holding)
	}
	if groups.masks[body] == nil {
		groups.masks[body] = s.Model.groupUnder(body, holding)
	}
	return groups.masks[body]
}

func (m *Model) groupUnder(body int, holding []bool) mujoco.BodyMask {
	group := m.Subtree(body)
	if len(holding) > 0 {
		m.AddHeldParts(group, holding)
	}
	return group
}

// measurableBody finds a body on which a guard could trip, now or once it holds a part.
func (s *Sim) measurableBody(name string) (int, error) {
	body, err := lookup.ID(&s.Model.Bodies, name)
	if err != nil || s.groups.measurable[body] {
		return body, err
	}
	if body == 0 {
		return 0, fmt.Errorf("%q holds every body, so no contact has just one side on it; "+
			"name the body that you want to measure", name)
	}
	everyHold := slices.Repeat([]bool{true}, len(s.holding()))
	if !s.Model.CanTouch(s.Model.Subtree(body)) && !s.Model.CanTouch(s.Model.groupUnder(body, everyHold)) {
		return 0, fmt.Errorf("body %q and its descendants can touch nothing else, "+
			"so its force is always 0 and a guard on it could never trip. "+
			"Choose a body with a colliding geom, and check contype, conaffinity and that the model has something for it to hit", name)
	}
	if s.groups.measurable == nil {
		s.groups.measurable = map[int]bool{}
	}
	s.groups.measurable[body] = true
	return body, nil
}

// GuardNotes warns of contacts that a guard on the body will miss, such as a mocap body's with the floor.
func (s *Sim) GuardNotes(bodyName string) []string {
	body, found := s.Model.Bodies.ID(bodyName)
	if !found {
		return nil
	}
	group := s.bodyGroup(body)
	notes, known := s.groups.notes[body]
	if !known {
		notes = s.Model.guardNotes(bodyName, group)
		s.groups.notes[body] = notes
	}
	if !s.rules.GuardSeesHeldParts && !slices.Equal(group, s.Model.groupUnder(body, s.mj.EqualitiesActive())) {
		notes = append(slices.Clip(notes), fmt.Sprintf("this run began under an earlier release, "+
			"whose guard does not count the part that %q holds. A reset or a fork starts a run that does", bodyName))
	}
	return notes
}

func (m *Model) guardNotes(name string, group mujoco.BodyMask) (notes []string) {
	if !m.CanTouch(group) {
		notes = append(notes, fmt.Sprintf("%q can touch nothing while it holds no part, so its force is 0", name))
	}
	var unseen []string
	for _, geom := range m.PassesThrough(group) {
		unseen = append(unseen, m.Geoms.Names[geom])
	}
	if len(unseen) > 0 {
		notes = append(notes, fmt.Sprintf("the guard cannot see %q meet %s: "+
			"a mocap body never touches static geoms or other mocap bodies, "+
			"and passes through them at 0 N. Weld a free body to the mocap body, and guard that", name, args.List(unseen)))
	}
	return notes
}

// hardestContact names the two bodies that press hardest on each other, of which only the first counts toward
// a body's load. A flex goes by its own name. The names are empty if the body has no such contact.
func (s *Sim) hardestContact(body int) (names [2]string) {
	view, err := s.mj.Observe()
	if err != nil {
		return names // the guard has just measured this state, so the step reports the failure
	}
	group := s.bodyGroup(body)
	forces := map[[2]string]float64{}
	for _, contact := range view.Contacts() {
		pair, inside := contact.Sides, [2]bool{}
		for side, id := range contact.Bodies {
			if id >= 0 {
				pair[side], inside[side] = s.Model.Bodies.Names[id], group[id] != 0
			}
		}
		if inside[0] == inside[1] {
			continue
		}
		if inside[1] {
			pair = [2]string{pair[1], pair[0]}
		}
		if forces[pair] += contact.NormalForce; forces[pair] > forces[names] {
			names = pair
		}
	}
	return names
}
