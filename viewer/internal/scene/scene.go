// Package scene draws a model's states with MuJoCo's renderer, for the window and for offscreen
// pictures alike. It links no OpenGL: MuJoCo finds the context that is current.
//
// It is for child processes only. After Open, an error in MuJoCo is printed to stderr and ends the process.
package scene

/*
#cgo CFLAGS: -I${SRCDIR}/../../../.deps/mujoco/include
#cgo LDFLAGS: -L${SRCDIR}/../../../.deps/mujoco/lib -lmujoco
#include <mujoco/mujoco.h>
#include <stdio.h>
#include <unistd.h>

static void exit_on_error(const mjLogMessage* log) {
  if (log->level < mjLOG_ERROR) return;
  fprintf(stderr, "MuJoCo error: %s\n", log->subject);
  _exit(1);
}

static void make_errors_fatal(void) { mju_setLogHandler(exit_on_error); }
*/
import "C"

import (
	"errors"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// maxDecorations is the room for contacts, tendons and markers, beyond the model's own geoms.
const maxDecorations = 10_000

// Scene is a model, one state of it and a view. It lasts as long as its process,
// and belongs to the thread that holds the OpenGL context.
type Scene struct {
	model   *C.mjModel
	data    *C.mjData
	options *C.mjvOption
	camera  *C.mjvCamera
	perturb *C.mjvPerturb
	geoms   *C.mjvScene
	context *C.mjrContext

	// authored is the model's visual settings, before any that depend on the view.
	authored C.mjVisual
	// home is the model's bounds in its default pose.
	home Box
}

// Open loads a compiled model, in its default pose.
func Open(mjb []byte) (*Scene, error) {
	if err := mujoco.LoadPlugins(); err != nil {
		return nil, err
	}
	C.make_errors_fatal()
	model := C.mj_loadModelBuffer(unsafe.Pointer(unsafe.SliceData(mjb)), C.int(len(mjb)))
	if model == nil {
		return nil, errors.New("MuJoCo " + mujoco.Version() + " cannot load the compiled model")
	}
	model.flg_adhesion = true                // MJB drops this flag, which only skips work
	model.opt.enableflags &^= C.mjENBL_SLEEP // a sleeping tree would keep the pose of an earlier state
	improveDefaults(&model.vis)
	s := &Scene{
		model: model, data: C.mj_makeData(model), authored: model.vis,
		options: new(C.mjvOption), camera: new(C.mjvCamera), perturb: new(C.mjvPerturb),
		geoms: new(C.mjvScene), context: new(C.mjrContext),
	}
	C.mjv_defaultOption(s.options)
	C.mjv_defaultPerturb(s.perturb)
	C.mjv_defaultFreeCamera(model, s.camera)
	C.mjv_makeScene(model, s.geoms, C.int(model.ngeom+model.nsite+maxDecorations))
	C.mj_fwdKinematics(model, s.data)
	s.revealGeoms()
	s.home = s.shapeBounds()
	return s, nil
}

// SetState makes state current. It must be this model's mjSTATE_INTEGRATION.
func (s *Scene) SetState(state []float64) {
	setState(s.model, s.data, state)
	C.mj_forward(s.model, s.data)
}

// Time is the current state's, in seconds.
func (s *Scene) Time() float64 { return float64(s.data.time) }

func setState(model *C.mjModel, data *C.mjData, state []float64) {
	C.mj_setState(model, data, cReals(state[:C.mj_stateSize(model, mujoco.StateMask)]), mujoco.StateMask)
}

func cReals(values []float64) *C.mjtNum { return (*C.mjtNum)(unsafe.SliceData(values)) }

// at is an element of one of MuJoCo's arrays.
func at[T any](first *T, index int) T { return unsafe.Slice(first, index+1)[index] }

// row is a row of one of MuJoCo's matrices, in place.
func row(first *C.mjtNum, width, index int) []float64 {
	return unsafe.Slice((*float64)(first), width*(index+1))[width*index:]
}
