package interactive

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// Each test here does a whole job with the tools alone, as an agent would.

func testdata(name string) string { return string(testkit.Must(os.ReadFile("testdata/" + name))) }

// requireFewCalls counts the calls from the client, and not the trials' own.
func requireFewCalls(t *testing.T, server *harness.Server) {
	t.Helper()
	require.Less(t, server.Calls.Load(), int64(10))
}

func videoFrame(t *testing.T, path, seconds string) image.Image {
	t.Helper()
	frame, err := exec.Command("ffmpeg", "-v", "error", "-ss", seconds, "-i", path, "-frames:v", "1", "-c:v", "png", "-f", "image2pipe", "-").Output()
	require.NoError(t, err)
	return keep(t, "video-"+seconds, testkit.Must(png.Decode(bytes.NewReader(frame))))
}

func TestThePandaMovesACubeAndHandsOverAVideo(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	viewertest.NeedRendering(t)
	viewertest.NeedPrograms(t, "ffmpeg")
	const table = `<mujoco><worldbody><geom name="floor" type="plane" size="1 1 .1"/>
		<body name="cube" pos=".5 -.1 .02"><freejoint/><geom type="box" size=".02 .02 .02" rgba=".9 .5 .1 1"/></body>
	</worldbody></mujoco>`
	server := harness.NewHome(t).Start()
	server.Call("load_model", args{
		"session_id": "s", "file_path": testkit.Model(t, "franka_emika_panda/panda.xml"),
		"attach": []args{{"to": "world", "xml_string": table}},
	})
	server.Call("reset", args{"session_id": "s", "keyframe": "home"})
	done := server.Call("run_program", args{
		"session_id": "s", "program": testdata("pick.py"), "params": args{"shift": []float64{0, 0.2, 0}}, "include": []string{"body:cube.pos"},
	})
	require.Equal(t, "success", done.Get("outcome"))
	require.Greater(t, done.Number("metrics", "lifted"), 0.1)
	require.InDeltaSlice(t, []float64{0.5, 0.1, 0.02}, done.Vector("signals", "body:cube.pos"), 0.003)

	// From the front, y runs to the right.
	front := args{"lookat": []float64{0.5, 0, 0.1}, "distance": 0.6, "azimuth": 180, "elevation": -10, "width": 320, "height": 240}
	video := server.Call("export", args{"session_id": "s", "format": "mp4", "speed": 4, "view": front})
	require.Equal(t, 28.0, video.Number("frames"))
	cubeAt := func(seconds string) image.Point {
		return viewertest.Centre(viewertest.Find(videoFrame(t, video.Get("path").(string), seconds), viewertest.Orange))
	}
	before, carried, after := cubeAt("0"), cubeAt("0.64"), cubeAt("1.04")
	require.Less(t, carried.Y, before.Y-30)
	require.InDelta(t, before.Y, after.Y, 2)
	require.InDelta(t, 92, after.X-before.X, 6, "20 cm, in pixels at this distance")
	requireFewCalls(t, server)
}

func TestTheSOARM100sURDFIsSeenToWave(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	viewertest.NeedRendering(t)
	server := harness.NewHome(t).Start()
	server.Call("load_model", args{"session_id": "s", "file_path": testkit.Model(t, "so_arm100/so100.urdf"), "actuators": "position"})
	server.Call("step", args{"session_id": "s", "nsteps": 500, "ramp": true, "ctrl": []float64{0, 1.7, -2.6, 0.7, 1.5, 1}})
	var wave []args
	for _, angle := range []float64{-0.7, 0.7, -0.7} {
		wave = append(wave, args{"nsteps": 250, "ctrl": args{"wrist_flex": angle}})
	}
	waved := server.Call("step", args{"session_id": "s", "segments": wave})
	sheet := server.Call("render", args{"seq": waved.Seq, "frames": 4, "width": 640})
	require.Equal(t, []float64{500, 750, 1000, 1250}, sheet.Vector("steps"))
	require.NotContains(t, sheet.Text, "warnings")
	var tops []int
	for _, tile := range tilesOf(keep(t, "wave", decode(t, sheet)), 2, 2) {
		tops = append(tops, viewertest.Find(tile, func(yellow color.RGBA) bool { return int(yellow.G) > int(yellow.B)+50 }).Min.Y)
	}
	require.Less(t, tops[1], tops[0]-20, "the hand goes up")
	require.InDeltaSlice(t, tops[:2], tops[2:], 3, "and does it again")
	requireFewCalls(t, server)
}

func TestTheHeaviestPendulumThatSwingsUpIsFound(t *testing.T) {
	t.Parallel()
	server := harness.NewHome(t).Start("--sample", "pendulum")
	program := testdata("swing_up.py")
	weighing := func(mass float64) args { return args{"set": args{"body:pole.mass": mass}} }
	// sweep tries ten masses, and returns the greatest that works.
	sweep := func(from, step float64) (heaviest float64) {
		var configs []args
		for i := range 10 {
			configs = append(configs, weighing(from+step*float64(i)))
		}
		calls := []args{{"tool": "mujoco_run_program", "arguments": args{"program": program}}}
		for i, row := range server.Call("run_trials", args{"session_id": "main", "configs": configs, "calls": calls}).Rows() {
			if row["outcome"] == "success" {
				heaviest = from + step*float64(i)
			}
		}
		return heaviest
	}
	heaviest := sweep(sweep(1, 1), 0.1)
	t.Logf("within 10 s, the motor swings up and balances %.1f kg", heaviest)
	require.InDelta(t, 4.5, heaviest, 1.5)

	try := func(mass float64) *harness.Reply {
		server.Call("configure_experiment", args{"session_id": "main", "config": weighing(mass)})
		return server.Call("run_program", args{"session_id": "main", "program": program})
	}
	require.InDelta(t, -1, math.Cos(try(heaviest).Number("qpos", 0)), 1e-4)
	require.Equal(t, "failure", try(heaviest+0.1).Get("outcome"))
	requireFewCalls(t, server)
}
