package interactive

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/harness"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// studio renders the session "s", in small pictures.
type studio struct {
	*harness.Server
	t *testing.T
}

func newStudio(t *testing.T) studio {
	viewertest.NeedRendering(t)
	return studio{harness.NewHome(t).Start(), t}
}

func (s studio) load(xml string) {
	s.Call("load_model", args{"session_id": "s", "xml_string": xml, "replace": true})
}

func (s studio) loadBodies(bodies string) {
	s.load("<mujoco><worldbody>" + bodies + "</worldbody></mujoco>")
}

func small(view args) args {
	arguments := args{"session_id": "s", "width": 160, "height": 120}
	maps.Copy(arguments, view)
	return arguments
}

// findRed returns where the picture is red, and the reply's text.
func (s studio) findRed(view args) (image.Rectangle, string) {
	reply := s.Call("render", small(view))
	return viewertest.Find(decode(s.t, reply), func(c color.RGBA) bool { return int(c.R) > int(c.G)+50 && int(c.R) > int(c.B)+50 }), reply.Text
}

// tilesOf cuts up a sheet, and leaves out the labels.
func tilesOf(sheet image.Image, columns, rows int) (tiles []image.Image) {
	width, height := sheet.Bounds().Dx()/columns, sheet.Bounds().Dy()/rows
	for i := range columns * rows {
		tile := image.NewRGBA(image.Rect(0, height/10, width, height))
		draw.Draw(tile, tile.Rect, sheet, image.Pt(i%columns*width, i/columns*height).Add(tile.Rect.Min), draw.Src)
		tiles = append(tiles, tile)
	}
	return tiles
}

const redBall = `<body name="ball"><freejoint/><geom size=".1" rgba="1 0 0 1"/></body>`

func TestTheCameraGoesWhereItIsTold(t *testing.T) {
	t.Parallel()
	s := newStudio(t)
	s.loadBodies(redBall + `<site name="ball" pos="0 .3 0"/><body pos="3 3 0"><freejoint/><geom size=".1"/></body><camera name="c"/>`)
	middle := image.Pt(80, 60)
	near, _ := s.findRed(args{"lookat": "ball", "distance": 1})
	far, _ := s.findRed(args{"lookat": "body:ball", "distance": 2})
	require.Equal(t, middle, viewertest.Centre(near))
	require.InDelta(t, 2*far.Dx(), near.Dx(), 2)
	for _, target := range []any{"site:ball", []float64{0, 0.3, 0}, "[0, 0.3, 0]"} {
		alongX, text := s.findRed(args{"lookat": target, "distance": 1, "azimuth": 0, "elevation": 0})
		require.InDelta(t, 80+43, viewertest.Centre(alongX).X, 2, "0.3 m to the right")
		require.Contains(t, text, `"lookat":[0.0,0.3,0.0],"distance":1.0,"azimuth":0.0,"elevation":0.0`)
	}
	fromAbove, _ := s.findRed(args{"lookat": "site:ball", "distance": 1, "azimuth": 90, "elevation": -90})
	require.InDelta(t, 60+43, viewertest.Centre(fromAbove).Y, 2)

	s.Fail("render", small(args{"lookat": "bal"}), "body:ball", "site:ball")
	s.Fail("render", small(args{"lookat": []int{1, 2}}), "three numbers")
	s.Fail("render", small(args{"distance": 0}), "above 0")
	s.Fail("render", small(args{"elevation": 100}), "-90 to 90")
	s.Fail("render", small(args{"camera": "c", "azimuth": 0}), "either camera")
}

func TestAHiddenSubjectIsShownOrExplained(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	s := newStudio(t)
	const crate = `<geom name="crate" type="box" size=".3 .3 .3" contype="0" conaffinity="0"/><camera name="c" pos="0 0 1"/>`
	for name, c := range map[string]struct {
		xml, bodies string
		view        args
		shown       bool
		warning     string
	}{
		"hidden group":    {xml: testdata("group3.xml"), shown: true},
		"near plane":      {xml: testdata("wristcam.xml"), view: args{"camera": "wrist"}, shown: true},
		"far plane":       {bodies: redBall + `<camera name="c" pos="0 0 100" fovy="1"/>`, view: args{"camera": "c"}, shown: true},
		"hidden obstacle": {bodies: `<geom size=".2" pos=".4 0 0" group="4" rgba="1 0 0 1"/><body><freejoint/><geom size=".2"/></body>`, shown: true},
		"collision shape": {bodies: `<body><freejoint/><geom size=".1"/><geom size=".2" group="3" rgba="1 0 0 1"/></body>`},
		"inside a room":   {bodies: redBall + `<geom type="box" size="9 9 9" contype="0" conaffinity="0"/>`, shown: true},
		"in a crate":      {bodies: redBall + crate, shown: true, warning: "behind geom crate, drawn see-through"},
		"camera blocked":  {bodies: redBall + crate, view: args{"camera": "c"}, warning: "behind geom crate; omit camera"},
		"camera astray":   {bodies: redBall + `<camera name="c" pos="0 0 -1"/>`, view: args{"camera": "c"}, warning: "outside the camera's view"},
		"far away":        {bodies: redBall, view: args{"distance": 1e4}, warning: "too small"},
		"specks":          {bodies: `<replicate count="100" offset=".1 0 0"><body><freejoint/><geom size=".002"/></body></replicate>`, warning: "too small"},
		"no geoms":        {bodies: `<body><freejoint/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/></body>`, warning: "nothing to draw"},
		"a robot's eye":   {bodies: `<body><freejoint/><geom size=".1"/><camera name="c" pos="0 0 -.2"/></body>`, view: args{"camera": "c"}},
		"transparent":     {bodies: `<body><freejoint/><geom size=".1" rgba="1 0 0 0"/></body>`, warning: "transparent"},
	} {
		if c.xml != "" {
			s.load(c.xml)
		} else {
			s.loadBodies(c.bodies)
		}
		red, text := s.findRed(c.view)
		require.Equal(t, c.shown, red.Dx() > 10, "%s: red at %v", name, red)
		if c.warning == "" {
			require.NotContains(t, text, "warnings", name)
		}
		require.Contains(t, text, c.warning, name)
	}
}

func TestContactsAreDrawnToScale(t *testing.T) {
	t.Parallel()
	s := newStudio(t)
	s.load(testdata("group3.xml"))
	s.Call("step", args{"session_id": "s", "nsteps": 200})
	arrow := func(c color.RGBA) bool { return c.G > 150 && c.B > 150 && c.R < c.G-20 }
	with := s.Call("render", args{"session_id": "s", "contacts": true})
	require.InDelta(t, 8*9.81/4, with.Number("longest_arrow_N"), 0.01, "a corner bears a quarter of the weight")
	require.Greater(t, viewertest.Find(decode(t, with), arrow).Dy(), 50)
	require.True(t, viewertest.Find(decode(t, s.Call("render", on("s"))), arrow).Empty())
}

func TestASheetShowsTheMotionInsideAProgram(t *testing.T) {
	t.Parallel()
	s := newStudio(t)
	s.Call("load_model", args{"session_id": "s", "sample": "pendulum"})
	s.Call("run_program", args{"session_id": "s", "program": testdata("swing_up.py")})
	view := args{"session_id": "s", "step": 1500, "lookat": []float64{0, 0, 0.8}, "distance": 2}
	view["frames"], view["width"], view["height"] = 4, 644, 484
	sheet := s.Call("render", view)
	require.Equal(t, []float64{0, 500, 1000, 1500}, sheet.Vector("steps"))
	for i, tile := range tilesOf(keep(t, "sheet", decode(t, sheet)), 2, 2) {
		view["frames"], view["width"], view["height"], view["step"] = 1, 320, 240, 500*i
		bob := viewertest.Find(decode(t, s.Call("render", view)), viewertest.Orange)
		require.False(t, bob.Empty())
		require.Equal(t, bob.Add(image.Pt(1, 1)), viewertest.Find(tile, viewertest.Orange), "frame %d, inside its gutter", i)
	}
	require.Equal(t, []float64{0, 1, 2}, s.Call("render", args{"session_id": "s", "step": 2, "frames": 9}).Vector("steps"))
	s.Fail("render", small(args{"frames": 36}), "the whole sheet")
}

func TestAFailedCallIsShownAtItsLastGoodStep(t *testing.T) {
	t.Parallel()
	s := newStudio(t)
	s.load(testdata("explode.xml"))
	diverged := s.Fail("step", args{"session_id": "s", "nsteps": 100, "ctrl": []int{1, 1}}, "at step 7", "mujoco_render")
	require.Equal(t, fmt.Sprintf("Its seq is %d.", diverged.Seq), diverged.Postscript)
	require.Equal(t, 6.0, s.Call("render", args{"seq": diverged.Seq}).Number("step"))

	s.Call("load_model", args{"session_id": "s", "sample": "pendulum", "replace": true})
	s.Call("step", args{"session_id": "s", "nsteps": 10})
	failed := s.Fail("run_program", args{"session_id": "s", "program": "def run(sim, params):\n    sim.step(200, [2])\n    1 / 0"}, "ZeroDivision")
	require.Equal(t, fmt.Sprintf("Its seq is %d.", failed.Seq), failed.Postscript)
	require.Equal(t, []float64{10, 110, 210}, s.Call("render", args{"seq": failed.Seq, "frames": 3}).Vector("steps"))
	for _, step := range []any{110, nil} { // the session takes the same steps, a hundred at a time
		s.Call("step", args{"session_id": "s", "nsteps": 100, "ctrl": []int{2}})
		require.Equal(t, s.Call("render", on("s")).PNG, s.Call("render", args{"seq": failed.Seq, "step": step}).PNG)
	}
	s.Fail("render", args{"seq": failed.Seq, "step": 5}, "steps 10 to 210")
	s.Fail("render", args{"seq": failed.Seq, "run": failed.Run}, "either seq or run")

	calls := []args{{"tool": "mujoco_run_program", "arguments": args{"program": "def run(sim, params):\n    sim.step(7)\n    1 / 0"}}}
	batch := s.Call("run_trials", args{"session_id": "s", "trials": 1, "calls": calls})
	seq := batch.Number("errors", 0, "seq")
	bySeq, run := s.Call("render", args{"seq": seq}), batch.Rows()[0]["run"]
	require.Equal(t, 7.0, bySeq.Number("step"))
	require.Equal(t, bySeq.PNG, s.Call("render", args{"run": run}).PNG, "a trial's run has the call in which it failed")
	require.Equal(t, []float64{0, 2, 4}, s.Call("render", args{"run": run, "step": 4, "frames": 3}).Vector("steps"))
}
