package viewer_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"math"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

func wantFramed(t *testing.T, picture image.Image) {
	t.Helper()
	subject, whole := viewertest.Find(picture, viewertest.Orange), picture.Bounds()
	if !subject.In(whole.Inset(2)) || max(subject.Dx(), subject.Dy()) < min(whole.Dx(), whole.Dy())/5 {
		t.Errorf("the subject takes %v of %v", subject, whole)
	}
}

func TestDefaultCameraFramesTheModel(t *testing.T) {
	renderer := newRenderer(t)
	t.Run("small", func(t *testing.T) { wantFramed(t, render(t, renderer, sample(t, "peg"), viewer.Options{})) })
	t.Run("narrow picture", func(t *testing.T) {
		wantFramed(t, render(t, renderer, sample(t, "box_drop"), viewer.Options{Width: 101, Height: 700}))
	})
	t.Run("moved away", func(t *testing.T) {
		sim := sample(t, "box_drop")
		testkit.Must(sim.Apply(&engine.SetState{Qpos: []float64{300, 20, -40, 1, 0, 0, 0}}, nil))
		wantFramed(t, render(t, renderer, sim, viewer.Options{}))
	})
	t.Run("nothing moves", func(t *testing.T) {
		still := `<mujoco><worldbody><geom size="3" pos="9 0 0" rgba=".9 .5 .1 1"/></worldbody></mujoco>`
		wantFramed(t, render(t, renderer, load(t, compiler.Input{Path: "still.xml", Text: []byte(still)}), viewer.Options{}))
	})
	t.Run("humanoid", func(t *testing.T) {
		wantFramed(t, render(t, renderer, realModel(t, "mujoco/humanoid/humanoid.xml"), viewer.Options{}))
	})
}

func TestOptionsChangeOnlyTheirOwnPicture(t *testing.T) {
	renderer, sim := newRenderer(t), sample(t, "peg")
	plain := render(t, renderer, sim, viewer.Options{})
	if peg := viewertest.Find(plain, viewertest.Orange); plain.Bounds().Size() != image.Pt(640, 480) || viewertest.Centre(peg).Y > 240 {
		t.Errorf("the peg is at %v of %v, want it above its socket", peg, plain.Bounds())
	}
	for _, options := range []viewer.Options{{Camera: "side"}, {Quality: true}} {
		if viewertest.Changed(plain, render(t, renderer, sim, options)) == 0 {
			t.Errorf("%+v changes nothing", options)
		}
		if viewertest.Changed(plain, render(t, renderer, sim, viewer.Options{})) != 0 {
			t.Errorf("%+v changes the next picture", options)
		}
	}
}

func TestRendererRefusesBadInput(t *testing.T) {
	renderer, sim := viewer.NewRenderer(nil), sample(t, "peg")
	defer renderer.Close()
	failure := func(state []float64, options viewer.Options) error {
		_, err := renderer.Picture(t.Context(), sim.Model, state, options)
		return err
	}
	state := slices.Clone(stateOf(sim))
	wantError(t, failure(state, viewer.Options{Camera: "sid"}), `unknown camera "sid"`, "Valid: side")
	wantError(t, failure(state, viewer.Options{Width: -1}), "from 16 to 4096")
	wantError(t, failure(state, viewer.Options{Height: 4097}), "640×4097")
	wantError(t, failure(state[1:], viewer.Options{}), "this model's has")
	state[2] = math.NaN()
	wantError(t, failure(state, viewer.Options{}), "qpos[1] is NaN")
	renderer.Close()
	wantError(t, failure(stateOf(sim), viewer.Options{}), "closed")
}

func TestRendererFallsBackAndThenNamesThePackages(t *testing.T) {
	viewertest.NeedLibraries(t, "libOSMesa.so*")
	sim := sample(t, "peg")
	t.Setenv("__EGL_VENDOR_LIBRARY_FILENAMES", t.TempDir()+"/none.json")
	t.Setenv("MUJOCO_GL", "")
	wantFramed(t, render(t, newRenderer(t), sim, viewer.Options{}))
	t.Setenv("MUJOCO_GL", "egl")
	_, err := newRenderer(t).Picture(t.Context(), sim.Model, stateOf(sim), viewer.Options{})
	wantError(t, err, "MUJOCO_GL", "libegl1", "libosmesa6")
}

func TestRendererOutlivesItsProcess(t *testing.T) {
	renderer, sim := newRenderer(t), sample(t, "peg")
	draw := func() (pid int) {
		t.Helper()
		wantFramed(t, render(t, renderer, sim, viewer.Options{Width: 64, Height: 64}))
		return rendererPIDs(t)[0]
	}
	first := draw()
	if draw() != first {
		t.Error("the process did not stay warm")
	}
	sendSignal(t, first, syscall.SIGKILL)

	sendSignal(t, draw(), syscall.SIGSTOP)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := renderer.Picture(ctx, sim.Model, stateOf(sim), viewer.Options{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a cancelled picture gave %v", err)
	}

	sendSignal(t, draw(), syscall.SIGSTOP)
	renderer.SetLimits(time.Minute, 50*time.Millisecond)
	_, err := renderer.Picture(t.Context(), sim.Model, stateOf(sim), viewer.Options{})
	wantError(t, err, "more than the limit of 50ms")

	renderer.SetLimits(50*time.Millisecond, time.Minute)
	render(t, renderer, sim, viewer.Options{})
	testkit.Await(t, "the idle process ended", func() bool { return len(rendererPIDs(t)) == 0 })
}

func TestConcurrentCallersGetTheirOwnPictures(t *testing.T) {
	renderer := newRenderer(t)
	var callers sync.WaitGroup
	for _, name := range []string{"peg", "pendulum"} {
		sim := sample(t, name)
		want := testkit.Must(renderer.Picture(t.Context(), sim.Model, stateOf(sim), viewer.Options{})).PNG
		for range 3 {
			callers.Go(func() {
				if got, err := renderer.Picture(t.Context(), sim.Model, stateOf(sim), viewer.Options{}); err != nil || !bytes.Equal(got.PNG, want) {
					t.Errorf("%s got another picture (error: %v)", name, err)
				}
			})
		}
	}
	callers.Wait()
}

func BenchmarkWarmPNG(b *testing.B) {
	for name, path := range map[string]string{"humanoid": "mujoco/humanoid/humanoid.xml", "panda": "franka_emika_panda/scene.xml"} {
		b.Run(name, func(b *testing.B) {
			renderer, sim := newRenderer(b), realModel(b, path)
			render(b, renderer, sim, viewer.Options{})
			for b.Loop() {
				testkit.Must(renderer.Picture(b.Context(), sim.Model, stateOf(sim), viewer.Options{}))
			}
		})
	}
}
