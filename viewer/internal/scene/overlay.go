package scene

// #include <mujoco/mujoco.h>
import "C"

import (
	"image"
	"image/color"
	"strings"
	"unsafe"
)

// Align places text in its box.
type Align int

// The ways to align text.
const (
	Left Align = iota
	Right
)

// Canvas draws flat shapes and text over a picture, in pixels from its top left corner.
type Canvas struct {
	Size    image.Point
	context *C.mjrContext
}

// Canvas returns the canvas of a window's picture.
func (s *Scene) Canvas(size image.Point) Canvas { return Canvas{size, s.context} }

// LineHeight is the height of a line of text with its spacing.
func (c Canvas) LineHeight() int { return int(c.context.charHeight) * 4 / 3 }

// TextWidth measures one line.
func (c Canvas) TextWidth(text string) (width int) {
	for _, letter := range drawable(text) {
		width += int(c.context.charWidth[letter])
	}
	return width
}

// Fill paints a box.
func (c Canvas) Fill(box image.Rectangle, paint color.NRGBA) {
	C.mjr_label(c.rect(box), C.mjFONT_NORMAL, nil,
		level(paint.R), level(paint.G), level(paint.B), level(paint.A), 0, 0, 0, c.context)
}

// Text writes one line, centred in the box's height.
func (c Canvas) Text(box image.Rectangle, align Align, text string, ink color.NRGBA) {
	width := c.TextWidth(text) + 2 // MuJoCo drops text that starts on the very edge
	if align == Right {
		box.Min.X = box.Max.X - width
	}
	box.Max.X = box.Min.X + width
	letters := append([]byte(drawable(text)), 0)
	C.mjr_label(c.rect(box), C.mjFONT_NORMAL, (*C.char)(unsafe.Pointer(&letters[0])),
		0, 0, 0, 0, level(ink.R), level(ink.G), level(ink.B), c.context)
}

func (c Canvas) rect(box image.Rectangle) C.mjrRect {
	return C.mjrRect{
		left: C.int(box.Min.X), bottom: C.int(c.Size.Y - box.Max.Y), width: C.int(box.Dx()), height: C.int(box.Dy()),
	}
}

func level(channel uint8) C.float { return C.float(channel) / 255 }

// drawable keeps to printable ASCII, beyond which MuJoCo reads past the end of its font.
func drawable(text string) string {
	return strings.Map(func(letter rune) rune {
		if letter < ' ' || letter > '~' {
			return '?'
		}
		return letter
	}, text)
}
