package mujoco

// #include "variant.h"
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
	c *C.mjModel
	// source is what set compiles again. It is nil for a model that came as MJB.
	source        *source
	followsRules2 bool
	// writtenQpos is for WrittenQpos, by keyframe.
	writtenQpos map[int]int
	// base is the model of which this one is a variant, or nil.
	base *Model
	// written is what a variant's XML would say, where that is not what its source says.
	written *written
	// blocks is the memory of a variant's own arrays, apart from bvh_aabb.
	blocks []unsafe.Pointer
	// boxesCopied is how many numbers of a variant's own bvh_aabb are filled in.
	boxesCopied int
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
	return newModel(C.shim_load_model(unsafe.Pointer(unsafe.SliceData(mjb)), C.int(len(mjb)), &failure[0]), &failure)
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
	return fmt.Sprintf("%d.%d.%d", number/1_000_000, number/1000%1000, number%1000)
}

func newModel(c *C.mjModel, failure *message) (*Model, error) {
	if c == nil {
		return nil, errors.New(failure.String())
	}
	return &Model{Layout: describe(c), c: c}, nil
}

// Size is the length of the model's MJB form, in bytes.
func (m *Model) Size() int64 { return int64(C.mj_sizeModel(m.c)) }

// MJB returns the compiled form, which only this MuJoCo version reads.
func (m *Model) MJB() []byte {
	m.copyMeshBoxes()
	mjb := make([]byte, m.Size())
	m.Save(mjb)
	return mjb
}

// Save is MJB into a buffer of the model's Size.
func (m *Model) Save(mjb []byte) { C.mj_saveModel(m.c, nil, unsafe.Pointer(&mjb[0]), C.int(len(mjb))) }

// Buffer is memory for an MJB, outside Go's heap. A large one fills several times faster than a slice from make.
type Buffer []byte

// NewBuffer returns a buffer whose bytes are not cleared.
func NewBuffer(size int) Buffer {
	return unsafe.Slice((*byte)(C.shim_allocate_mjb(C.size_t(size))), size)
}

// Free ends the buffer.
func (b Buffer) Free() { C.free(unsafe.Pointer(unsafe.SliceData(b))) }

// Close frees the model. It is safe to call twice.
func (m *Model) Close() {
	if m.base == nil {
		C.mj_deleteModel(m.c)
		m.source.close()
	} else if m.c != nil {
		m.freeVariant()
	}
	m.c = nil
}
