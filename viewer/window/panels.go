//go:build window

package window

import (
	"fmt"
	"image"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

var (
	liveHelp = []entry{
		{"Space", "run or pause"},
		{"Right", "one step"},
		{"Backspace", "reset"},
		{"Ctrl + right drag", "push the body (Shift: level)"},
		{"Ctrl + left drag", "twist the body"},
		{"Up  Down", "choose a control"},
		{"Comma  Period", "lower, raise it"},
	}
	timelineHelp = []entry{
		{"Space", "play or pause"},
		{"Left  Right", "one step back or on"},
		{"Home  End", "first or last step"},
		{"-  =", "slower, faster"},
	}
	viewHelp = []entry{
		{"Left drag, right drag", "orbit, pan (Shift: level)"},
		{"Wheel, middle drag", "zoom"},
		{"Double click", "select a body"},
		{"Right double click", "centre there (Ctrl: follow)"},
		{"[  ]  Esc", "model cameras, free camera"},
		{"Ctrl + A", "frame the model"},
		{"C  F", "contact points, forces"},
		{"T  J  0 to 5", "transparency, joints, groups"},
		{"S  R  W", "shadows, reflections, wireframe"},
		{"Tab", "show or hide the controls"},
		{"Ctrl + Q", "close the window"},
	}
)

func (w *window) drawPanels(canvas scene.Canvas) {
	gap := margin(canvas)
	status := drawTable(canvas, image.Pt(gap, gap), w.status(canvas))
	if w.help {
		help := liveHelp
		if w.frame.Timeline != nil {
			help = timelineHelp
		}
		drawTable(canvas, image.Pt(gap, status.Max.Y+gap), slices.Concat(help, viewHelp))
	}
	w.drawError(canvas)
}

func (w *window) status(canvas scene.Canvas) []entry {
	frame := w.frame
	entries := []entry{{"Time", fmt.Sprintf("%.3f s", w.scene.Time())}, {"Clock", "paused"}}
	if frame.Running {
		entries[1].value = fmt.Sprintf("%.2fx real time", frame.RealTimeFactor)
	}
	if timeline := frame.Timeline; timeline != nil {
		entries = append(entries, entry{"Step", fmt.Sprintf("%d of %d", timeline.Step, timeline.Steps)})
		entries = append(entries, entry{"Speed", fmt.Sprintf("%.3gx", timeline.Speed)})
	}
	label := "Guard"
	for _, line := range wrap(canvas, frame.Guard, canvas.Size.X/3) {
		entries, label = append(entries, entry{label, line}), ""
	}
	if camera := w.scene.Camera(); camera != scene.FreeCamera {
		entries = append(entries, entry{"Camera", w.names.Cameras[camera]})
	}
	if body := w.scene.Selected(); w.scene.Movable(body) {
		entries = append(entries, entry{"Body", w.names.Bodies[body]})
	} else if body != 0 {
		entries = append(entries, entry{"Body", w.names.Bodies[body] + " (fixed)"})
	}
	if w.notice != "" {
		entries = append(entries, entry{"View", w.notice})
	}
	return append(entries, entry{"Help", "F1"})
}

// drawError draws the runtime error as a banner along the bottom.
func (w *window) drawError(canvas scene.Canvas) {
	line, gap := canvas.LineHeight(), margin(canvas)
	lines := wrap(canvas, w.frame.RuntimeError, canvas.Size.X-2*gap)
	if len(lines) == 0 {
		return
	}
	strip, _ := w.layTimeline(canvas)
	top := strip.Min.Y - len(lines)*line - gap
	canvas.Fill(image.Rect(0, top-gap, canvas.Size.X, strip.Min.Y), errorPaint)
	for i, text := range lines {
		canvas.Text(image.Rect(gap, top+i*line, canvas.Size.X, top+(i+1)*line), scene.Left, text, brightInk)
	}
}
