//go:build window

package window

import (
	"fmt"
	"image"

	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

const (
	nudgesPerRange = 50
	// The sliders' columns, in line heights.
	maxNameWidth, sliderWidth, valueWidth = 8, 6, 3
)

// controls is the panel of sliders at the top right. It scrolls to keep the chosen one in view.
type controls struct {
	ranges      [][2]float64
	chosen, top int
	hidden      bool
}

type controlsLayout struct {
	panel image.Rectangle
	rows  []controlRow
}

type controlRow struct {
	index       int
	name, value image.Rectangle
	slider      bar
}

func (w *window) controlCount() int { return min(len(w.controls.ranges), len(w.frame.Ctrl)) }

func (w *window) layControls(canvas scene.Canvas) (layout controlsLayout) {
	c, line, gap := &w.controls, canvas.LineHeight(), margin(canvas)
	count := min(w.controlCount(), canvas.Size.Y*3/4/line)
	if c.hidden || count == 0 {
		return layout
	}
	c.top = min(max(c.top, c.chosen-count+1), c.chosen, w.controlCount()-count)
	valueEnd := canvas.Size.X - 2*gap
	sliderEnd := valueEnd - valueWidth*line
	sliderStart := sliderEnd - sliderWidth*line
	nameStart := sliderStart - gap - min(widest(canvas, w.names.Controls), maxNameWidth*line)
	for row := range count {
		y := 2*gap + row*line
		layout.rows = append(layout.rows, controlRow{
			index: c.top + row, name: image.Rect(nameStart, y, sliderStart-gap, y+line),
			slider: bar{image.Rect(sliderStart, y, sliderEnd, y+line)}, value: image.Rect(sliderEnd, y, valueEnd, y+line),
		})
	}
	layout.panel = image.Rect(nameStart, 2*gap, valueEnd, 2*gap+count*line).Inset(-gap)
	return layout
}

func (w *window) drawControls(canvas scene.Canvas) {
	layout := w.layControls(canvas)
	canvas.Fill(layout.panel, panelPaint)
	for _, row := range layout.rows {
		value, limits, ink := w.frame.Ctrl[row.index], w.controls.ranges[row.index], dimInk
		if row.index == w.controls.chosen {
			ink = brightInk
		}
		canvas.Text(row.name, scene.Left, fit(canvas, w.names.Controls[row.index], row.name.Dx()), ink)
		row.slider.draw(canvas, (value-limits[0])/(limits[1]-limits[0]))
		canvas.Text(row.value, scene.Right, fmt.Sprintf("%.3g", value), ink)
	}
}

// grabSlider starts sliding, if the pointer is on a slider that can change.
func (w *window) grabSlider() bool {
	for _, row := range w.layControls(w.canvas()).rows {
		if w.frame.Timeline == nil && w.mouse.pixel.In(row.slider.Rectangle) {
			limits := w.controls.ranges[row.index]
			w.controls.chosen = row.index
			w.mouse.drag = func(_, _ float64) {
				w.mouse.slide = w.controls.set(limits[0]+row.slider.fractionAt(w.mouse.pixel)*(limits[1]-limits[0]), limits)
			}
			return true
		}
	}
	return false
}

func (w *window) chooseControl(delta int) {
	w.controls.chosen = max(min(w.controls.chosen+delta, w.controlCount()-1), 0)
}

func (w *window) nudgeControl(direction float64) {
	if w.frame.Timeline != nil || w.controls.chosen >= w.controlCount() {
		return
	}
	value, limits := w.frame.Ctrl[w.controls.chosen], w.controls.ranges[w.controls.chosen]
	nudged := value + direction*(limits[1]-limits[0])/nudgesPerRange
	// A command from beyond the slider's ends must not jump to them.
	w.sender.send(w.controls.set(nudged, [2]float64{min(limits[0], value), max(limits[1], value)}))
}

// set is the input that gives the chosen control a value, rounded and within limits.
func (c *controls) set(value float64, limits [2]float64) viewer.SetControl {
	value = rounded(value, c.ranges[c.chosen][1]-c.ranges[c.chosen][0])
	return viewer.SetControl{Index: c.chosen, Value: min(max(value, limits[0]), limits[1])}
}
