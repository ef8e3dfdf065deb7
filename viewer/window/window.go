//go:build window

// Package window is the process behind viewer.Window: it draws frames and sends inputs, and never
// steps the physics. It links GLFW, X11 and OpenGL, so it builds only with the tag "window".
package window

import (
	"image"
	"os"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/child"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

const minDrawInterval = time.Second / 60

// window belongs to the main thread, apart from latest and sender.
type window struct {
	glfw  *glfw.Window
	scene *scene.Scene
	names child.Opening

	sender *sender
	latest atomic.Pointer[viewer.Frame]
	frame  *viewer.Frame // what is drawn
	stale  bool          // the picture on screen is out of date

	mouse    mouse
	controls controls
	help     bool
	// notice names the last display option that changed.
	notice string
}

// RunIfChild shows a window until it is closed and then exits, if viewer.OpenWindow started this
// process. Call it on the main thread.
func RunIfChild() {
	if len(os.Args) == 2 && os.Args[1] == child.WindowFlag {
		child.Serve(run)
	}
}

func run(parent *child.Parent) (err error) {
	w := &window{names: child.Receive[child.Opening](parent)}
	w.latest.Store(new(child.Receive[viewer.Frame](parent)))
	if w.scene, err = scene.Open(parent.TakeModel()); err != nil {
		return err
	}
	w.sender = &sender{parent: parent, spring: w.scene.NewSpring()}
	w.controls.ranges = w.scene.ControlRanges()
	var listening atomic.Bool
	go w.receiveFrames(parent, &listening)

	var accelerated bool
	if w.glfw, accelerated, err = openDisplay(w.names.Title); err != nil {
		return err
	}
	contentScale, _ := w.glfw.GetContentScale()
	w.scene.AttachWindow(float64(contentScale), accelerated)
	w.takeFrame()
	w.frameModel()
	w.draw()
	parent.Send(true)
	w.listen()
	listening.Store(true)
	for !w.glfw.ShouldClose() {
		w.turn()
	}
	return nil
}

// receiveFrames keeps up with the parent however slow the drawing is.
func (w *window) receiveFrames(parent *child.Parent, listening *atomic.Bool) {
	for {
		frame := new(child.Receive[viewer.Frame](parent))
		if reflect.DeepEqual(frame, w.latest.Load()) {
			continue
		}
		w.latest.Store(frame)
		w.sender.push(frame.State)
		if listening.Load() {
			glfw.PostEmptyEvent()
		}
	}
}

func (w *window) listen() {
	w.glfw.SetRefreshCallback(func(*glfw.Window) { w.stale = true })
	w.glfw.SetFramebufferSizeCallback(func(*glfw.Window, int, int) { w.stale = true })
	w.glfw.SetKeyCallback(w.onKey)
	w.glfw.SetCharCallback(w.onCharacter)
	w.glfw.SetMouseButtonCallback(w.onButton)
	w.glfw.SetCursorPosCallback(w.onMove)
	w.glfw.SetScrollCallback(w.onScroll)
	w.mouse.pixel = w.toPixels(w.glfw.GetCursorPos())
}

// turn sleeps until something happens, and draws if that changed the picture.
func (w *window) turn() {
	if w.frame == w.latest.Load() {
		glfw.WaitEvents()
	} else {
		glfw.PollEvents()
	}
	start, interval := time.Now(), minDrawInterval
	if w.sendSlide() {
		interval = minInputInterval
	}
	w.takeFrame()
	if w.stale {
		w.draw()
	}
	time.Sleep(interval - time.Since(start))
}

func (w *window) takeFrame() {
	if frame := w.latest.Load(); frame != w.frame {
		w.frame, w.stale = frame, true
		w.scene.SetState(frame.State)
	}
}

func (w *window) draw() {
	w.stale = false
	if w.glfw.GetAttrib(glfw.Iconified) == glfw.True {
		return
	}
	canvas := w.canvas()
	w.scene.Draw(canvas.Size)
	w.drawControls(canvas)
	w.drawTimeline(canvas)
	w.drawPanels(canvas)
	w.glfw.SwapBuffers()
}

func (w *window) frameModel() { w.scene.Frame(w.scene.Bounds(), w.size()) }

func (w *window) canvas() scene.Canvas { return w.scene.Canvas(w.size()) }

// size is in pixels, and never zero.
func (w *window) size() image.Point {
	width, height := w.glfw.GetFramebufferSize()
	return image.Pt(max(width, 1), max(height, 1))
}
