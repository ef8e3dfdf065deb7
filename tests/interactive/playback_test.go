package interactive

import (
	"image"
	"math"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// awaitOrange waits until the moving part of a sample is at rest on the screen, somewhere other than at was.
func awaitOrange(display *viewertest.Display, was image.Rectangle) (found image.Rectangle) {
	display.Await("the model at rest", func(screen image.Image) bool {
		last := found
		found = viewertest.Find(screen, viewertest.Orange)
		return !found.Empty() && found == last && found != was
	})
	return found
}

func TestAnInteractiveRunReplaysExactly(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, display := homeWithDisplay(t)
	server := home.Start("--sample", "peg")
	opened := server.Call("open_viewer", on("main"))
	require.Equal(t, []any{true, false}, []any{opened.Get("viewer_open"), opened.Get("running")})
	start := awaitOrange(display, image.Rectangle{})

	server.Call("set_running", args{"session_id": "main", "running": true, "ctrl": args{"az": 0.004}})
	awaitState(t, server, "the peg to rise", func(s *harness.Reply) bool { return s.Number("qpos", 2) == 0.004 })
	peg := viewertest.Centre(awaitOrange(display, start))
	release := display.Drag(viewertest.Right, peg, peg.Add(image.Pt(300, 0)), "ctrl")
	awaitState(t, server, "the push to move it", func(s *harness.Reply) bool { return math.Hypot(s.Number("qpos", 0), s.Number("qpos", 1)) > 1e-4 })
	keep(t, "peg-pushed", display.Screenshot())
	release()
	awaitState(t, server, "it to spring back", func(s *harness.Reply) bool { return s.Number("qpos", 0) == 0 && s.Number("qpos", 1) == 0 })

	display.Keys("period")
	awaitState(t, server, "a key to change ctrl", func(s *harness.Reply) bool { return s.Number("ctrl", 0) > 0 })
	display.Keys("space")
	paused := awaitState(t, server, "space to pause", is("running", false))
	display.Keys("Right")
	stepped := awaitState(t, server, "a key to step", later(paused.Number("time")))
	require.InDelta(t, paused.Number("time")+0.001, stepped.Number("time"), 1e-9)
	display.Keys("BackSpace")
	require.NotEqual(t, stepped.Run, awaitState(t, server, "a key to reset", is("time", 0.0)).Run)

	for _, closeWindow := range []func(){
		func() { server.Call("close_viewer", on("main")) },
		func() { display.Keys("ctrl+q") },
		func() { require.NoError(t, syscall.Kill(display.WindowPID(), syscall.SIGKILL)) },
	} {
		began := server.Call("set_running", running("main", true)).Number("time")
		awaitState(t, server, "playback", later(began))
		closeWindow()
		closed := awaitState(t, server, "the window to close", is("viewer_open", false))
		require.Equal(t, false, closed.Get("running"))
		require.Greater(t, closed.Number("time"), began)
		reopened := server.Call("open_viewer", on("main"))
		require.Equal(t, false, reopened.Get("running"))
		require.Equal(t, closed.StateHash, reopened.StateHash)
	}

	began := server.Call("set_running", running("main", true)).Number("time")
	shown := awaitState(t, server, "playback", later(began))
	testkit.Await(t, "playback to be logged with no call", func() bool { return len(home.Events()) > int(shown.Seq) })
	server.Kill()
	events := home.Events()
	resumed := home.Start().Call("get_state", on("main"))
	require.Equal(t, []any{false, false}, []any{resumed.Get("viewer_open"), resumed.Get("running")})
	require.Greater(t, resumed.Number("time"), shown.Number("time"))
	require.Equal(t, events[len(events)-1].StateHash, resumed.StateHash)
	require.True(t, slices.ContainsFunc(events, func(e harness.Event) bool { return strings.Contains(string(e.Arguments), `"push"`) }))
	require.EqualValues(t, math.Round(1000*(stepped.Number("time")+resumed.Number("time"))), home.Replays())
}

func TestPlaybackGivesTheStatesOfPlainStepping(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, _ := homeWithDisplay(t)
	server := home.Start("--sample", "box_drop", "--play")
	awaitState(t, server, "the box to land", later(0.5))
	server.Stop() // in mid-play

	server = home.Start()
	played := server.Call("get_state", on("main"))
	server.Call("load_model", args{"session_id": "twin", "sample": "box_drop"})
	require.Equal(t, played.StateHash, server.Call("step", args{"session_id": "twin", "nsteps": math.Round(played.Number("time") / 0.002)}).StateHash)
}

func TestAPushThatWakesASleepingBodyReplaysExactly(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	home, display := homeWithDisplay(t)
	server := home.Start("--play", "--model", home.Write("sleeper.xml", `<mujoco><option><flag sleep="enable"/></option><worldbody>
		<geom type="plane" size="1 1 1"/><body pos="0 0 .1"><freejoint/><geom type="box" size=".1 .1 .1" rgba=".9 .5 .1 1"/></body></worldbody></mujoco>`))
	asleep := func() {
		testkit.Await(t, "the box to sleep", func() bool {
			state := server.Call("get_state", args{"session_id": "main", "precision": 17})
			return state.Number("time") > 0 && slices.Equal(state.Vector("qvel"), make([]float64, 6))
		})
	}
	asleep()
	box := viewertest.Centre(awaitOrange(display, image.Rectangle{}))
	release := display.Drag(viewertest.Right, box, box.Sub(image.Pt(0, 200)), "ctrl")
	awaitState(t, server, "the box to rise", func(s *harness.Reply) bool { return s.Number("qpos", 2) > 0.15 })
	release()
	asleep()
	last := server.Call("close_viewer", on("main"))
	server.Kill()
	require.Equal(t, last.StateHash, home.Start().Call("get_state", on("main")).StateHash)
	require.EqualValues(t, math.Round(last.Number("time")/0.002), home.Replays())
}

func TestInstabilityPausesPlayback(t *testing.T) {
	t.Parallel()
	home, display := homeWithDisplay(t)
	server := home.Start("--play", "--model", home.Write("spring.xml", `<mujoco><option timestep="0.01"/><worldbody><body>
		<joint type="slide" stiffness="1e6" springref="1"/><geom size=".1"/></body></worldbody></mujoco>`))
	failed := awaitState(t, server, "the instability", is("running", false))
	require.Contains(t, failed.Get("runtime_error"), "diverged")
	require.Equal(t, true, failed.Get("viewer_open"))
	keep(t, "unstable", display.Await("a red banner", func(screen image.Image) bool {
		return viewertest.Find(screen, viewertest.Red).Dx() == viewertest.Width
	}))
	require.Equal(t, "error", server.Call("get_history", args{"view": "runs"}).Rows()[0]["status"])
	require.Nil(t, server.Call("reset", on("main")).Get("runtime_error"))
	home.Replays()
}
