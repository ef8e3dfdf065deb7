// Package ik solves inverse kinematics on a simulation's model, which it does not change.
//
// The search is Levenberg-Marquardt within the joints' limits, begun again from scattered starts if it sticks.
// A plain arm is searched over its joints. Any other mechanism with servos is searched over their setpoints: statics.go
// gives the pose at which each set of them rests, and rehearsal.go checks the answer by stepping.
// Its results reach states, so the arithmetic here is MuJoCo's, basic operations that cannot be fused,
// or gonum's, which the engine's fingerprint covers.
package ik

// #cgo CFLAGS: -I${SRCDIR}/.. -I${SRCDIR}/../../../.deps/mujoco/include
// #include "kinematics.h"
import "C"

import (
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// Solver searches from a simulation's present state. It is valid until the simulation adopts another model.
type Solver struct {
	sim   *mujoco.Sim
	c     *C.ShimSim
	model *model
}

// model is a model with its mjModel, in this package's C types.
type model struct {
	*mujoco.Model
	c *C.mjModel
}

// On returns the solver for a simulation.
func On(sim *mujoco.Sim) *Solver {
	actual := sim.Actual()
	return &Solver{sim, (*C.ShimSim)(sim.Pointer()), &model{actual, (*C.mjModel)(actual.Pointer())}}
}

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
	// Reached says that the frame comes to rest at its goal under Ctrl, with no loads. Without servos, it is there at Qpos.
	Reached         bool
	Qpos            []float64
	Distance, Angle float64
	// Ctrl has the inputs of each servo that moves the frame, by actuator.
	Ctrl map[int][]float64
	// LooseJoints move the frame, and nothing holds them.
	LooseJoints []int
	// IsRestless says that the frame was still moving after MostSecondsToRest under Ctrl.
	IsRestless bool
	// HoldsBase says that a floating base was taken to stay where it is.
	HoldsBase bool
	// Work is the search's cost, in units of about 3 ns. It depends only on the model, the state and the goal.
	Work int64

	// cost is the square of the miss.
	cost float64
}

func firstReal(values []float64) *C.mjtNum { return (*C.mjtNum)(unsafe.SliceData(values)) }
