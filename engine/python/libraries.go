package python

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/numpy"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/stdlib"
)

// libraries returns the modules that programs can import.
func libraries() []*object.Library {
	return slices.Concat[[]*object.Library](
		stdlib.Libraries(),
		numpy.Libraries(),
	)
}
