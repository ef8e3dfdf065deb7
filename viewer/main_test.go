package viewer_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/samples"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

const patience = 20 * time.Second

var (
	library = compiler.NewLibrary(compiler.DefaultSettings())
	// programs is where the window's program is built, once.
	programs string
)

func TestMain(m *testing.M) {
	compiler.RunIfChild()
	viewer.RunIfChild()
	var err error
	if programs, err = os.MkdirTemp("", "viewer-test-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer func() { _ = os.RemoveAll(programs) }()
	m.Run()
}

func load(t testing.TB, input compiler.Input) *engine.Sim {
	t.Helper()
	loaded := testkit.Must(library.Load(context.Background(), input, func(content.Hash) bool { return true }))
	t.Cleanup(loaded.Release)
	sim := testkit.Must(engine.NewSim(loaded.Model, configs.Config{}))
	t.Cleanup(sim.Close)
	return sim
}

func sample(t testing.TB, name string) *engine.Sim {
	t.Helper()
	return load(t, compiler.Input{Path: name + ".xml", Text: testkit.Must(samples.XML(name))})
}

func realModel(t testing.TB, path string) *engine.Sim {
	t.Helper()
	return load(t, compiler.Input{Path: testkit.Model(t, path)})
}

func stateOf(sim *engine.Sim) []float64 { return sim.State().Physics.Integration }

func frameOf(sim *engine.Sim) viewer.Frame {
	return viewer.Frame{State: stateOf(sim), Ctrl: sim.State().Ctrl}
}

func advance(sim *engine.Sim, steps int, push *engine.Push) {
	testkit.Must(sim.Apply(&engine.Playback{Spans: []engine.PlaybackSpan{{NSteps: steps, Push: push}}}, nil))
}

func newRenderer(t testing.TB) *viewer.Renderer {
	t.Helper()
	viewertest.NeedRendering(t)
	renderer := viewer.NewRenderer(nil)
	t.Cleanup(renderer.Close)
	return renderer
}

func render(t testing.TB, renderer *viewer.Renderer, sim *engine.Sim, options viewer.Options) image.Image {
	t.Helper()
	picture, err := renderer.Picture(t.Context(), sim.Model, stateOf(sim), options)
	if err != nil {
		t.Fatal(err)
	}
	return testkit.Must(png.Decode(bytes.NewReader(picture.PNG)))
}

// newDisplay makes OpenWindow use a display of the test's own.
func newDisplay(t *testing.T) *viewertest.Display {
	t.Helper()
	display := viewertest.StartDisplay(t)
	viewertest.BuildWindow(t, programs)
	t.Setenv("DISPLAY", display.Name)
	t.Setenv("PATH", programs+string(os.PathListSeparator)+os.Getenv("PATH"))
	return display
}

func open(t *testing.T, sim *engine.Sim, first viewer.Frame) *viewer.Window {
	t.Helper()
	window, err := viewer.OpenWindow(t.Context(), nil, sim.Model, t.Name(), first)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(window.Close)
	return window
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func rendererPIDs(t *testing.T) []int {
	t.Helper()
	return viewertest.Children(t, os.Getpid(), "--internal-renderer")
}
