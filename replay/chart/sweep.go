package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

// This file draws what a grid came to: a curve against one swept value, or a map over two.

// Axis is the values that a grid gave one place.
type Axis struct {
	Title  string
	Labels []string
	// Numbers has the values, ascending, if they all are numbers.
	Numbers []float64
}

// Estimate is a value, with the range around it. Value is NaN where there is none.
type Estimate struct{ Value, Low, High float64 }

// Curve plots an estimate for each value of an axis. A line joins them if the values are numbers.
type Curve struct {
	X         Axis
	Estimates []Estimate
	// IsShare says that the estimates lie from 0 to 1, and are shown in percent.
	IsShare bool
}

// Map colours a cell for each pair of values of two axes.
type Map struct {
	X, Y Axis
	// Cells is by Y, then by X. It has NaN where there is no value.
	Cells   [][]float64
	IsShare bool
}

// The layout of a Curve and a Map, in pixels.
const (
	sweepWidth, sweepHeight = 460, 250
	sweepLeft, sweepRight   = 72, 450
	sweepTop, sweepBottom   = 10, 208
)

// SVG draws the curve as an svg element, in which all text is escaped.
func (c *Curve) SVG() []byte {
	v := newVector(sweepWidth, sweepHeight)
	values := interval{0, 1}
	if !c.IsShare {
		values = interval{math.Inf(1), math.Inf(-1)}
		for _, e := range c.Estimates {
			values = values.with(e.Low).with(e.High)
		}
	}
	values = values.widened()
	y := func(value float64) float64 { return sweepBottom - (sweepBottom-sweepTop)*values.fraction(value) }
	for _, value := range values.ticks(5, 0) {
		v.line(gridPen, point{sweepLeft, y(value)}, point{sweepRight, y(value)})
		v.text(point{sweepLeft - 6, y(value) + smallType/3}, smallType, end, sweepNumber(value, c.IsShare, 6))
	}
	xs, title := c.X.positions()
	var dots []point
	joined := 0 // the dots from here on have no gap between them
	for i, e := range c.Estimates {
		if math.IsNaN(e.Value) {
			joined = len(dots)
			continue
		}
		v.line(pen{colour: "#9cc3dd", width: 3}, point{xs[i], y(e.Low)}, point{xs[i], y(e.High)})
		if dots = append(dots, point{xs[i], y(e.Value)}); c.X.Numbers != nil && len(dots)-joined > 1 {
			v.line(pen{colour: palette[0], width: 1.5}, dots[len(dots)-2:]...)
		}
	}
	for _, dot := range dots {
		fmt.Fprintf(v, `<circle cx="%.1f" cy="%.1f" r="3.5" fill="%s"/>`, dot.X, dot.Y, palette[0])
	}
	v.line(axisPen, point{sweepLeft, sweepBottom}, point{sweepRight, sweepBottom})
	c.X.drawBelow(v, xs, title)
	return v.finish()
}

// with grows the interval to hold a value, unless that is NaN.
func (i interval) with(value float64) interval {
	if math.IsNaN(value) {
		return i
	}
	return interval{min(i.low, value), max(i.high, value)}
}

// positions gives each value its pixel. Numbers that grow by factors over two decades or more get a logarithmic scale.
func (a Axis) positions() (xs []float64, title string) {
	if a.Numbers == nil {
		return centres(len(a.Labels), sweepLeft, sweepRight), a.Title
	}
	xs, title = slices.Clone(a.Numbers), a.Title
	if first, last := xs[0], xs[len(xs)-1]; first > 0 && last >= 100*first && xs[(len(xs)-1)/2] < last/4 {
		for i := range xs {
			xs[i] = math.Log(xs[i])
		}
		title += " (log scale)"
	}
	const margin = 24
	scale := interval{xs[0], xs[len(xs)-1]}
	for i := range xs {
		xs[i] = sweepLeft + margin + (sweepRight-sweepLeft-2*margin)*scale.fraction(xs[i])
	}
	return xs, title
}

// centres are those of so many equal parts of a span.
func centres(parts int, from, to float64) (all []float64) {
	for i := range parts {
		all = append(all, from+(to-from)*(float64(i)+0.5)/float64(parts))
	}
	return all
}

// drawBelow leaves out a label that would run into the one before it.
func (a Axis) drawBelow(v *vector, xs []float64, title string) {
	letters, free := max(int((sweepRight-sweepLeft)/letterWidth/float64(len(xs)))-1, 9), math.Inf(-1)
	for i, x := range xs {
		label := shortened(a.Labels[i], letters)
		if half := letterWidth * float64(utf8.RuneCountInString(label)) / 2; x-half >= free {
			v.line(axisPen, point{x, sweepBottom}, point{x, sweepBottom + 4})
			v.text(point{x, sweepBottom + 5 + smallType}, smallType, middle, label)
			free = x + half + letterWidth
		}
	}
	v.text(point{(sweepLeft + sweepRight) / 2, sweepHeight - 5}, smallType, middle, shortened(title, 54))
}

func sweepNumber(value float64, isShare bool, digits int) string {
	if isShare {
		return fmt.Sprintf("%.0f%%", 100*value)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'g', -1, 64)
}

// SVG draws the map as an svg element, in which all text is escaped. A cell shows its value if that fits.
func (m *Map) SVG() []byte {
	const top, shades = sweepTop + 18, 5
	v := newVector(sweepWidth, sweepHeight)
	values := interval{0, 1}
	if !m.IsShare {
		values = interval{math.Inf(1), math.Inf(-1)}
		for _, value := range slices.Concat(m.Cells...) {
			values = values.with(value)
		}
	}
	xs, ys := centres(len(m.X.Labels), sweepLeft, sweepRight), centres(len(m.Y.Labels), sweepBottom, top)
	width, height := float64(sweepRight-sweepLeft)/float64(len(xs)), float64(sweepBottom-top)/float64(len(ys))
	for row, y := range ys {
		for column, x := range xs {
			value := m.Cells[row][column]
			if math.IsNaN(value) {
				continue
			}
			fraction := 0.5
			if values.high > values.low {
				fraction = values.fraction(value)
			}
			v.box(point{x - width/2, y - height/2}, width, height, fraction)
			if label := sweepNumber(value, m.IsShare, 3); height > smallType+2 && width > letterWidth*float64(len(label))+2 {
				v.text(point{x, y + smallType/3}, smallType, middle, label)
			}
		}
		if row%int(math.Ceil((smallType+2)/height)) == 0 {
			v.text(point{sweepLeft - 6, y + smallType/3}, smallType, end, shortened(m.Y.Labels[row], 9))
		}
	}
	m.X.drawBelow(v, xs, m.X.Title)
	v.text(point{0, smallType + 4}, smallType, start, shortened(m.Y.Title, 32))
	const keyLeft, shadeWidth = 330, 12
	for i := range shades {
		v.box(point{float64(keyLeft + i*shadeWidth), 6}, shadeWidth, smallType, float64(i)/(shades-1))
	}
	v.text(point{keyLeft - 4, smallType + 4}, smallType, end, sweepNumber(values.low, m.IsShare, 4))
	v.text(point{keyLeft + shades*shadeWidth + 4, smallType + 4}, smallType, start, sweepNumber(values.high, m.IsShare, 4))
	return v.finish()
}

// box is shaded from pale yellow at a fraction of 0 to blue at 1. Dark text can be read on all of them.
func (v *vector) box(corner point, width, height, fraction float64) {
	mix := func(from, to float64) int { return int(from + (to-from)*fraction) }
	fmt.Fprintf(v, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="#%02x%02x%02x" shape-rendering="crispEdges"/>`,
		corner.X, corner.Y, width+0.1, height+0.1, mix(0xff, 0x45), mix(0xf6, 0x9f), mix(0xd6, 0xdc))
}
