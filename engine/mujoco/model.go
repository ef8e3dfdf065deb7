package mujoco

// #include "shim.h"
import "C"

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync"
	"unsafe"
)

// Model is a compiled mjModel with its description. Close it after its last Sim.
type Model struct {
	Layout
	c *C.mjModel
}

// LoadModel reads a compiled model (MJB). A damaged one can crash MuJoCo, so
// bytes of unknown origin must be tried in another process first.
func LoadModel(mjb []byte) (*Model, error) {
	if err := LoadPlugins(); err != nil {
		return nil, err
	}
	if len(mjb) > math.MaxInt32 {
		return nil, errors.New("MuJoCo cannot load a compiled model of more than 2 GB")
	}
	if version := mjbVersion(mjb); version != "" && version != Version() {
		return nil, fmt.Errorf("this MJB file is from MuJoCo %s, and MuJoCo %s cannot read it; load the model's XML instead", version, Version())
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

var compilation struct {
	sync.Mutex
	read func(path string) ([]byte, bool)
}

// Compile compiles the MJCF or URDF file at path. Each file under one of the mounts comes from
// read, which may be called from several threads; MuJoCo opens any other path itself.
// Some models crash or hang the compiler, so call this in a process that can be lost.
func Compile(path string, mounts []string, read func(path string) ([]byte, bool)) (*Model, error) {
	if err := LoadPlugins(); err != nil {
		return nil, err
	}
	compilation.Lock()
	defer compilation.Unlock()
	compilation.read = read
	names := make([]*C.char, 0, 1+len(mounts))
	for _, name := range append([]string{path}, mounts...) {
		names = append(names, C.CString(name))
		defer C.free(unsafe.Pointer(names[len(names)-1]))
	}
	var failure message
	return newModel(C.shim_compile(names[0], unsafe.SliceData(names[1:]), C.int(len(mounts)), &failure[0]), &failure)
}

//export readModelFile
func readModelFile(path *C.char, size *C.int) unsafe.Pointer {
	data, found := compilation.read(C.GoString(path))
	if !found {
		return nil
	}
	*size = C.int(len(data))
	copied := C.calloc(C.size_t(len(data)+1), 1) // never empty, and terminated for parsers that expect text
	copy(unsafe.Slice((*byte)(copied), len(data)), data)
	return copied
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
	mjb := make([]byte, m.Size())
	C.mj_saveModel(m.c, nil, unsafe.Pointer(&mjb[0]), C.int(len(mjb)))
	return mjb
}

// Close frees the model. It is safe to call twice.
func (m *Model) Close() {
	C.mj_deleteModel(m.c)
	m.c = nil
}
