package mujoco

// #include "kinematics.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"unsafe"
)

// Inverse kinematics is Levenberg-Marquardt within the joints' limits, begun again from scattered starts if it sticks.
// Its results reach states, so the arithmetic here is MuJoCo's, or basic operations that cannot be fused.
const (
	// ReachedDistance and ReachedAngle are the largest errors of a pose that counts as reached, in metres and radians.
	ReachedDistance, ReachedAngle = 1e-5, 1e-4

	// metresPerRadian weighs an error of orientation against one of position.
	metresPerRadian = 0.25
	// settledCost is where a descent stops: the square of an error far below that of a reached pose.
	settledCost = 1e-18
	// mostTurn is how far a hinge may move in one iteration, in radians, which keeps a solution near its start.
	mostTurn = 0.5

	mostStarts, mostIterations = 48, 80
	// mostWork bounds a search on a large model. It is about a second's.
	mostWork = 300_000_000
	mostDofs = 300
)

// Goal is where a frame should be, in the world.
type Goal struct {
	// Site is the frame's site, or -1 for the frame of Body itself.
	Body, Site int
	Pos        [3]float64
	// Quat is nil if any orientation will do.
	Quat *[4]float64
}

// Reach is the nearest that a frame was brought to its goal.
type Reach struct {
	Qpos            []float64
	Distance, Angle float64
	// Ctrl has the input that holds this pose, for each position servo of the joints that could move.
	Ctrl map[int]float64
	// Work is the search's cost, in units of about 3 ns. It depends only on the model, the state and the goal.
	Work int64
}

// Reached reports whether the frame is at its goal.
func (r *Reach) Reached() bool { return r.Distance <= ReachedDistance && r.Angle <= ReachedAngle }

// search is one run of inverse kinematics.
type search struct {
	c     *C.ShimKinematics
	model *Model
	goal  Goal
	chain chain
	// qpos is the scratch data's.
	qpos []float64
	work int64
	err  error

	// miss is the goal less the frame's pose: 3 numbers of position, then 3 of weighted rotation if that counts.
	miss []float64
}

// Reach looks for joint positions that bring a frame to a goal, starting from the present ones. It changes nothing.
func (s *Sim) Reach(goal Goal) (*Reach, error) {
	r := &search{model: s.Actual(), goal: goal, chain: s.chainTo(goal.Body), miss: make([]float64, 3)}
	switch count := len(r.chain.dofs); {
	case count == 0:
		return nil, errors.New("no joint between it and the world is free to move it")
	case count > mostDofs:
		return nil, fmt.Errorf("%d degrees of freedom lie between it and the world, and the limit is %d", count, mostDofs)
	}
	if goal.Quat != nil {
		r.goal.Quat, r.miss = new(*goal.Quat), make([]float64, 6)
		normalise(r.goal.Quat[:])
	}
	r.c = (*C.ShimKinematics)(C.calloc(1, C.sizeof_ShimKinematics))
	defer C.free(unsafe.Pointer(r.c))
	r.check(C.shim_open_kinematics(r.c, s.c))
	defer C.shim_delete_data(r.c.data)
	if r.err != nil {
		return nil, r.err
	}
	r.qpos = reals(r.c.data.qpos, r.model.NQ)
	r.work = 5000 + int64(r.c.data.nbuffer)/100
	best := r.tryStarts(slices.Clone(r.qpos))
	copy(r.qpos, best.Qpos)
	best.Ctrl, best.Work = r.servoInputs(), r.work
	return best, r.err
}

func (r *search) check(status C.int) {
	if status != C.SHIM_OK && r.err == nil {
		r.err = errors.New("MuJoCo stopped with an error: " + (*message)(&r.c.message).String())
	}
}

// tryStarts descends from the present pose, and then from starts ever further from it, until one reaches the goal.
func (r *search) tryStarts(present []float64) *Reach {
	const clearlyLower = 0.999 // of two equal misses, the one found first is nearer to the present pose
	var best *Reach
	lowest := math.Inf(1)
	random := rand.NewPCG(0, 0)
	for start := 0; start < mostStarts && (best == nil || !best.Reached() && r.work < mostWork); start++ {
		copy(r.qpos, present)
		if start > 0 {
			r.scatter(random, min(float64(start)/8, 1))
		}
		r.chain.constrain(r.model, r.qpos)
		cost := r.descend()
		r.unwind(present)
		found := &Reach{
			Qpos:     slices.Clone(r.qpos),
			Distance: math.Sqrt(sumOfSquares(r.miss[:3])),
			Angle:    math.Sqrt(sumOfSquares(r.miss[3:])) / metresPerRadian,
		}
		if best == nil || found.Reached() || cost < clearlyLower*lowest {
			best, lowest = found, cost
		}
	}
	return best
}

// scatter moves each joint a share of the way to a random position.
func (r *search) scatter(random rand.Source, share float64) {
	between := func(low, high float64) float64 {
		return low + float64((high-low)*(float64(random.Uint64()>>11)/(1<<53)))
	}
	for _, id := range r.chain.joints {
		joint := r.model.Joints.Items[id]
		position := &r.qpos[joint.QposAdr]
		switch {
		case joint.Type == "ball":
			turn := []float64{between(-1, 1), between(-1, 1), between(-1, 1)}
			C.mju_quatIntegrate((*C.mjtNum)(position), firstReal(turn), C.mjtNum(2*share))
		case joint.Range != nil:
			*position += float64(share * (between(joint.limits()) - *position))
		case joint.Type == "hinge":
			*position += float64(share * between(-math.Pi, math.Pi))
		}
	}
}

// unwind takes off the whole turns that bring a hinge no nearer to its goal, as far as its limits allow.
func (r *search) unwind(present []float64) {
	for _, id := range r.chain.joints {
		joint := r.model.Joints.Items[id]
		leads := slices.ContainsFunc(r.chain.followers, func(f follower) bool { return f.leader == id })
		turns := math.Round((r.qpos[joint.QposAdr] - present[joint.QposAdr]) / (2 * math.Pi))
		unwound := r.qpos[joint.QposAdr] - float64(turns*2*math.Pi)
		if low, high := joint.limits(); joint.Type == "hinge" && !leads && unwound >= low && unwound <= high {
			r.qpos[joint.QposAdr] = unwound
		}
	}
}

// frame is the position and orientation of the goal's frame, as last measured.
func (r *search) frame() pose {
	d := r.c.data
	if r.goal.Site < 0 {
		return poseAt(d.xpos, d.xquat, r.goal.Body)
	}
	frame := pose{Pos: [3]float64(row(d.site_xpos, 3, r.goal.Site))}
	C.mju_mat2Quat(firstReal(frame.Quat[:]), firstReal(row(d.site_xmat, 9, r.goal.Site)))
	return frame
}

// measure computes the miss at qpos, and returns its square.
func (r *search) measure() float64 {
	r.check(C.shim_kinematics(r.c, 0))
	r.work += 200 + 40*int64(r.model.c.nbody) + 10*int64(r.model.c.ngeom+r.model.c.nsite)
	frame := r.frame()
	for axis, position := range frame.Pos {
		r.miss[axis] = r.goal.Pos[axis] - position
	}
	if r.goal.Quat != nil {
		var turn [4]C.mjtNum
		C.mju_negQuat(&turn[0], firstReal(frame.Quat[:]))
		C.mju_mulQuat(&turn[0], firstReal(r.goal.Quat[:]), &turn[0])
		C.mju_quat2Vel(firstReal(r.miss[3:]), &turn[0], 1/metresPerRadian)
	}
	return sumOfSquares(r.miss)
}

// descend moves qpos downhill until the miss is gone or stops shrinking. It returns the miss's square.
func (r *search) descend() float64 {
	const leastDamping, mostDamping, stalled = 1e-12, 1e8, 1e-7
	cost, damping := r.measure(), 1e-3
	step, before := newDescentStep(r), make([]float64, len(r.qpos))
	for i := 0; i < mostIterations && cost > settledCost && damping < mostDamping && r.work < mostWork && r.err == nil; i++ {
		copy(before, r.qpos)
		expected := step.take(damping)
		next := r.measure()
		switch gained := cost - next; {
		case !(gained > 0):
			copy(r.qpos, before)
			next, damping = r.measure(), damping*10
		case gained < stalled*cost:
			return next
		case gained < 0.3*expected:
			damping *= 3
		case gained > 0.7*expected:
			damping = max(damping/5, leastDamping)
		}
		cost = next
	}
	return cost
}

// servoInputs gives, for each position servo that the chain moves, the input under which it rests at qpos.
func (r *search) servoInputs() map[int]float64 {
	r.check(C.shim_kinematics(r.c, 1))
	m, inputs := r.model, map[int]float64{}
	for id, actuator := range m.Actuators.Items {
		output := int(at(m.c.actuator_outadr, id))
		if actuator.Controls != "position" || !r.chain.moves(r.c.data, output) {
			continue
		}
		length := float64(at(r.c.data.actuator_length, output))
		gain, bias := row(m.c.actuator_gainprm, C.mjNGAIN, id)[0], row(m.c.actuator_biasprm, C.mjNBIAS, id)
		if gain != 0 {
			inputs[id] = float64(length*(-bias[1]/gain)) - bias[0]/gain
		}
	}
	return inputs
}
