//go:build !relocatable

package mujoco

// A binary built in the checkout finds MuJoCo there. A relocatable one gets its search path from the Makefile.

// #cgo LDFLAGS: -Wl,-rpath,${SRCDIR}/../../.deps/mujoco/lib
import "C"
