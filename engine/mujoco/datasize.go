package mujoco

// #include "shim.h"
import "C"

// DataBytes is the size of the real-valued arrays in the model's mjData, without its arena.
func (m *Model) DataBytes() int64 { return int64(C.shim_derived_size(m.c)) * C.sizeof_mjtNum }
