package interactive

import (
	"image"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

func TestRenderShowsTheLiveSessionAndAnyPastStep(t *testing.T) {
	t.Parallel()
	viewertest.NeedRendering(t)
	home := harness.NewHome(t)
	server := home.Start("--sample", "peg")
	side := args{"session_id": "main", "camera": "side"}
	start := keep(t, "render-start", decode(t, server.Call("render", side)))
	require.Equal(t, image.Pt(640, 480), start.Bounds().Size())
	lower := args{"session_id": "main", "nsteps": 30, "ctrl": args{"az": -0.015}}
	stepped := server.Call("step", lower)
	live := server.Call("render", side)
	require.Equal(t, stepped.StateHash, live.StateHash)
	midway := keep(t, "render-midway", decode(t, live))
	require.Greater(t, viewertest.Find(midway, viewertest.Orange).Min.Y, viewertest.Find(start, viewertest.Orange).Min.Y+20)
	server.Call("step", lower)
	server.Fail("render", args{"session_id": "main", "camera": "sid"}, "side")
	server.Fail("render", args{"session_id": "main", "width": 5000}, "4096")
	server.Call("close_session", on("main"))
	server.Kill()

	server = home.Start()
	past := func(step int) image.Image {
		return decode(t, server.Call("render", args{"run": stepped.Run, "step": step, "camera": "side"}))
	}
	require.Zero(t, viewertest.Changed(start, past(0)))
	require.Zero(t, viewertest.Changed(midway, past(30)))
	require.NotZero(t, viewertest.Changed(midway, past(45)))
	server.Fail("render", args{"run": stepped.Run, "step": 61}, "0 to 60")
	end := keep(t, "render-end", decode(t, server.Call("render", args{"run": stepped.Run, "width": 320, "height": 200})))
	require.Equal(t, image.Pt(320, 200), end.Bounds().Size())
	require.False(t, viewertest.Find(end, viewertest.Orange).Empty())
}
