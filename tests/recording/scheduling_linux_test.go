package recording

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

// policies waits for the recorder's scheduling policy to change, and compares its own with that.
const policies = `import os, time, mujoco
model = mujoco.MjModel.from_xml_string("<mujoco/>")
mujoco.mj_step(model, mujoco.MjData(model))
deadline = time.monotonic() + 30
while os.sched_getscheduler(os.getppid()) != os.SCHED_BATCH and time.monotonic() < deadline:
    time.sleep(0.01)
print("recorder yields:", os.sched_getscheduler(os.getppid()) == os.SCHED_BATCH)
print("script yields:", os.sched_getscheduler(0) == os.SCHED_BATCH)
`

func TestTheRecorderYieldsItsCoreAndTheScriptDoesNot(t *testing.T) {
	t.Parallel()
	h := harness.NewHome(t)
	out := h.Run("record", "--store", h.Store, "--", testkit.Python(t), h.Write("policies.py", policies))
	require.Zero(t, out.Status, out.Stderr)
	require.Equal(t, "recorder yields: True\nscript yields: False\n", out.Stdout)
}
