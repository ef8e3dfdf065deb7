package ik

// #include "kinematics.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

const (
	// ReachedDistance and ReachedAngle are the largest errors of a pose that counts as reached, in metres and radians.
	ReachedDistance, ReachedAngle = 1e-5, 1e-4

	// metresPerRadian weighs an error of orientation against one of position.
	metresPerRadian = 0.25
	// settledCost is where a descent stops: the square of an error far below that of a reached pose.
	settledCost = 1e-18
	// settledRestCost is that for a pose at rest, which is itself found to only so many digits.
	settledRestCost = 1e-15
	// mostTurn is how far a hinge may move in one iteration, in radians, which keeps a solution near its start.
	mostTurn = 0.5

	mostStarts, mostIterations = 48, 80
	// startsForTheNearest are enough for a goal that cannot be reached.
	startsForTheNearest = 8
	// mostWork bounds a search on a large model. It is about a second's.
	mostWork = 300_000_000
	mostDofs = 300
)

// search is one run of inverse kinematics.
type search struct {
	*mechanism
	solver *Solver
	model  *model
	goal   Goal
	// c is the scratch data in which poses are tried, and rehearsal the one that steps, once it is needed.
	c, rehearsal *C.ShimKinematics
	// statics is nil for a plain mechanism.
	statics *statics
	// qpos is c's. setpoints has one for each servo, or is nil if the search is over the joints.
	qpos, setpoints []float64
	work            int64
	err             error

	// miss starts with poseRows numbers, the goal less the frame's pose: 3 of position, then 3 of weighted rotation
	// if that counts. One follows for each strain, in which an excess of 1 weighs as strainWeight metres.
	miss         []float64
	poseRows     int
	strains      []strain
	strainWeight float64
}

// Reach looks for the pose and the controls that bring a frame to a goal, starting from the present ones. It changes nothing.
func (s *Solver) Reach(goal Goal) (*Reach, error) {
	r, err := s.newSearch(goal, s.mechanismOf(goal.Body))
	if err != nil {
		return nil, err
	}
	defer r.close()
	starts := mostStarts
	if r.isPlain && r.isBeyondFullStretch() {
		starts = startsForTheNearest
	}
	best := r.tryStarts(starts)
	if r.isPlain {
		var lengths []float64
		for _, servo := range r.servos {
			actuator := r.model.Actuators.Items[servo.actuator]
			lengths = append(lengths, actuator.Gear[0]*best.Qpos[r.model.Joints.Items[actuator.Joint].QposAdr])
		}
		best.Ctrl = r.model.inputsFor(r.servos, lengths)
	}
	best.HoldsBase, best.Work = r.base >= 0, r.work
	return best, r.err
}

func newScratch() *C.ShimKinematics { return (*C.ShimKinematics)(C.calloc(1, C.sizeof_ShimKinematics)) }

// newSearch returns a search at the present pose, to be closed after use.
func (s *Solver) newSearch(goal Goal, k *mechanism) (*search, error) {
	switch count := len(k.dofs); {
	case count == 0:
		return nil, errors.New("no joint between it and the world is free to move it")
	case count > mostDofs:
		return nil, fmt.Errorf("%d degrees of freedom lie between it and the world, and the limit is %d", count, mostDofs)
	}
	r := &search{mechanism: k, solver: s, model: s.model, goal: goal, c: newScratch(), poseRows: 3, strainWeight: 1}
	if goal.Quat != nil {
		r.goal.Quat, r.poseRows = new(*goal.Quat), 6
		mem.Normalise(r.goal.Quat[:])
	}
	if k.isPlain {
		r.check(C.shim_open_kinematics(r.c, s.c))
	} else {
		r.check(C.shim_open_unloaded(r.c, s.c))
	}
	if r.err != nil {
		r.close()
		return nil, r.err
	}
	r.qpos, r.miss = mem.Reals(r.c.data.qpos, r.model.NQ), make([]float64, r.poseRows)
	r.work = 5000 + int64(r.c.data.nbuffer)/100
	if !k.isPlain {
		r.statics = newStatics(r)
		if k.servos != nil {
			r.setpoints = make([]float64, len(k.servos))
		}
	}
	return r, nil
}

func (r *search) close() {
	for _, scratch := range []*C.ShimKinematics{r.c, r.rehearsal} {
		if scratch != nil {
			C.shim_delete_data(scratch.data)
			C.free(unsafe.Pointer(scratch))
		}
	}
}

func (r *search) check(status C.int) { r.checkIn(r.c, status) }

func (r *search) checkIn(scratch *C.ShimKinematics, status C.int) {
	if status != C.SHIM_OK && r.err == nil {
		r.err = errors.New("MuJoCo stopped with an error: " + strings.TrimSpace(C.GoString(&scratch.message[0])))
	}
}

// passWork is about the cost of a forward pass without contacts.
func (r *search) passWork() int64 {
	c := r.model.c
	return int64(400 + 100*(c.nbody+c.nv+c.nwrap+c.nflexelem) + 10*(c.ngeom+c.nsite) + c.nv*min(c.nv, 100))
}

// isBeyondFullStretch reports whether the goal is further from the first joint than all the links are long.
func (r *search) isBeyondFullStretch() bool {
	r.measure()
	distance := func(a, b [3]float64) float64 {
		return math.Sqrt(mem.SumOfSquares([]float64{a[0] - b[0], a[1] - b[1], a[2] - b[2]}))
	}
	end, _ := r.frameIn(r.c.data)
	length := 0.0
	for _, id := range slices.Backward(r.joints) {
		if kind := r.model.Joints.Items[id].Type; kind != "hinge" && kind != "ball" {
			return false
		}
		anchor := [3]float64(mem.Row(r.c.data.xanchor, 3, id))
		length, end = length+distance(anchor, end), anchor
	}
	return distance(end, r.goal.Pos) > length+ReachedDistance
}

// tryStarts descends from the present pose, and then from starts ever further from it, until one reaches the goal.
func (r *search) tryStarts(starts int) *Reach {
	const clearlyLower = 0.999 // of two equal misses, the one found first is nearer to the present pose
	var best *Reach
	present, random := slices.Clone(r.qpos), rand.NewPCG(0, 0)
	for start := range starts {
		copy(r.qpos, present)
		if start > 0 {
			r.scatter(random, min(float64(start)/8, 1))
		}
		r.constrain(r.model, r.qpos)
		var found *Reach
		switch {
		case r.isPlain:
			cost := r.descend()
			r.unwind(present)
			found = r.outcome(cost)
		case r.setpoints == nil:
			found = r.solve()
		default:
			clear(r.statics.unexplained)
			r.statics.travel(present)
			// Only stepping tells where a loose joint ends, so a near miss may yet be a hit.
			if found = r.solve(); found.Reached || start == 0 && found.LooseJoints != nil {
				found = r.confirm(found)
			}
		}
		if best == nil || found.Reached || found.cost < clearlyLower*best.cost {
			best = found
		}
		// What keeps a mechanism from resting at the goal would do so from any start.
		if best.Reached || best.IsRestless && best.Distance <= ReachedDistance || r.work >= mostWork || r.err != nil {
			break
		}
	}
	return best
}

// solve descends for a mechanism that is not plain. Strains weigh little at first, which lets it cut corners.
func (r *search) solve() *Reach {
	r.strainWeight = 1
	cost := r.descend()
	if cost > settledRestCost && r.strains != nil {
		r.strainWeight = 100
		r.descend()
		r.strainWeight = 1
		cost = r.measure()
	}
	found := r.outcome(cost)
	if r.setpoints != nil {
		found.LooseJoints = r.looseJoints()
	}
	return found
}

// outcome describes the pose that was last measured, and whose miss has the square cost.
func (r *search) outcome(cost float64) *Reach {
	found := &Reach{
		Qpos: slices.Clone(r.qpos), cost: cost,
		Distance: math.Sqrt(mem.SumOfSquares(r.miss[:3])),
		Angle:    math.Sqrt(mem.SumOfSquares(r.miss[3:r.poseRows])) / metresPerRadian,
	}
	found.Reached = found.Distance <= ReachedDistance && found.Angle <= ReachedAngle &&
		largestSize(r.miss[r.poseRows:]) <= ReachedDistance
	if r.setpoints != nil {
		found.Ctrl = r.model.inputsFor(r.servos, r.setpoints)
	}
	return found
}

// scatter moves each joint a share of the way to a random position.
func (r *search) scatter(random rand.Source, share float64) {
	between := func(low, high float64) float64 {
		return low + float64((high-low)*(float64(random.Uint64()>>11)/(1<<53)))
	}
	for _, id := range r.joints {
		joint := r.model.Joints.Items[id]
		position := &r.qpos[joint.QposAdr]
		switch {
		case joint.Type == "ball":
			turn := []float64{between(-1, 1), between(-1, 1), between(-1, 1)}
			C.mju_quatIntegrate((*C.mjtNum)(position), firstReal(turn), C.mjtNum(2*share))
		case joint.Range != nil:
			*position += float64(share * (between(r.limits(r.model, id)) - *position))
		case joint.Type == "hinge":
			*position += float64(share * between(-math.Pi, math.Pi))
		}
	}
}

// unwind takes off the whole turns that bring a hinge no nearer to its goal, as far as its limits allow.
func (r *search) unwind(present []float64) {
	for _, id := range r.joints {
		joint := r.model.Joints.Items[id]
		leads := slices.ContainsFunc(r.followers, func(f follower) bool { return f.leader == id })
		turns := math.Round((r.qpos[joint.QposAdr] - present[joint.QposAdr]) / (2 * math.Pi))
		unwound := r.qpos[joint.QposAdr] - float64(turns*2*math.Pi)
		if low, high := r.limits(r.model, id); joint.Type == "hinge" && !leads && unwound >= low && unwound <= high {
			r.qpos[joint.QposAdr] = unwound
		}
	}
}

// frameIn is the position and orientation of the goal's frame.
func (r *search) frameIn(d *C.mjData) (pos [3]float64, quat [4]float64) {
	if r.goal.Site < 0 {
		return [3]float64(mem.Row(d.xpos, 3, r.goal.Body)), [4]float64(mem.Row(d.xquat, 4, r.goal.Body))
	}
	C.mju_mat2Quat(firstReal(quat[:]), firstReal(mem.Row(d.site_xmat, 9, r.goal.Site)))
	return [3]float64(mem.Row(d.site_xpos, 3, r.goal.Site)), quat
}

// missOf writes the goal less the frame's pose in d.
func (r *search) missOf(d *C.mjData, miss []float64) {
	pos, quat := r.frameIn(d)
	for axis, position := range pos {
		miss[axis] = r.goal.Pos[axis] - position
	}
	if r.goal.Quat != nil {
		var turn [4]C.mjtNum
		C.mju_negQuat(&turn[0], firstReal(quat[:]))
		C.mju_mulQuat(&turn[0], firstReal(r.goal.Quat[:]), &turn[0])
		C.mju_quat2Vel(firstReal(miss[3:]), &turn[0], 1/metresPerRadian)
	}
}

// measure computes the miss, and returns its square. With setpoints, it first moves qpos to where they
// bring the mechanism to rest, and the square is infinite if there is no such pose.
func (r *search) measure() float64 {
	switch {
	case r.isPlain:
		r.check(C.shim_kinematics(r.c, 0))
		r.work += 200 + 40*int64(r.model.c.nbody) + 10*int64(r.model.c.ngeom+r.model.c.nsite)
	case r.setpoints == nil:
		r.statics.weigh()
	case !r.statics.settle():
		r.compare()
		return math.Inf(1)
	}
	return r.compare()
}

// compare computes the miss of the pose that MuJoCo last computed, and returns its square.
func (r *search) compare() float64 {
	r.miss = r.miss[:r.poseRows]
	r.missOf(r.c.data, r.miss)
	if r.statics != nil && r.err == nil {
		r.strains = r.statics.strains()
	}
	for _, strain := range r.strains {
		r.miss = append(r.miss, -r.strainWeight*strain.excess)
	}
	return mem.SumOfSquares(r.miss)
}

// descend moves downhill until the miss is gone or stops shrinking. It returns the miss's square.
func (r *search) descend() float64 {
	const leastDamping, mostDamping = 1e-12, 1e8
	settled, stalled := settledCost, 1e-7
	if r.setpoints != nil {
		settled, stalled = settledRestCost, 1e-4
	}
	cost, damping := r.measure(), 1e-3
	step, qposBefore, setpointsBefore := newDescentStep(r), make([]float64, len(r.qpos)), make([]float64, len(r.setpoints))
	for i := 0; i < mostIterations && cost > settled && !math.IsInf(cost, 1) && damping < mostDamping && r.work < mostWork && r.err == nil; i++ {
		copy(qposBefore, r.qpos)
		copy(setpointsBefore, r.setpoints)
		expected := step.take(damping)
		next := r.measure()
		switch gained := cost - next; {
		case !(gained > 0):
			copy(r.qpos, qposBefore)
			copy(r.setpoints, setpointsBefore)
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
