//go:build window

package window

import (
	"image"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

// layTimeline returns the strip along the bottom edge, which has no height without a timeline, and the bar in it.
func (w *window) layTimeline(canvas scene.Canvas) (strip image.Rectangle, track bar) {
	strip = image.Rect(0, canvas.Size.Y, canvas.Size.X, canvas.Size.Y)
	if w.frame.Timeline != nil {
		strip.Min.Y -= 3 * canvas.LineHeight() / 2
	}
	return strip, bar{image.Rect(canvas.LineHeight(), strip.Min.Y, strip.Max.X-canvas.LineHeight(), strip.Max.Y)}
}

func (w *window) drawTimeline(canvas scene.Canvas) {
	if timeline := w.frame.Timeline; timeline != nil {
		strip, track := w.layTimeline(canvas)
		canvas.Fill(strip, panelPaint)
		track.draw(canvas, float64(timeline.Step)/float64(max(timeline.Steps, 1)))
	}
}

// grabTimeline starts scrubbing, if the pointer is on the timeline.
func (w *window) grabTimeline() bool {
	strip, track := w.layTimeline(w.canvas())
	if !w.mouse.pixel.In(strip) {
		return false
	}
	steps := float64(w.frame.Timeline.Steps)
	w.mouse.drag = func(_, _ float64) {
		w.mouse.slide = viewer.Seek{Step: int64(math.Round(steps * track.fractionAt(w.mouse.pixel)))}
	}
	return true
}
