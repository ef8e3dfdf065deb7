package viewer_test

import (
	"bufio"
	"fmt"
	"image"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/viewertest"
)

var emptySpot = image.Pt(900, 400)

func nextInput(t *testing.T, window *viewer.Window) viewer.Input {
	t.Helper()
	select {
	case input := <-window.Inputs():
		return input
	case <-time.After(patience):
		t.Fatal("no input came")
		return nil
	}
}

// wantInputs takes nil for the closing of the channel.
func wantInputs(t *testing.T, window *viewer.Window, inputs ...viewer.Input) {
	t.Helper()
	for _, want := range inputs {
		if got := nextInput(t, window); got != want {
			t.Fatalf("got the input %#v, want %#v (window error: %v)", got, want, window.Err())
		}
	}
}

func awaitOrange(display *viewertest.Display, what string, holds func(image.Rectangle) bool) (found image.Rectangle) {
	display.Await(what, func(screen image.Image) bool {
		found = viewertest.Find(screen, viewertest.Orange)
		return !found.Empty() && holds(found)
	})
	return found
}

func awaitModel(display *viewertest.Display) image.Rectangle {
	var last image.Rectangle
	return awaitOrange(display, "the model at rest", func(now image.Rectangle) (same bool) {
		same, last = now == last, now
		return same
	})
}

func TestWindowShowsFramesAndMovesItsCamera(t *testing.T) {
	testkit.Slow(t)
	display, sim := newDisplay(t), sample(t, "peg")
	window := open(t, sim, frameOf(sim))
	start := awaitModel(display)

	testkit.Must(sim.Apply(&engine.SetState{Qpos: []float64{0, 0, -0.004}}, nil))
	frame := frameOf(sim)
	frame.RuntimeError = "diverged ± at once"
	window.Show(frame)
	awaitOrange(display, "the peg lower", func(peg image.Rectangle) bool { return peg.Min.Y > start.Min.Y+10 })
	display.Await("a red banner", func(screen image.Image) bool {
		return viewertest.Find(screen, viewertest.Red).Dx() == viewertest.Width
	})

	for name, move := range map[string]func(){
		"orbit":        func() { display.Drag(viewertest.Left, emptySpot, emptySpot.Add(image.Pt(-60, 60)))() },
		"pan":          func() { display.Drag(viewertest.Right, emptySpot, emptySpot.Add(image.Pt(-60, 0)))() },
		"zoom":         func() { display.Click(viewertest.WheelUp, emptySpot, 2) },
		"model camera": func() { display.Keys("bracketright") },
	} {
		home := awaitModel(display)
		move()
		awaitOrange(display, name, func(peg image.Rectangle) bool { return peg != home })
		display.Keys("ctrl+a")
		awaitOrange(display, "the first view after "+name, func(peg image.Rectangle) bool { return peg.In(start.Inset(-40)) && peg.Dx() > start.Dx()-5 })
	}
	for _, key := range []string{"F1", "t"} {
		before := display.Screenshot()
		display.Keys(key)
		display.Await("the effect of "+key, func(screen image.Image) bool { return viewertest.Changed(before, screen) > 0.03 })
	}
}

func TestLiveWindowSendsInputs(t *testing.T) {
	display, sim := newDisplay(t), sample(t, "peg")
	window := open(t, sim, frameOf(sim))
	display.Keys("Left", "equal", "space", "Right", "BackSpace", "period", "Down", "comma")
	wantInputs(t, window, viewer.TogglePause{}, viewer.Step{Delta: 1}, viewer.Reset{},
		viewer.SetControl{Index: 0, Value: 0.002}, viewer.SetControl{Index: 1, Value: -0.002})

	thirdSlider := image.Pt(860, 84)
	display.Drag(viewertest.Left, thirdSlider, image.Pt(viewertest.Width-1, 84))()
	for input := nextInput(t, window); input != (viewer.SetControl{Index: 2, Value: 0.05}); input = nextInput(t, window) {
		if control, isControl := input.(viewer.SetControl); !isControl || control.Index != 2 {
			t.Fatalf("the third slider sent %#v", input)
		}
	}

	display.Keys("ctrl+q")
	wantInputs(t, window, nil)
	if err := window.Err(); err != nil {
		t.Errorf("closing the window is reported as %v", err)
	}
}

func TestTimelineSeeksAndChangesNothing(t *testing.T) {
	display, sim := newDisplay(t), sample(t, "peg")
	frame := frameOf(sim)
	frame.Timeline = &viewer.Timeline{Steps: 1000, Speed: 1}
	window := open(t, sim, frame)
	display.Keys("period", "Left", "Right", "minus", "equal", "End", "BackSpace")
	display.Click(viewertest.Left, image.Pt(viewertest.Width/2, viewertest.Height-10), 1)
	wantInputs(t, window, viewer.Step{Delta: -1}, viewer.Step{Delta: 1}, viewer.SetSpeed{Speed: 0.5}, viewer.SetSpeed{Speed: 2},
		viewer.Seek{Step: 1000}, viewer.Seek{}, viewer.Seek{Step: 500})
}

func TestMouseLiftsABoxAndHoldsItStill(t *testing.T) {
	testkit.Slow(t)
	display, sim := newDisplay(t), sample(t, "box_drop")
	window := open(t, sim, frameOf(sim))
	falling := awaitModel(display)
	advance(sim, 500, nil)
	window.Show(frameOf(sim))
	awaitOrange(display, "the box on the floor", func(box image.Rectangle) bool { return box.Min.Y > falling.Max.Y })
	box := viewertest.Centre(awaitModel(display))
	release := display.Drag(viewertest.Right, box, box.Sub(image.Pt(0, 150)), "ctrl")

	const tick, ticks = 10 * time.Millisecond, 200
	var held *engine.Push
	pushes, start := 0, time.Now()
	for range ticks {
		time.Sleep(tick)
		for len(window.Inputs()) > 0 {
			push := (<-window.Inputs()).(viewer.Push)
			held, pushes = &engine.Push{Body: sim.Model.Bodies.Names[push.Body], Wrench: push.Wrench}, pushes+1
			if text := fmt.Sprint(push.Wrench); len(text) > 30 {
				t.Errorf("the wrench %s is not rounded", text)
			}
		}
		advance(sim, int(tick.Seconds()/sim.Model.Timestep), held)
		window.Show(frameOf(sim))
	}
	if rate := float64(pushes) / time.Since(start).Seconds(); rate > 34 {
		t.Errorf("%.0f pushes came a second", rate)
	}
	if height, speed := stateOf(sim)[3], stateOf(sim)[10]; height < 0.25 || height > 0.45 || math.Abs(speed) > 0.05 {
		t.Errorf("the box is at %.3f m and %.3f m/s, want it still at about 0.35 m", height, speed)
	}
	release()
	for input := nextInput(t, window); input != (viewer.Release{}); input = nextInput(t, window) {
		if _, isPush := input.(viewer.Push); !isPush {
			t.Fatalf("got %#v before the release", input)
		}
	}
}

func TestStalledOrKilledWindowCostsOnlyItself(t *testing.T) {
	display, sim := newDisplay(t), sample(t, "peg")
	window := open(t, sim, frameOf(sim))
	pid := display.WindowPID()
	sendSignal(t, pid, syscall.SIGSTOP)
	for range 100_000 { // far more than a pipe holds
		window.Show(frameOf(sim))
	}
	sendSignal(t, pid, syscall.SIGKILL)
	wantInputs(t, window, nil)
	wantError(t, window.Err(), "killed")

	window = open(t, sim, frameOf(sim))
	pid = display.WindowPID()
	window.Close()
	window.Close()
	window.Show(frameOf(sim))
	wantInputs(t, window, nil)
	if window.Err() != nil || syscall.Kill(pid, 0) == nil {
		t.Errorf("after Close the error is %v, and process %d may remain", window.Err(), pid)
	}
}

func sendSignal(t *testing.T, pid int, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		t.Fatal(err)
	}
}

func TestChildrenEndWithAKilledParent(t *testing.T) {
	const role = "VIEWER_TEST_PARENT"
	if os.Getenv(role) != "" {
		sim, renderer := sample(t, "peg"), newRenderer(t)
		open(t, sim, frameOf(sim))
		render(t, renderer, sim, viewer.Options{})
		fmt.Println("ready")
		time.Sleep(patience)
		return
	}
	viewertest.NeedRendering(t)
	newDisplay(t)
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), role+"=1", "TMPDIR="+t.TempDir())
	output := bufio.NewReader(testkit.Must(parent.StdoutPipe()))
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := output.ReadString('\n')
	pids := viewertest.Children(t, parent.Process.Pid, "--internal-")
	sendSignal(t, parent.Process.Pid, syscall.SIGKILL)
	_ = parent.Wait()
	if line != "ready\n" || len(pids) != 2 {
		t.Fatalf("the parent wrote %q and had the children %v", line, pids)
	}
	for _, pid := range pids {
		testkit.Await(t, "process "+strconv.Itoa(pid)+" ended", func() bool { return viewertest.CommandLine(pid) == "" })
	}
}

func TestOpenWindowSaysWhatIsMissing(t *testing.T) {
	sim := sample(t, "peg")
	failure := func() error {
		_, err := viewer.OpenWindow(t.Context(), nil, sim.Model, "", frameOf(sim))
		return err
	}
	_, err := viewer.OpenWindow(t.Context(), nil, sim.Model, "", viewer.Frame{})
	wantError(t, err, "the state has 0 numbers")

	t.Run("no such screen", func(t *testing.T) {
		screen := newDisplay(t).Name + ".7"
		t.Setenv("DISPLAY", screen)
		wantError(t, failure(), "no OpenGL window", screen, "mujoco_render")
	})

	t.Setenv("DISPLAY", "unused")
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	wantError(t, failure(), "mujoco-mcp-viewer is neither in", "make build", "mujoco_render")

	script := "#!/bin/sh\necho 'libGL.so.1: cannot open shared object file' >&2\nexit 127\n"
	if err := os.WriteFile(filepath.Join(folder, viewer.WindowProgram), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	wantError(t, failure(), "libGL.so.1", "Install", "libgl1")

	t.Setenv("DISPLAY", "")
	wantError(t, failure(), "no display", "xvfb", "mujoco_render")
}
