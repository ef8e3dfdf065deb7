package variant

// #include "variant.h"
import "C"

import (
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// The compiler simulates a model to find how far each muscle stretches. If that diverges, it starts again
// for ever. So a source is compiled without that step, which is then taken here, with no restarts.

// hasLengthRanges reports whether the compiler may have taken that step.
func hasLengthRanges(m *Model) bool {
	return slices.ContainsFunc(mem.Reals(m.c.actuator_lengthrange, 2*m.c.nout), func(length float64) bool { return length != 0 })
}

func (m *Model) findLengthRanges(options C.mjLROpt) error {
	if !hasLengthRanges(m.base) {
		return nil
	}
	if options.timestep <= 0 { // the search then takes the model's
		options.timestep = m.c.opt.timestep
		if least := m.base.c.opt.timestep / 100; options.timestep < least {
			return fmt.Errorf("finding the muscles' lengthrange takes too long with a timestep under %g", least)
		}
	}
	var failure message
	if C.shim_set_length_ranges(m.c, &options, &failure[0]) != C.SHIM_OK {
		return failure.err()
	}
	return nil
}
