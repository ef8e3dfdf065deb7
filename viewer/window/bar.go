//go:build window

package window

import (
	"image"

	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

// bar is the box of a slider or of the timeline, which stands for 0 at its left and 1 at its right.
type bar struct{ image.Rectangle }

func (b bar) fractionAt(pixel image.Point) float64 {
	return unit(float64(pixel.X-b.Min.X) / float64(max(b.Dx(), 1)))
}

func (b bar) draw(canvas scene.Canvas, fraction float64) {
	x, middle, thickness := b.Min.X+int(unit(fraction)*float64(b.Dx())), (b.Min.Y+b.Max.Y)/2, canvas.LineHeight()/10
	canvas.Fill(image.Rect(b.Min.X, middle-thickness, b.Max.X, middle+thickness), trackPaint)
	canvas.Fill(image.Rect(b.Min.X, middle-thickness, x, middle+thickness), accentInk)
	canvas.Fill(image.Rect(x-thickness, middle-3*thickness, x+thickness, middle+3*thickness), brightInk)
}

func unit(fraction float64) float64 { return min(max(fraction, 0), 1) }
