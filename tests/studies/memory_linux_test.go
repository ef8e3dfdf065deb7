package studies

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
)

func TestTenThousandProgramTrialsRunInFlatMemory(t *testing.T) {
	testkit.NeedTorture(t)
	t.Parallel()
	peakAfter := func(trials int) (megabytes int) {
		server := harness.NewHome(t).Start()
		server.Call("load_model", object{"session_id": "s", "xml_string": slider})
		hungry := strings.Replace(race, "    sim.step", "    ballast = [0.5] * 20_000\n    sim.step", 1)
		reply := server.Call("run_trials", races(trials, object{"calls": programCall(hungry, nil), "include": "qpos"}))
		require.EqualValues(t, trials, reply.Number("counts", "ok"))
		megabytes = peakMegabytes(server)
		t.Logf("%d trials: %d MB", trials, megabytes)
		return megabytes
	}
	require.Less(t, peakAfter(10_000), 2*peakAfter(2500))
}
