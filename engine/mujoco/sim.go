package mujoco

/*
#cgo noescape shim_set_ctrl
#cgo nocallback shim_set_ctrl
#cgo nocallback shim_check
#cgo nocallback shim_observe
#cgo noescape mj_getState
#cgo nocallback mj_getState
#include "shim.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// StateMask is mjSTATE_INTEGRATION: the components of a saved state vector.
const StateMask = C.mjSTATE_INTEGRATION

// Sim is an mjData with a private view of its model. After any error its
// state is undefined until Reset or Load.
//
// The slices that its methods return are MuJoCo's own memory. After writing to one, call Invalidate.
type Sim struct {
	Model *Model
	c     *C.ShimSim
	// actual is Model, or the variant of it that was last adopted.
	actual *Model
	// owned is the model's arrays of which this simulation has its own copy.
	owned []unsafe.Pointer
	// replacedWelds has the model's own definition of each weld that has been given another anchor.
	replacedWelds map[int]weldDefinition
	edits         map[string]FieldEdit
}

// NewSim returns a simulation at the model's default state.
func NewSim(model *Model) (*Sim, error) {
	sim := &Sim{Model: model, actual: model, c: (*C.ShimSim)(C.calloc(1, C.sizeof_ShimSim)), replacedWelds: map[int]weldDefinition{}}
	sim.edits = map[string]FieldEdit{}
	if err := sim.failure(C.shim_open(sim.c, model.c)); err != nil {
		sim.Close()
		return nil, err
	}
	return sim, nil
}

// Close frees the simulation. It is safe to call twice.
func (s *Sim) Close() {
	if s.c != nil {
		C.shim_close(s.c)
		s.c = nil
	}
	s.disown()
}

// Pointer is the ShimSim, for the packages below this folder.
func (s *Sim) Pointer() unsafe.Pointer { return unsafe.Pointer(s.c) }

// Actual is the model that is simulated: Model, or the variant of it that was last adopted.
func (s *Sim) Actual() *Model { return s.actual }

// Adopt simulates a variant of Model from now on, or Model itself. That must stay open until the next Adopt or Close.
// sameSizes says that it has the sizes of Actual. Call Reset or Load next, unless it fails: then nothing has changed.
func (s *Sim) Adopt(next *Model, sameSizes bool) error {
	// Plugins read the model when their data is made. And a reset that cannot put a tree to sleep
	// frees its mjData, so a model's first reset must not be of data that is in use.
	needsNewData := !sameSizes || next.c.nplugin > 0 || next.Sleeps
	if err := s.failure(C.shim_adopt(s.c, next.c, flag(needsNewData))); err != nil {
		return err
	}
	s.disown()
	s.actual = next
	return nil
}

// disown frees the simulation's own copies of the model's arrays.
func (s *Sim) disown() {
	for _, array := range s.owned {
		C.free(array)
	}
	s.owned = nil
	clear(s.replacedWelds)
	clear(s.edits)
}

// own returns one of the model's arrays for writing. The first use replaces the shared array by a copy.
// array points to a field of s.c.model, and count is its number of elements.
func own[T any](s *Sim, array **T, count int) []T {
	if count > 0 && !slices.Contains(s.owned, unsafe.Pointer(*array)) {
		copied := (*T)(C.calloc(C.size_t(count), C.size_t(unsafe.Sizeof(**array))))
		copy(unsafe.Slice(copied, count), unsafe.Slice(*array, count))
		*array = copied
		s.owned = append(s.owned, unsafe.Pointer(copied))
	}
	return unsafe.Slice(*array, count)
}

// Reset returns to a keyframe, or to the model's defaults for -1. It sets ctrl too.
func (s *Sim) Reset(keyframe int) error {
	s.ClearAnchors()
	if err := s.failure(C.shim_reset(s.c, C.int(keyframe))); err != nil {
		return err
	}
	s.SetCtrl(mem.Reals(s.c.data.ctrl, s.Model.NU))
	return nil
}

// SetCtrl sets MuJoCo's ctrl to the given one plus Bias.
func (s *Sim) SetCtrl(ctrl []float64) {
	C.shim_set_ctrl(s.c, firstReal(ctrl[:s.Model.NU]))
}

// Invalidate says that the state or the model was edited.
func (s *Sim) Invalidate() { C.shim_invalidate(s.c) }

// Check reports whether physics can go on from this state. The forward pass that it
// makes is kept for the next read or step.
func (s *Sim) Check() error { return s.failure(C.shim_check(s.c)) }

// Time points to the simulation time, in seconds.
func (s *Sim) Time() *float64 { return (*float64)(&s.c.data.time) }

// Qpos is the position vector.
func (s *Sim) Qpos() []float64 { return mem.Reals(s.c.data.qpos, s.Model.NQ) }

// Qvel is the velocity vector.
func (s *Sim) Qvel() []float64 { return mem.Reals(s.c.data.qvel, s.Model.NV) }

// Ctrl is the control without its bias. Change it with SetCtrl.
func (s *Sim) Ctrl() []float64 { return mem.Reals(s.c.commanded, s.Model.NU) }

// Bias is added to ctrl by the next SetCtrl.
func (s *Sim) Bias() []float64 { return mem.Reals(s.c.bias, s.Model.NU) }

// MocapPos is the position of a mocap body, by its index among them.
func (s *Sim) MocapPos(mocap int) []float64 { return mem.Row(s.c.data.mocap_pos, 3, mocap) }

// MocapQuat is the orientation of a mocap body, by its index among them.
func (s *Sim) MocapQuat(mocap int) []float64 { return mem.Row(s.c.data.mocap_quat, 4, mocap) }

// State is all of an mjData that decides what happens next.
type State struct {
	Integration []float64
	// While any tree sleeps: tree_asleep, and mjData's real-valued arrays.
	// With sleep enabled and every tree awake, only tree_asleep. Otherwise neither.
	TreeAsleep []int32
	Derived    []float64
}

// Wake makes every tree of the state awake.
func (state *State) Wake() {
	const fullyAwake = -(1 + C.mjMINAWAKE)
	for tree := range state.TreeAsleep {
		state.TreeAsleep[tree] = fullyAwake
	}
	state.Derived = nil
}

// Save copies the state into state, reusing its slices.
func (s *Sim) Save(state *State) {
	state.Integration = resized(state.Integration, s.Model.StateSize)
	C.mj_getState(&s.c.model, s.c.data, firstReal(state.Integration), StateMask)
	state.TreeAsleep, state.Derived = state.TreeAsleep[:0], state.Derived[:0]
	if !s.Model.Sleeps {
		return
	}
	state.TreeAsleep = append(state.TreeAsleep, mem.Ints(s.c.data.tree_asleep, s.c.model.ntree)...)
	if anyAsleep(state.TreeAsleep) {
		state.Derived = resized(state.Derived, int(C.shim_derived_size(&s.c.model)))
		C.shim_save_derived(s.c, firstReal(state.Derived))
	}
}

// Load makes state current, with the given ctrl. It is safe on a state from anywhere.
func (s *Sim) Load(state *State, ctrl []float64) error {
	if len(state.Integration) != s.Model.StateSize || len(ctrl) != s.Model.NU {
		return fmt.Errorf("the state has %d numbers and %d controls, and this model has %d and %d",
			len(state.Integration), len(ctrl), s.Model.StateSize, s.Model.NU)
	}
	if !s.sleepFits(state) {
		return errors.New("the sleep state does not fit this model")
	}
	if !s.Model.historyFits(state.Integration) {
		return errors.New("the state's delay buffers do not fit this model")
	}
	if err := s.Reset(-1); err != nil {
		return err
	}
	if s.Model.Sleeps {
		derived := state.Derived
		if len(derived) == 0 { // nothing sleeps, so the next pass recomputes whatever moves
			derived = make([]float64, C.shim_derived_size(&s.c.model))
			C.shim_save_derived(s.c, firstReal(derived))
		}
		C.shim_load_sleep(s.c, firstReal(derived), (*C.int)(unsafe.SliceData(state.TreeAsleep)))
	}
	C.mj_setState(&s.c.model, s.c.data, firstReal(state.Integration), StateMask)
	s.SetCtrl(ctrl)
	return nil
}

// sleepFits checks the sizes, and that the sleeping trees form the cycles that MuJoCo follows.
func (s *Sim) sleepFits(state *State) bool {
	trees, derived := 0, 0
	if s.Model.Sleeps {
		trees = int(s.c.model.ntree)
	}
	if anyAsleep(state.TreeAsleep) {
		derived = int(C.shim_derived_size(&s.c.model))
	}
	if len(state.TreeAsleep) != trees || len(state.Derived) != derived {
		return false
	}
	reached := make([]bool, trees)
	for _, next := range state.TreeAsleep {
		if next >= 0 {
			if int(next) >= trees || reached[next] || state.TreeAsleep[next] < 0 {
				return false
			}
			reached[next] = true
		}
	}
	return true
}

// historyFits checks each delay buffer's cursor, which MuJoCo uses as an index unchecked.
func (m *Model) historyFits(integration []float64) bool {
	c := m.c
	if c.nhistory == 0 {
		return true
	}
	history := integration[C.mj_stateSize(c, C.mjSTATE_HISTORY-1):]
	fit := func(shapes, addresses *C.int, count C.mjtSize) bool {
		for id, address := range mem.Ints(addresses, count) {
			if samples := mem.At(shapes, 2*id); samples > 0 && !(history[address+1] >= 0 && history[address+1] < float64(samples)) {
				return false
			}
		}
		return true
	}
	return fit(c.actuator_history, c.actuator_historyadr, c.nactuator) && fit(c.sensor_history, c.sensor_historyadr, c.nsensor)
}

func anyAsleep(treeAsleep []int32) bool {
	return slices.ContainsFunc(treeAsleep, func(next int32) bool { return next >= 0 })
}

func resized(values []float64, length int) []float64 {
	return slices.Grow(values[:0], length)[:length]
}

// StatePart is a named range of the integration state.
type StatePart struct {
	Name       string
	Start, End int
}

// StateParts says what the numbers of the integration state are.
func (m *Model) StateParts() []StatePart {
	names := []string{"time", "qpos", "qvel", "act", "history", "qacc_warmstart", "applied_ctrl", "qfrc_applied",
		"xfrc_applied", "eq_active", "mocap_pos", "mocap_quat", "userdata", "plugin_state", "plastic"}
	parts, start := make([]StatePart, C.mjNSTATE), 0
	for bit := range parts {
		end := start + int(C.mj_stateSize(m.c, 1<<bit))
		parts[bit], start = StatePart{enumName(names, int32(bit)), start, end}, end
	}
	return parts
}
