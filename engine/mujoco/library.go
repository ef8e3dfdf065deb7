// Package mujoco is the cgo binding to MuJoCo. No C type appears in its API,
// and MuJoCo's fatal errors come back as Go errors.
//
// A Model is immutable and may be shared. A Sim belongs to one goroutine at a time.
//
// It calls only what MuJoCo's headers declare, so that a later version which differs does not compile.
//
// Three packages bind more of the library: mjspec parses and compiles, variant changes a loaded model,
// and ik solves inverse kinematics. cgo's types do not cross packages, so they take MuJoCo's structs from
// the Pointer methods. Each names the headers' folder for itself, and is linked by the flags here.
package mujoco

/*
#cgo CFLAGS: -O2 -I${SRCDIR}/../../.deps/mujoco/include
#cgo LDFLAGS: -L${SRCDIR}/../../.deps/mujoco/lib -lmujoco -lm
#cgo linux LDFLAGS: -ldl
#cgo noescape shim_libm_sample
#cgo nocallback shim_libm_sample
#include "shim.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unsafe"
)

func init() { C.shim_init() }

// Version is the loaded library's, such as "3.12.0".
func Version() string { return C.GoString(C.mj_versionString()) }

// TestedVersion is the one that the build fetches, and that the tests run on.
const TestedVersion = "3.12.0"

// CheckVersion refuses a library of another version than the headers that this program was compiled with.
// Their structs differ, so a program must call it before it makes a model.
func CheckVersion() error {
	if C.mj_version() == C.mjVERSION_HEADER {
		return nil
	}
	return fmt.Errorf("this program was compiled for MuJoCo %s, but has loaded %s from %s. "+
		"Build it again with make, or take that library off the loader's path",
		versionName(C.mjVERSION_HEADER), Version(), filepath.Clean(LibraryPath()))
}

func versionName(number uint32) string {
	return fmt.Sprintf("%d.%d.%d", number/1_000_000, number/1000%1000, number%1000)
}

// LibraryPath is the file from which libmujoco was loaded.
func LibraryPath() string { return C.GoString(C.shim_library_path()) }

// PluginDir is where this MuJoCo keeps its engine plugins.
func PluginDir() string {
	return filepath.Join(filepath.Dir(LibraryPath()), "..", "bin", "mujoco_plugin")
}

// Plugins returns the paths of the plugin libraries, in the order in which they are loaded.
// The order is fixed, by name, because a compiled model refers to plugins by position.
var Plugins = sync.OnceValues(func() ([]string, error) {
	entries, err := os.ReadDir(PluginDir())
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".so") || strings.HasSuffix(entry.Name(), ".dylib") {
			paths = append(paths, filepath.Join(PluginDir(), entry.Name()))
		}
	}
	return paths, nil
})

// LoadPlugins registers the engine plugins, once. Making a Model calls it.
var LoadPlugins = sync.OnceValue(func() error {
	paths, err := Plugins()
	for _, path := range paths {
		var failure message
		name := C.CString(path)
		status := C.shim_load_plugin(name, &failure[0])
		C.free(unsafe.Pointer(name))
		if status != C.SHIM_OK {
			return fmt.Errorf("loading MuJoCo plugin %s: %s", path, failure.String())
		}
	}
	return err
})

// LibmSamples evaluates the C library's elementary functions, whose last bits depend on the
// CPU and decide trajectories, at enough points to tell its variants apart.
func LibmSamples() []float64 {
	const points, functions = 2000, 6
	samples := make([]float64, 0, points*functions)
	for i := range points {
		for function := range functions {
			samples = append(samples, float64(C.shim_libm_sample(C.mjtNum(i+1)/317, C.int(function))))
		}
	}
	return samples
}

type message [C.SHIM_MESSAGE_BYTES]C.char

func (m *message) String() string { return strings.TrimSpace(C.GoString(&m[0])) }

func firstReal(values []float64) *C.mjtNum { return (*C.mjtNum)(unsafe.SliceData(values)) }
