package mujoco

/*
#cgo noescape shim_raw_step
#cgo nocallback shim_raw_step
#include "raw.h"
*/
import "C"

import (
	"fmt"
	"slices"
)

// This file has what a recorded script does to its mjData. The simulation must have no Bias.

func init() { C.shim_install_control() }

// RawCall is one of MuJoCo's stepping functions.
type RawCall C.ShimRawCall

// They are mj_step, mj_step1 and mj_step2.
const (
	WholeStep  RawCall = C.SHIM_STEP
	FirstHalf  RawCall = C.SHIM_STEP1
	SecondHalf RawCall = C.SHIM_STEP2
)

// Component is a part of the state that may be written as a whole.
type Component struct {
	bit  C.int
	size int
}

// Components has those of the model by name. It lacks the delay buffers, since MuJoCo takes indexes from them.
func (m *Model) Components() map[string]Component {
	found := map[string]Component{}
	for place, part := range m.StateParts() {
		if bit := C.int(1 << place); part.End > part.Start && bit != C.mjSTATE_HISTORY {
			found[part.Name] = Component{bit, part.End - part.Start}
		}
	}
	return found
}

func (c Component) check(values []float64) error {
	if c.size == 0 || len(values) != c.size {
		return fmt.Errorf("its %d numbers fit no part of this model's state that may be written", len(values))
	}
	return nil
}

// Write sets a component of this model's state.
func (s *Sim) Write(c Component, values []float64) error {
	if err := c.check(values); err != nil {
		return err
	}
	C.mj_setState(&s.c.model, s.c.data, firstReal(values), c.bit)
	if c.bit == C.mjSTATE_CTRL {
		copy(s.Ctrl(), values)
	}
	s.Invalidate()
	return nil
}

// Read returns a copy of one.
func (s *Sim) Read(c Component) []float64 {
	values := make([]float64, c.size)
	C.mj_getState(&s.c.model, s.c.data, firstReal(values), c.bit)
	return values
}

// ControlWrites is what a control callback writes during one step. It can be made only by Add.
type ControlWrites struct{ numbers []float64 }

// Add appends a write by one of the callback's calls, which count from 1. They must come in order.
func (w *ControlWrites) Add(call int, c Component, values []float64) error {
	err := c.check(values)
	if err == nil {
		w.numbers = slices.Concat(w.numbers, []float64{float64(call), float64(c.bit)}, values)
	}
	return err
}

// Call calls a stepping function some times. Only an error of MuJoCo's fails it, and no warning does.
func (s *Sim) Call(function RawCall, times int, writes ControlWrites) error {
	numbers := writes.numbers
	return s.failure(C.shim_raw_step(s.c, C.ShimRawCall(function), C.int(times), firstReal(numbers), C.size_t(len(numbers))))
}

// AwakeState is the state with a vector, in which no tree sleeps.
func (m *Model) AwakeState(integration []float64) State {
	state := State{Integration: integration}
	if m.Sleeps {
		state.TreeAsleep = make([]int32, m.c.ntree)
		state.Wake()
	}
	return state
}
