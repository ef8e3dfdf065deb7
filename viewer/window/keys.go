//go:build window

package window

import (
	"unicode"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

const minSpeed, maxSpeed = 1.0 / 64, 64

func (w *window) onKey(_ *glfw.Window, key glfw.Key, _ int, action glfw.Action, mods glfw.ModifierKey) {
	if action == glfw.Release {
		return
	}
	timeline, first, control := w.frame.Timeline, action == glfw.Press, mods&glfw.ModControl != 0
	switch {
	case key == glfw.KeySpace && first:
		w.sender.send(viewer.TogglePause{})
	case key == glfw.KeyRight:
		w.sender.send(viewer.Step{Delta: 1})
	case key == glfw.KeyLeft && timeline != nil:
		w.sender.send(viewer.Step{Delta: -1})
	case (key == glfw.KeyBackspace || key == glfw.KeyHome) && timeline != nil:
		w.sender.send(viewer.Seek{})
	case key == glfw.KeyEnd && timeline != nil:
		w.sender.send(viewer.Seek{Step: timeline.Steps})
	case key == glfw.KeyBackspace && first:
		w.sender.send(viewer.Reset{})
	case key == glfw.KeyQ && control:
		w.glfw.SetShouldClose(true)
	case w.changeView(key, control):
		w.stale = true
	}
}

// changeView handles the keys that concern only the window, and reports whether key is one.
func (w *window) changeView(key glfw.Key, control bool) bool {
	switch {
	case key == glfw.KeyF1:
		w.help = !w.help
	case key == glfw.KeyTab:
		w.controls.hidden = !w.controls.hidden
	case key == glfw.KeyUp:
		w.chooseControl(-1)
	case key == glfw.KeyDown:
		w.chooseControl(1)
	case key == glfw.KeyEscape:
		w.scene.SetCamera(scene.FreeCamera)
	case key == glfw.KeyA && control:
		w.frameModel()
	default:
		return false
	}
	return true
}

// onCharacter handles the keys that print, whose places depend on the keyboard's layout.
func (w *window) onCharacter(_ *glfw.Window, character rune) {
	switch character {
	case '-':
		w.scaleSpeed(0.5)
	case '=', '+':
		w.scaleSpeed(2)
	case ',':
		w.nudgeControl(-1)
	case '.':
		w.nudgeControl(1)
	case '[':
		w.cycleCamera(-1)
	case ']':
		w.cycleCamera(1)
	default:
		if name, on := w.scene.Toggle(unicode.ToUpper(character)); on {
			w.notice, w.stale = name+" on", true
		} else if name != "" {
			w.notice, w.stale = name+" off", true
		}
	}
}

func (w *window) scaleSpeed(factor float64) {
	if timeline := w.frame.Timeline; timeline != nil {
		w.sender.send(viewer.SetSpeed{Speed: min(max(timeline.Speed*factor, minSpeed), maxSpeed)})
	}
}

func (w *window) cycleCamera(delta int) {
	count := len(w.names.Cameras) + 1
	w.scene.SetCamera((w.scene.Camera()-scene.FreeCamera+delta+count)%count + scene.FreeCamera)
	w.stale = true
}
