package mujoco

// #include "shim.h"
import "C"

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"
)

// Model is a compiled mjModel with its description. Close it after its last Sim.
type Model struct {
	Layout
	// WrittenQpos is how many numbers each keyframe's qpos had before MuJoCo padded it.
	// It is empty unless this process compiled the model, and has 0 for a model with attachments.
	WrittenQpos map[int]int
	c           *C.mjModel
}

// Wrap describes an mjModel that one of the packages below this folder has made.
func Wrap(c unsafe.Pointer) *Model {
	return &Model{Layout: describe((*C.mjModel)(c)), c: (*C.mjModel)(c)}
}

// WrapAlike is Wrap for an mjModel with the same objects as m. It takes m's description, and reads nothing.
func (m *Model) WrapAlike(c unsafe.Pointer) *Model {
	return &Model{Layout: m.Layout, c: (*C.mjModel)(c)}
}

// Pointer is the mjModel, for the packages below this folder.
func (m *Model) Pointer() unsafe.Pointer { return unsafe.Pointer(m.c) }

// Close frees the model. It is safe to call twice.
func (m *Model) Close() {
	C.mj_deleteModel(m.c)
	m.c = nil
}

// LoadModel reads a compiled model, as MJB. A damaged one can crash MuJoCo, so
// bytes of unknown origin must be tried in another process first.
func LoadModel(mjb []byte) (*Model, error) {
	if err := LoadPlugins(); err != nil {
		return nil, err
	}
	if len(mjb) > math.MaxInt32 {
		return nil, errors.New("MuJoCo cannot load a compiled model of more than 2 GB")
	}
	if version := mjbVersion(mjb); version != "" && version != Version() {
		return nil, fmt.Errorf("this MJB file is from MuJoCo %s, and MuJoCo %s cannot read it; load the model's XML instead",
			version, Version())
	}
	var failure message
	c := C.shim_load_model(unsafe.Pointer(unsafe.SliceData(mjb)), C.int(len(mjb)), &failure[0])
	if c == nil {
		return nil, errors.New(failure.String())
	}
	return Wrap(unsafe.Pointer(c)), nil
}

// IsMJB reports whether data starts as a compiled model does.
func IsMJB(data []byte) bool {
	const magic = 54321
	return len(data) >= 4 && binary.NativeEndian.Uint32(data) == magic
}

func mjbVersion(mjb []byte) string {
	const offset = 12 // the fourth int of the header
	if !IsMJB(mjb) || len(mjb) < offset+4 {
		return ""
	}
	number := binary.NativeEndian.Uint32(mjb[offset:])
	if number < 1_000_000 {
		return "3.4 or older" // those headers hold a size here
	}
	return versionName(number)
}

// Size is the length of the model's MJB form, in bytes.
func (m *Model) Size() int64 { return int64(C.mj_sizeModel(m.c)) }

// Save writes the model as MJB, which only this MuJoCo version reads, into a buffer of its Size.
func (m *Model) Save(mjb []byte) { C.mj_saveModel(m.c, nil, unsafe.Pointer(&mjb[0]), C.int(len(mjb))) }

// Buffer is memory for an MJB, outside Go's heap. A large one fills several times faster than a slice from make.
type Buffer []byte

// NewBuffer returns a buffer whose bytes are not cleared.
func NewBuffer(size int) Buffer {
	return unsafe.Slice((*byte)(C.shim_allocate_mjb(C.size_t(size))), size)
}

// Free ends the buffer.
func (b Buffer) Free() { C.free(unsafe.Pointer(unsafe.SliceData(b))) }

// DataBytes is the size of the real-valued arrays in the model's mjData, without its arena.
func (m *Model) DataBytes() int64 { return int64(C.shim_derived_size(m.c)) * C.sizeof_mjtNum }

// UsesPlugins reports whether an engine plugin takes part in the model's physics or made one of its meshes.
func (m *Model) UsesPlugins() bool { return m.c.nplugin > 0 }
