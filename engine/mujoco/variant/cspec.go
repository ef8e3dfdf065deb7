package variant

// #include "variant.h"
import "C"

import (
	"errors"
	"iter"
	"strings"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/mjspec"
)

// cSpec is a spec with its mjSpec, in this package's C types.
type cSpec struct {
	*mjspec.Spec
	c *C.mjSpec
}

func typed(spec *mjspec.Spec) *cSpec { return &cSpec{spec, (*C.mjSpec)(spec.Pointer())} }

func (s *cSpec) compileBare() (*C.mjModel, error) {
	c, err := s.CompileBare()
	return (*C.mjModel)(c), err
}

func (s *cSpec) elements(kind C.mjtObj) iter.Seq[*C.mjsElement] {
	return func(yield func(*C.mjsElement) bool) {
		for e := C.mjs_firstElement(s.c, kind); e != nil && yield(e); e = C.mjs_nextElement(s.c, e) {
			continue
		}
	}
}

// children lists what body itself holds of one kind.
func children(body *C.mjsBody, kind C.mjtObj) (list []*C.mjsElement) {
	for e := C.mjs_firstChild(body, kind, 0); e != nil; e = C.mjs_nextChild(body, e, 0) {
		list = append(list, e)
	}
	return list
}

func text(s unsafe.Pointer) string { return C.GoString(C.mjs_getString(s)) }

func clearText(s unsafe.Pointer) { C.mjs_setString(s, cString("")) }

// cString is text for a C function that does not keep it.
func cString(text string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00"))) }

func firstReal(values []float64) *C.mjtNum { return (*C.mjtNum)(unsafe.SliceData(values)) }

// message is room for the text of one of MuJoCo's errors.
type message [C.SHIM_MESSAGE_BYTES]C.char

func (m *message) err() error { return errors.New(strings.TrimSpace(C.GoString(&m[0]))) }
