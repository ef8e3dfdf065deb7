//go:build window

package window

import (
	"image"
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

const (
	doubleClickTime   = 400 * time.Millisecond
	doubleClickPixels = 4
	zoomPerNotch      = 0.05
)

type mouse struct {
	pixel image.Point
	// drag handles each movement, in picture heights, until the button of press comes up. It may be nil.
	drag  func(dx, dy float64)
	press press
	// slide is the newest input from a slider or the timeline, if it is not sent yet.
	slide viewer.Input
}

type press struct {
	button glfw.MouseButton
	pixel  image.Point
	time   time.Time
}

func (p press) repeats(last press) bool {
	near := image.Rectangle{last.pixel, last.pixel}.Inset(-doubleClickPixels)
	return p.button == last.button && p.pixel.In(near) && p.time.Sub(last.time) < doubleClickTime
}

func (w *window) toPixels(x, y float64) image.Point {
	width, _ := w.glfw.GetSize()
	density := float64(w.size().X) / float64(max(width, 1))
	return image.Pt(int(x*density), int(y*density))
}

func (w *window) onMove(_ *glfw.Window, x, y float64) {
	from := w.mouse.pixel
	w.mouse.pixel = w.toPixels(x, y)
	if w.mouse.drag != nil {
		moved, height := w.mouse.pixel.Sub(from), float64(w.size().Y)
		w.mouse.drag(float64(moved.X)/height, float64(moved.Y)/height)
		w.stale = true
	}
}

func (w *window) onScroll(_ *glfw.Window, _, notches float64) {
	if w.mouse.pixel.In(w.layControls(w.canvas()).panel) {
		w.chooseControl(-int(notches))
	} else {
		w.scene.MoveCamera(scene.Zoom, 0, zoomPerNotch*notches)
	}
	w.stale = true
}

func (w *window) onButton(_ *glfw.Window, button glfw.MouseButton, action glfw.Action, mods glfw.ModifierKey) {
	w.endDrag()
	if action != glfw.Press {
		return
	}
	last := w.mouse.press
	w.mouse.press = press{button, w.mouse.pixel, time.Now()}
	control, shift := mods&glfw.ModControl != 0, mods&glfw.ModShift != 0
	motion := motionOf(button, shift)
	switch {
	case button == glfw.MouseButtonLeft && (w.grabTimeline() || w.grabSlider()):
		w.mouse.drag(0, 0)
	case w.mouse.press.repeats(last):
		w.doubleClick(button, control)
	case control && motion != scene.Zoom:
		w.grabBody(motion)
	default:
		w.mouse.drag = func(dx, dy float64) { w.scene.MoveCamera(motion, dx, dy) }
	}
}

func motionOf(button glfw.MouseButton, shift bool) scene.Motion {
	switch {
	case button == glfw.MouseButtonLeft && shift:
		return scene.Roll
	case button == glfw.MouseButtonLeft:
		return scene.Turn
	case button == glfw.MouseButtonRight && shift:
		return scene.MoveHorizontal
	case button == glfw.MouseButtonRight:
		return scene.MoveVertical
	}
	return scene.Zoom
}

func (w *window) doubleClick(button glfw.MouseButton, control bool) {
	switch body, point := w.scene.Pick(w.mouse.pixel, w.size()); {
	case button == glfw.MouseButtonLeft:
		w.scene.Select(body)
	case control && body > 0:
		w.scene.Track(body)
	case body >= 0:
		w.scene.LookAt(point)
	}
}

// grabBody holds the selected body or, if there is none, the one under the pointer.
func (w *window) grabBody(motion scene.Motion) {
	if w.scene.Selected() == 0 {
		body, _ := w.scene.Pick(w.mouse.pixel, w.size())
		w.scene.Select(body)
	}
	if w.frame.Timeline == nil && w.scene.Movable(w.scene.Selected()) {
		w.scene.Grab(motion == scene.Turn || motion == scene.Roll)
		w.mouse.drag = func(dx, dy float64) { w.sender.aim(w.scene.MoveGrip(motion, dx, dy)) }
	}
}

func (w *window) endDrag() {
	w.mouse.drag, w.stale = nil, true
	w.scene.LetGo()
	w.sender.aim(nil)
	w.sendSlide()
}

// sendSlide reports whether there was one to send.
func (w *window) sendSlide() bool {
	slide := w.mouse.slide
	if slide != nil {
		w.mouse.slide = nil
		w.sender.send(slide)
	}
	return slide != nil
}
