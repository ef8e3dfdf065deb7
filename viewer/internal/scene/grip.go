package scene

// #include <mujoco/mujoco.h>
import "C"

// Grip is where the mouse wants a body to be.
type Grip struct {
	Body int
	// Twist means that Orientation is the aim. Otherwise Position is.
	Twist bool
	// Position and Orientation are those of the body's inertial frame. Without mass, Position is its origin's.
	Position    Vector
	Orientation [4]float64
}

// Selected is the highlighted body, or 0 for none.
func (s *Scene) Selected() int { return int(s.perturb._select) }

// Select highlights a body. The world and -1 select nothing.
func (s *Scene) Select(body int) {
	body = max(body, 0)
	s.perturb._select = C.int(body)
	copy(row(&s.perturb.localpos[0], 3, 0), row(s.model.body_ipos, 3, body))
	if at(s.model.body_mass, body) == 0 {
		clear(s.perturb.localpos[:])
	}
}

// Movable reports whether a force can move a body.
func (s *Scene) Movable(body int) bool { return at(s.model.body_treeid, body) >= 0 }

// Grab takes hold of the selected body where it is.
func (s *Scene) Grab(twist bool) {
	C.mjv_initPerturb(s.model, s.data, s.geoms, s.perturb)
	if at(s.model.body_mass, s.Selected()) == 0 {
		s.perturb.refpos = s.perturb.refselpos
	}
	s.perturb.active = C.mjPERT_TRANSLATE
	if twist {
		s.perturb.active = C.mjPERT_ROTATE
	}
}

// MoveGrip moves the aim of the body that is held, as MoveCamera moves the camera.
func (s *Scene) MoveGrip(motion Motion, dx, dy float64) *Grip {
	p := s.perturb
	C.mjv_movePerturb(s.model, s.data, C.int(motion), C.mjtNum(dx), C.mjtNum(dy), s.geoms, p)
	return &Grip{
		Body: s.Selected(), Twist: p.active == C.mjPERT_ROTATE,
		Position: Vector(row(&p.refpos[0], 3, 0)), Orientation: [4]float64(row(&p.refquat[0], 4, 0)),
	}
}

// LetGo ends a Grab.
func (s *Scene) LetGo() { s.perturb.active = 0 }
