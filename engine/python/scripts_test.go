package python_test

import (
	"testing"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/pytest"
)

func TestScripts(t *testing.T) { pytest.Scripts(t, "testdata/*.py") }
