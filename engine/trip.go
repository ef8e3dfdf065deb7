package engine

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
