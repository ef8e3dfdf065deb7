//go:build window

package window

import (
	"image"
	"image/color"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

var (
	panelPaint = color.NRGBA{16, 19, 25, 205}
	errorPaint = color.NRGBA{140, 24, 24, 235}
	trackPaint = color.NRGBA{88, 94, 106, 255}
	dimInk     = color.NRGBA{165, 172, 184, 255}
	brightInk  = color.NRGBA{255, 255, 255, 255}
	accentInk  = color.NRGBA{96, 170, 255, 255}
)

// entry is a line of a table.
type entry struct{ label, value string }

func margin(canvas scene.Canvas) int { return canvas.LineHeight() / 2 }

// drawTable draws a panel from its top left corner, and returns its box.
func drawTable(canvas scene.Canvas, corner image.Point, entries []entry) image.Rectangle {
	var labels, values []string
	for _, e := range entries {
		labels, values = append(labels, e.label), append(values, e.value)
	}
	line, gap := canvas.LineHeight(), margin(canvas)
	indent := widest(canvas, labels) + line
	panel := image.Rect(0, 0, indent+widest(canvas, values)+2*gap, len(entries)*line+2*gap).Add(corner)
	canvas.Fill(panel, panelPaint)
	for i, e := range entries {
		box := image.Rect(gap, gap+i*line, gap+indent, gap+(i+1)*line).Add(corner)
		canvas.Text(box, scene.Left, e.label, dimInk)
		canvas.Text(box.Add(image.Pt(indent, 0)), scene.Left, e.value, brightInk)
	}
	return panel
}

func widest(canvas scene.Canvas, texts []string) (width int) {
	for _, text := range texts {
		width = max(width, canvas.TextWidth(text))
	}
	return width
}

// fit cuts text from its start, since a model's names tend to differ at their ends.
func fit(canvas scene.Canvas, text string, width int) string {
	for text != "" && canvas.TextWidth(text) > width {
		text = text[1:]
	}
	return text
}

// wrap breaks text between words.
func wrap(canvas scene.Canvas, text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && canvas.TextWidth(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
