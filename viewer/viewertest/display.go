package viewertest

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/tests/testkit"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/child"
)

// The size of the screen, which the window fills exactly: a pixel of one is that pixel of the other.
const (
	Width  = child.WindowWidth
	Height = child.WindowHeight
)

// Button is a button of the mouse.
type Button string

// The buttons, as X11 numbers them.
const (
	Left    Button = "1"
	Right   Button = "3"
	WheelUp Button = "4"
)

// Display is an X server that lasts until its test ends. Its methods fail the test on any error.
type Display struct {
	// Name is the value for DISPLAY.
	Name   string
	t      testing.TB
	folder string
}

// StartDisplay starts Xvfb on a free display.
func StartDisplay(t testing.TB) *Display {
	t.Helper()
	NeedPrograms(t, "Xvfb", "xdotool")
	NeedLibraries(t, "libGLX_mesa.so*")
	d := &Display{t: t, folder: t.TempDir()}
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", fmt.Sprintf("%dx%dx24", Width, Height),
		"-fbdir", d.folder, "-nolisten", "tcp", "-nocursor", "-noreset", "-r") // -r: a held key does not repeat
	output, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatalf("starting Xvfb: %v", err)
	}
	stop := func() { _ = server.Process.Signal(syscall.SIGTERM) }
	t.Cleanup(func() {
		stop()
		_ = server.Wait()
	})
	defer time.AfterFunc(testkit.Patience, stop).Stop()
	var number int
	if _, err := fmt.Fscanln(output, &number); err != nil {
		t.Fatalf("Xvfb named no display: %v", err)
	}
	d.Name = ":" + strconv.Itoa(number)
	return d
}

func (d *Display) xdotool(args ...string) string {
	d.t.Helper()
	command := exec.Command("xdotool", args...)
	command.Env = append(os.Environ(), "DISPLAY="+d.Name)
	output, err := command.CombinedOutput()
	if err != nil {
		d.t.Fatalf("xdotool %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return strings.TrimSpace(string(output))
}

// Keys presses keys in turn, by their X11 names: "space", "Right", "BackSpace", "period", "ctrl+q".
func (d *Display) Keys(keys ...string) {
	d.t.Helper()
	d.xdotool(append([]string{"key"}, keys...)...)
}

// MoveTo moves the pointer.
func (d *Display) MoveTo(pixel image.Point) {
	d.t.Helper()
	d.xdotool("mousemove", strconv.Itoa(pixel.X), strconv.Itoa(pixel.Y))
}

// Click clicks a number of times, fast enough for two to be a double click.
func (d *Display) Click(button Button, pixel image.Point, times int) {
	d.t.Helper()
	d.MoveTo(pixel)
	d.xdotool("click", "--repeat", strconv.Itoa(times), "--delay", "10", string(button))
}

// Drag presses a button with modifiers such as "ctrl" and moves the pointer. They stay down until release is called.
func (d *Display) Drag(button Button, from, to image.Point, modifiers ...string) (release func()) {
	d.t.Helper()
	down, up := []string{"mousedown", string(button)}, []string{"mouseup", string(button)}
	for _, modifier := range modifiers {
		down, up = append([]string{"keydown", modifier}, down...), append(up, "keyup", modifier)
	}
	d.MoveTo(from)
	d.xdotool(down...)
	d.MoveTo(to)
	return func() {
		d.t.Helper()
		d.xdotool(up...)
	}
}

// WindowPID is the id of the process whose window is on the display.
func (d *Display) WindowPID() int {
	d.t.Helper()
	pid, err := strconv.Atoi(d.xdotool("getwindowfocus", "getwindowpid"))
	if err != nil {
		d.t.Fatal(err)
	}
	return pid
}

// Screenshot returns what is on the screen, which during a redraw can be parts of two pictures.
func (d *Display) Screenshot() image.Image {
	d.t.Helper()
	// The file is an XWD header and then the pixels, as blue, green, red and a spare byte.
	dump, err := os.ReadFile(filepath.Join(d.folder, "Xvfb_screen0"))
	if err != nil {
		d.t.Fatal(err)
	}
	const colourCountOffset, colourBytes = 76, 12
	pixels := dump[binary.BigEndian.Uint32(dump)+colourBytes*binary.BigEndian.Uint32(dump[colourCountOffset:]):]
	picture := image.NewRGBA(image.Rect(0, 0, Width, Height))
	for i := range Width * Height {
		picture.SetRGBA(i%Width, i/Width, color.RGBA{pixels[4*i+2], pixels[4*i+1], pixels[4*i], 0xff})
	}
	return picture
}

// Await takes screenshots until one shows what is described, and returns it.
func (d *Display) Await(what string, shows func(image.Image) bool) image.Image {
	d.t.Helper()
	var picture image.Image
	testkit.Await(d.t, "the screen to show "+what, func() bool {
		picture = d.Screenshot()
		return shows(picture)
	})
	return picture
}
