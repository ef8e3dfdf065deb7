package viewer_test

import (
	"bytes"
	"errors"
	"image"
	"image/draw"
	"image/gif"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

func playing(sim *engine.Sim, frames int) iter.Seq2[[]float64, error] {
	return func(yield func([]float64, error) bool) {
		for i := 0; i < frames && yield(stateOf(sim), nil); i++ {
			advance(sim, 40, nil)
		}
	}
}

func TestGIFHoldsTheWholeMotionAtItsPace(t *testing.T) {
	sim, path := sample(t, "box_drop"), filepath.Join(t.TempDir(), "throw.GIF")
	testkit.Must(sim.Apply(&engine.SetState{Qvel: []float64{4, 0, 0, 0, 0, 0}}, nil))
	if _, err := newRenderer(t).Movie(t.Context(), sim.Model, playing(sim, 6), viewer.Film{Path: path, FPS: 30, Options: viewer.Options{Width: 320, Height: 240}}); err != nil {
		t.Fatal(err)
	}
	movie := testkit.Must(gif.DecodeAll(bytes.NewReader(testkit.Must(os.ReadFile(path)))))
	screen, lastX, centiseconds := image.NewRGBA(image.Rect(0, 0, 320, 240)), 0, 0
	for i, frame := range movie.Image {
		draw.Draw(screen, frame.Rect, frame, frame.Rect.Min, draw.Over)
		box := viewertest.Find(screen, viewertest.Orange)
		if !box.In(screen.Rect.Inset(1)) || box.Min.X <= lastX {
			t.Errorf("frame %d has the box at %v, want it inside and to the right of %d", i, box, lastX)
		}
		lastX, centiseconds = box.Min.X, centiseconds+movie.Delay[i]
	}
	if len(movie.Image) != 6 || centiseconds != 20 || movie.LoopCount != 0 {
		t.Errorf("got %d frames in %d cs and a loop count of %d, want 6 in 20 for ever", len(movie.Image), centiseconds, movie.LoopCount)
	}
}

func TestGIFKeepsTheColours(t *testing.T) {
	renderer, sim, path := newRenderer(t), sample(t, "pendulum"), filepath.Join(t.TempDir(), "still.gif")
	want := render(t, renderer, sim, viewer.Options{})
	if _, err := renderer.Movie(t.Context(), sim.Model, playing(sim, 1), viewer.Film{Path: path, FPS: 10}); err != nil {
		t.Fatal(err)
	}
	got := testkit.Must(gif.Decode(bytes.NewReader(testkit.Must(os.ReadFile(path)))))
	for i := range 640 * 480 {
		r1, g1, b1, _ := got.At(i%640, i/640).RGBA()
		r2, g2, b2, _ := want.At(i%640, i/640).RGBA()
		if max(max(r1, r2)-min(r1, r2), max(g1, g2)-min(g1, g2), max(b1, b2)-min(b1, b2))>>8 > 20 {
			t.Fatalf("pixel %d is %v, want about %v", i, got.At(i%640, i/640), want.At(i%640, i/640))
		}
	}
}

func TestVideoTakesAnyNameAsAPath(t *testing.T) {
	viewertest.NeedPrograms(t, "ffmpeg", "ffprobe")
	renderer, sim := newRenderer(t), sample(t, "box_drop")
	t.Chdir(t.TempDir())
	for _, name := range []string{"-y %d.mp4", "pipe:1.webm"} {
		if _, err := renderer.Movie(t.Context(), sim.Model, playing(sim, 4), viewer.Film{Path: name, FPS: 25, Options: viewer.Options{Width: 65, Height: 49}}); err != nil {
			t.Fatal(err)
		}
		probe := exec.Command("ffprobe", "-v", "error", "-count_frames", "-show_entries", "stream=width,height,nb_read_frames", "-of", "csv=p=0", "file:"+name)
		if got := strings.TrimSpace(string(testkit.Must(probe.Output()))); got != "66,50,4" {
			t.Errorf("%s has width, height and frames %s", name, got)
		}
	}
}

func TestFFmpegIsFoundOnTheRenderersPath(t *testing.T) {
	viewertest.NeedRendering(t)
	viewertest.NeedPrograms(t, "ffmpeg")
	sim := sample(t, "box_drop")
	t.Chdir(t.TempDir())
	film := viewer.Film{Path: "run.mp4", FPS: 25, Options: viewer.Options{Width: 64, Height: 48}}
	write := func(env viewer.Environment) error {
		renderer := viewer.NewRenderer(env)
		defer renderer.Close()
		_, err := renderer.Movie(t.Context(), sim.Model, playing(sim, 2), film)
		return err
	}
	usual := os.Environ()
	wantError(t, write(append(os.Environ(), "PATH=")), "needs ffmpeg")
	t.Setenv("PATH", "")
	if err := write(usual); err != nil {
		t.Fatal(err)
	}
}

func TestFailedMovieLeavesTheFolderAsItWas(t *testing.T) {
	renderer, sim := newRenderer(t), sample(t, "box_drop")
	t.Chdir(t.TempDir())
	if err := os.WriteFile("old.gif", []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	failure := func(path string, fps int, states iter.Seq2[[]float64, error]) error {
		_, err := renderer.Movie(t.Context(), sim.Model, states, viewer.Film{Path: path, FPS: fps})
		return err
	}
	broken := func(yield func([]float64, error) bool) {
		_ = yield(stateOf(sim), nil) && yield(nil, errors.New("the log is cut"))
	}
	wantError(t, failure("old.gif", 30, broken), "the log is cut")
	wantError(t, failure("old.gif", 30, playing(sim, 0)), "no states")
	wantError(t, failure("old.gif", 60, playing(sim, 1)), "1 to 50 frames a second")
	wantError(t, failure("list.m3u8", 30, playing(sim, 1)), ".gif or one of .mp4")
	wantError(t, failure("absent/new.gif", 30, playing(sim, 1)), "absent/new.gif", "no such file")
	t.Setenv("PATH", "")
	wantError(t, failure("new.mp4", 30, playing(sim, 1)), "needs ffmpeg")
	if left := testkit.Must(os.ReadDir(".")); len(left) != 1 || string(testkit.Must(os.ReadFile("old.gif"))) != "old" {
		t.Errorf("the folder holds %v", left)
	}
}
