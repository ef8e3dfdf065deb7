package evidence_test

import (
	"image"
	"image/draw"
	"image/gif"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// sweep is an orange ball on an arm. A step of 10 s moves it by many pixels, and is far too long to pass unasked.
const sweep = `<mujoco><option timestep="10" gravity="0 0 0"/><worldbody><body><joint axis="0 1 0"/>
<geom type="capsule" size=".01" fromto="0 0 0 0 0 1" rgba=".2 .4 .9 1"/><geom size=".08" pos="0 0 1" rgba=".9 .5 .1 1"/>
</body></worldbody></mujoco>`

// sweepBundle records six steps in two calls, and returns a bundle and its run.
func sweepBundle(home *harness.Home) (path, run string) {
	s := home.Start()
	defer s.Stop()
	number := s.Call("load_model", args{"session_id": "a", "xml_string": sweep}).Run
	s.Call("set_state", args{"session_id": "a", "qvel": []float64{0.005}})
	s.Call("step", args{"session_id": "a", "nsteps": 4})
	s.Call("step", args{"session_id": "a", "nsteps": 2})
	home.MustRun("export", home.Store, "--all", "-o", "sweep.bundle")
	return home.Path("sweep.bundle"), strconv.FormatUint(number, 10)
}

func TestTheWindowStepsScrubsAndPlays(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	display, home := viewertest.StartDisplay(t), harness.NewHome(t)
	viewertest.BuildWindow(t, filepath.Dir(harness.Binary))
	bundle, run := sweepBundle(home)
	refused(t, home.Run("view", bundle, "--run", run), 2, "no display", "-o")
	home.Env = append(home.Env, "DISPLAY="+display.Name)
	var stderr strings.Builder
	view := home.Command("view", bundle, "--run", run, "--step", "0")
	view.Stderr = &stderr
	require.NoError(t, view.Start())
	t.Cleanup(func() { _ = view.Process.Kill() })

	// During a redraw the screen may have parts of two pictures, in which the ball is not round.
	awaitBall := func(what string, placed func(x int) bool) (x int) {
		display.Await(what, func(screen image.Image) bool {
			ball := viewertest.Find(screen, viewertest.Orange)
			x = viewertest.Centre(ball).X
			return ball.Dx() > 20 && max(ball.Dx()-ball.Dy(), ball.Dy()-ball.Dx()) < 8 && placed(x)
		})
		return x
	}
	near := func(a, b int) bool { return max(a-b, b-a) <= 4 }
	places := []int{awaitBall("the ball", func(int) bool { return true })}
	for step := 1; step <= 6; step++ {
		display.Keys("Right")
		places = append(places, awaitBall("the next step", func(x int) bool { return !near(x, places[step-1]) }))
	}
	awaitStep := func(step int) {
		awaitBall("step "+strconv.Itoa(step), func(x int) bool { return near(x, places[step]) })
	}
	display.Keys("Right", "Left")
	awaitStep(5)
	display.Keys("Home")
	awaitStep(0)
	display.Keys("End")
	awaitStep(6)
	display.Click(viewertest.Left, image.Pt(viewertest.Width/2, viewertest.Height-10), 1)
	awaitStep(3)
	display.Drag(viewertest.Left, image.Pt(viewertest.Width-30, viewertest.Height-10), image.Pt(viewertest.Width/6, viewertest.Height-10))()
	awaitStep(1)
	// At the recorded speed the end is 50 s away, which is longer than the wait. The window doubles the speed that it last saw.
	display.Keys("space")
	awaitBall("the end", func(x int) bool {
		display.Keys("equal")
		return near(x, places[6])
	})
	display.Keys("Left")
	awaitStep(5)
	display.Keys("ctrl+q")
	require.NoError(t, view.Wait(), stderr.String())
}

func TestMoviesNeedNoDisplay(t *testing.T) {
	t.Parallel()
	viewertest.NeedRendering(t)
	home := harness.NewHome(t)
	bundle, run := sweepBundle(home)
	movie := func(flags ...any) harness.Output {
		return home.Run(append([]any{"view", bundle, "--run", run, "--width", 320, "--height", 240, "--fps", 5}, flags...)...)
	}
	refused(t, movie("--speed", 50, "-o", "a.gif"), 0, "7 frames")
	file, err := os.Open(home.Path("a.gif"))
	require.NoError(t, err)
	defer file.Close()
	decoded, err := gif.DecodeAll(file)
	require.NoError(t, err)
	require.Equal(t, []int{20, 20, 20, 20, 20, 20, 20}, decoded.Delay)
	shown := image.NewRGBA(image.Rect(0, 0, 320, 240))
	var places []int
	for _, frame := range decoded.Image {
		draw.Draw(shown, shown.Rect, frame, image.Point{}, draw.Over)
		places = append(places, viewertest.Centre(viewertest.Find(shown, viewertest.Orange)).X)
	}
	require.IsIncreasing(t, places)

	refused(t, movie("-o", "a.png"), 2, ".gif")
	refused(t, movie("--speed", 0, "-o", "b.gif"), 2, "--speed")
	refused(t, movie("--speed", 0.0001, "-o", "b.gif"), 2, "raise the speed")
	refused(t, movie("--step", 7, "-o", "b.gif"), 2, "steps 0 to 6")
	refused(t, movie("--camera", "side", "-o", "b.gif"), 2, "unknown camera")
	refused(t, movie(), 2, "add -o")
	require.NoFileExists(t, home.Path("b.gif"))

	viewertest.NeedPrograms(t, "ffmpeg", "ffprobe")
	refused(t, movie("--speed", 100, "--step", 1, "-o", "a.mp4"), 0, "4 frames")
	probed, err := exec.Command("ffprobe", "-v", "error", "-show_entries", "stream=width,height,nb_frames", "-of", "csv=p=0", home.Path("a.mp4")).Output()
	require.NoError(t, err)
	require.Equal(t, "320,240,4", strings.TrimSpace(string(probed)))
}
