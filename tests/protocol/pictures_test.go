package protocol

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

func TestTheLargestPicturesReachTheTypeScriptClient(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	viewertest.NeedRendering(t)
	home := harness.NewHome(t)
	side := harness.Scale("1800", "4096") // compressing noise is slow under the race detector
	cmd := exec.CommandContext(t.Context(), "node", "testdata/pictures.cjs", side, harness.Binary, "--store", home.Store)
	cmd.Env = append(slices.Clip(home.Env), "NODE_PATH="+nodeModules(t))
	var pictures [3]struct {
		Text         string
		Bytes, Width int
	}
	require.NoError(t, startClient(t, cmd).Decode(&pictures))
	require.NoError(t, cmd.Wait())
	for _, picture := range pictures {
		t.Logf("%d pixels wide in %d bytes", picture.Width, picture.Bytes)
		require.Less(t, picture.Bytes, 3_500_000)
		require.Greater(t, picture.Width, 640)
	}
	for _, render := range pictures[:2] {
		require.Contains(t, render.Text, "scaled down from "+side+"×"+side)
		require.Contains(t, render.Text, fmt.Sprintf(`"width":%d`, render.Width))
	}
}
