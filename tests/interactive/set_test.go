package interactive

import (
	"image"
	"image/gif"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

// redShare is the part of a picture that is plainly red.
func redShare(picture image.Image) float64 {
	bounds, red := picture.Bounds(), 0
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			if r, g, b, _ := picture.At(bounds.Min.X+x, bounds.Min.Y+y).RGBA(); r > 0x3000+2*max(g, b) {
				red++
			}
		}
	}
	return float64(red) / float64(bounds.Dx()*bounds.Dy())
}

func TestTheWindowAndVideosShowTheModelAsSet(t *testing.T) {
	viewertest.NeedRendering(t)
	home, display := homeWithDisplay(t)
	server := home.Start()
	const speck = `<mujoco><statistic extent="2" center="0 0 0"/><worldbody><geom name="dot" size=".001" rgba="1 0 0 1"/></worldbody></mujoco>`
	server.Call("load_model", args{"session_id": "main", "xml_string": speck})
	configured := server.Call("configure_experiment", args{"session_id": "main", "config": args{"set": args{"geom:dot.size": 0.8}}})
	server.Call("step", args{"session_id": "main", "nsteps": 20})
	server.Call("open_viewer", on("main"))
	display.Await("the grown ball", func(screen image.Image) bool { return redShare(screen) > 0.02 })
	server.Stop()

	home.MustRun("view", home.Store, "--run", configured.Seq, "-o", home.Path("run.gif"))
	video := testkit.Must(os.Open(home.Path("run.gif")))
	defer video.Close()
	require.Greater(t, redShare(testkit.Must(gif.Decode(video))), 0.02)
}
