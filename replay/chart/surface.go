package chart

import (
	"bytes"
	"fmt"
	"html"
	"math"

	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
)

// surface is something to draw on, in pixels from the top left corner.
type surface interface {
	line(pen pen, points ...point)
	ring(pen pen, centre point, radius float64)
	// text writes on a baseline, with its start, middle or end at a point.
	text(at point, size float64, align anchor, text string)
}

type pen struct {
	colour string
	width  float64
	dashed bool
}

const dashLength, dashGap = 7, 4

type anchor string

const start, middle, end anchor = "start", "middle", "end"

type raster struct {
	*gg.Context
	font *opentype.Font
	err  error
}

func newRaster(width, height int) (*raster, error) {
	font, err := opentype.Parse(goregular.TTF)
	r := &raster{Context: gg.NewContext(width, height), font: font}
	r.SetHexColor("#fff")
	r.Clear()
	return r, err
}

func (r *raster) stroke(pen pen) {
	r.SetHexColor(pen.colour)
	r.SetLineWidth(pen.width)
	if r.SetDash(); pen.dashed {
		r.SetDash(dashLength, dashGap)
	}
	r.Stroke()
}

func (r *raster) line(pen pen, points ...point) {
	for _, p := range points {
		r.LineTo(p.X, p.Y)
	}
	r.stroke(pen)
}

func (r *raster) ring(pen pen, centre point, radius float64) {
	r.DrawCircle(centre.X, centre.Y, radius)
	r.stroke(pen)
}

func (r *raster) text(at point, size float64, align anchor, text string) {
	face, err := opentype.NewFace(r.font, &opentype.FaceOptions{Size: size, DPI: 72})
	if err != nil {
		r.err = err
		return
	}
	r.SetFontFace(face)
	r.SetHexColor(ink)
	r.DrawStringAnchored(text, at.X, at.Y, map[anchor]float64{middle: 0.5, end: 1}[align], 0)
}

// vector is an svg element.
type vector struct{ bytes.Buffer }

func newVector(width, height int) *vector {
	v := &vector{}
	fmt.Fprintf(v, `<svg viewBox="0 0 %d %d" fill="%s" stroke-linejoin="round">`, width, height, ink)
	return v
}

func (v *vector) finish() []byte { return append(v.Bytes(), "</svg>"...) }

func (p pen) attributes() string {
	text := fmt.Sprintf(`fill="none" stroke="%s" stroke-width="%g"`, p.colour, p.width)
	if p.dashed {
		text += fmt.Sprintf(` stroke-dasharray="%d %d"`, dashLength, dashGap)
	}
	return text
}

func (v *vector) line(pen pen, points ...point) {
	fmt.Fprintf(v, `<polyline %s points="`, pen.attributes())
	height := func(i int) float64 { return math.Round(10 * points[i].Y) }
	for i, p := range points {
		isOnLevel := i > 0 && i+1 < len(points) && height(i-1) == height(i) && height(i) == height(i+1)
		if !isOnLevel {
			fmt.Fprintf(v, "%.1f,%.1f ", p.X, p.Y)
		}
	}
	v.WriteString(`"/>`)
}

func (v *vector) ring(pen pen, centre point, radius float64) {
	fmt.Fprintf(v, `<circle %s cx="%.1f" cy="%.1f" r="%g"/>`, pen.attributes(), centre.X, centre.Y, radius)
}

func (v *vector) text(at point, size float64, align anchor, text string) {
	fmt.Fprintf(v, `<text x="%.1f" y="%.1f" font-size="%g" text-anchor="%s">%s</text>`, at.X, at.Y, size, align, html.EscapeString(text))
}
