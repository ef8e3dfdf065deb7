package mjspec

// #include "spec.h"
import "C"

import (
	"errors"
	"strings"
	"sync"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// Files supplies a model's files. Its methods may be called from several threads.
type Files interface {
	Has(path string) bool
	// Read returns a file that Has found.
	Read(path string) []byte
}

// Compiler parses and compiles MJCF and URDF. Only one is open at a time.
// Some models crash or hang it, so use it in a process that can be lost.
type Compiler struct {
	vfs    *C.mjVFS
	parsed []*Spec
}

var openCompiler struct {
	sync.Mutex
	files Files
}

// NewCompiler returns a compiler that gets each file under one of the mounts from files.
// MuJoCo opens any other path itself.
func NewCompiler(mounts []string, files Files) (*Compiler, error) {
	if err := mujoco.LoadPlugins(); err != nil {
		return nil, err
	}
	openCompiler.Lock()
	openCompiler.files = files
	names := make([]*C.char, len(mounts))
	for i, mount := range mounts {
		names[i] = C.CString(mount)
		defer C.free(unsafe.Pointer(names[i]))
	}
	return &Compiler{vfs: C.shim_mount(unsafe.SliceData(names), C.int(len(names)))}, nil
}

// Close lets another compiler open. The models that this one made stay valid.
func (c *Compiler) Close() {
	C.shim_unmount(c.vfs)
	c.vfs = nil
	openCompiler.Unlock()
}

// FreeSpecsExcept closes all the other specs that Parse has returned. One that is attached to kept lasts as long as that.
func (c *Compiler) FreeSpecsExcept(kept *Spec) {
	for _, spec := range c.parsed {
		if spec != kept {
			spec.Close()
		}
	}
	c.parsed = nil
}

// Parse reads the file at path and those that it includes.
func (c *Compiler) Parse(path string) (*Spec, error) {
	var failure message
	spec := C.shim_parse(cString(path), c.vfs, &failure[0])
	if spec == nil {
		return nil, failure.err()
	}
	parsed := &Spec{c: spec, compiler: c}
	c.parsed = append(c.parsed, parsed)
	return parsed, nil
}

// Compile compiles one file as MuJoCo alone would. read supplies the files under the mounts.
func Compile(path string, mounts []string, read func(path string) ([]byte, bool)) (*mujoco.Model, error) {
	compiler, err := NewCompiler(mounts, readFunc(read))
	if err != nil {
		return nil, err
	}
	defer compiler.Close()
	spec, err := compiler.Parse(path)
	if err != nil {
		return nil, err
	}
	defer spec.Close()
	return spec.Compile()
}

type readFunc func(path string) ([]byte, bool)

func (read readFunc) Has(path string) bool {
	_, found := read(path)
	return found
}

func (read readFunc) Read(path string) []byte {
	data, _ := read(path)
	return data
}

//export hasModelFile
func hasModelFile(path *C.char) C.bool { return C.bool(openCompiler.files.Has(C.GoString(path))) }

//export readModelFile
func readModelFile(path *C.char, size *C.int) unsafe.Pointer {
	data := openCompiler.files.Read(C.GoString(path))
	*size = C.int(len(data))
	copied := C.calloc(C.size_t(len(data)+1), 1) // never empty, and terminated for parsers that expect text
	copy(unsafe.Slice((*byte)(copied), len(data)), data)
	return copied
}

// cString is text for a C function that does not keep it.
func cString(text string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00"))) }

// DedicateProcess lets compiling use all cores and keep the memory that it frees. It is for a process that then ends.
func DedicateProcess() { C.shim_dedicate_process() }

// message is room for the text of one of MuJoCo's errors.
type message [C.SHIM_MESSAGE_BYTES]C.char

func (m *message) err() error { return errors.New(strings.TrimSpace(C.GoString(&m[0]))) }
