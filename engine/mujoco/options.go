package mujoco

// #include "shim.h"
import "C"

import (
	"fmt"
	"strings"
)

// FixedOptions gives the options that are not among Fields, by their names in XML.
// Of the flags, it has those that are not at their defaults.
func (m *Model) FixedOptions() map[string]string {
	o := &m.c.opt
	options := map[string]string{
		"integrator": m.Integrator,
		"cone":       enumName([]string{"pyramidal", "elliptic"}, int32(o.cone)),
		"solver":     enumName([]string{"PGS", "CG", "Newton"}, int32(o.solver)),
		"jacobian":   enumName([]string{"dense", "sparse", "auto"}, int32(o.jacobian)),
		"iterations": fmt.Sprint(o.iterations), "ls_iterations": fmt.Sprint(o.ls_iterations),
		"noslip_iterations": fmt.Sprint(o.noslip_iterations), "tolerance": fmt.Sprint(o.tolerance),
	}
	for bit, name := range C.mjDISABLESTRING {
		if o.disableflags&(1<<bit) != 0 {
			options["flag."+strings.ToLower(C.GoString(name))] = "disable"
		}
	}
	for bit, name := range C.mjENABLESTRING {
		if o.enableflags&(1<<bit) != 0 {
			options["flag."+strings.ToLower(C.GoString(name))] = "enable"
		}
	}
	return options
}
