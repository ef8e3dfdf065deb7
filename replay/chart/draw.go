package chart

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// The layout, in pixels. A panel is its caption, its plotting area and its tick labels.
const (
	figureWidth   = 960
	areaLeft      = 80
	areaRight     = 770
	captionHeight = 36
	areaHeight    = 180
	panelHeight   = captionHeight + areaHeight + 20
	rowHeight     = 24
	smallType     = 12
	captionType   = 14
	headingType   = 17
)

const ink, alarm = "#1f2933", "#c81e1e"

var (
	// palette has no red, which is the guard's.
	palette  = []string{"#0b69a3", "#e08a00", "#14866d", "#8a4fbf", "#56b4e9", "#7a5230", "#d976b0", "#8aa31e", "#52606d", "#1b2a6b"}
	axisPen  = pen{colour: ink, width: 1}
	gridPen  = pen{colour: "#e4e7eb", width: 1}
	limitPen = pen{colour: alarm, width: 1.5, dashed: true}
	tripPen  = pen{colour: alarm, width: 1.5}
)

// PNG draws the figure under a heading.
func (f *Figure) PNG(heading string) ([]byte, error) {
	panels := f.panels()
	if len(panels) == 0 {
		return nil, errors.New("there is nothing to plot; name a signal besides time")
	}
	picture, err := newRaster(figureWidth, rowHeight+f.height(panels))
	if err != nil {
		return nil, err
	}
	picture.text(point{areaLeft, rowHeight}, headingType, start, wording.Printable(heading))
	f.draw(picture, panels, rowHeight)
	var encoded bytes.Buffer
	err = cmp.Or(picture.err, picture.EncodePNG(&encoded))
	return encoded.Bytes(), err
}

// SVG draws the figure as an svg element, in which all text is escaped.
func (f *Figure) SVG() []byte {
	panels := f.panels()
	drawing := newVector(figureWidth, f.height(panels))
	f.draw(drawing, panels, 0)
	return drawing.finish()
}

func (f *Figure) height(panels []panel) int {
	return f.flagsHeight() + len(panels)*panelHeight + rowHeight
}

func (f *Figure) steps() interval {
	return interval{float64(f.rec.From), float64(max(f.rec.To, f.rec.From+1))}
}

func (f *Figure) draw(s surface, panels []panel, top float64) {
	f.drawFlags(s, top)
	top += float64(f.flagsHeight())
	for _, p := range panels {
		s.text(point{areaLeft, top + captionHeight - 9}, captionType, start, p.caption())
		limits := f.limits(p.guarded)
		a := &axes{surface: s, top: top + captionHeight, x: f.steps(), y: p.scale(limits)}
		a.drawFrame()
		f.drawMarks(a, content.PhaseMark, "mark")
		f.drawTrips(a)
		f.drawMarks(a, content.AcknowledgeMark, "acknowledgement")
		a.drawLimits(limits)
		a.drawCurves(p)
		top += panelHeight
	}
	label := fmt.Sprintf("step (%g s each)", f.rec.Sim.Timestep())
	s.text(point{(areaLeft + areaRight) / 2, top + smallType + 2}, smallType, middle, label)
}

func (p panel) caption() string {
	if len(p.curves) == 0 {
		return p.title + ": no values"
	}
	caption := fmt.Sprintf("%s: peak %s", p.title, wording.Number(p.highest.peak.Y))
	if p.unit != "" {
		caption += " " + p.unit
	}
	if len(p.curves) > 1 {
		caption += " in " + p.highest.label
	}
	return fmt.Sprintf("%s at step %.0f", caption, p.highest.peak.X)
}

type interval struct{ low, high float64 }

func (i interval) fraction(value float64) float64 { return (value - i.low) / (i.high - i.low) }

// scale holds the curves, and the limits that would not flatten them.
func (p panel) scale(limits []trace.GuardSpan) interval {
	const mostTimesPeak, alwaysShownN = 20, 100
	y := interval{p.highest.low, p.highest.high}
	for _, c := range p.curves {
		y = interval{min(y.low, c.low), max(y.high, c.high)}
	}
	for _, span := range limits {
		if y.low = min(y.low, 0); span.LimitN <= max(mostTimesPeak*p.highest.high, alwaysShownN) {
			y.high = max(y.high, span.LimitN)
		}
	}
	return y.widened()
}

// widened leaves room at both ends.
func (i interval) widened() interval {
	if i == (interval{}) {
		return interval{-1, 1}
	}
	// A span that is only rounding noise would have ticks that cannot be told apart.
	room := max(0.06*(i.high-i.low), 1e-4*math.Abs(i.high), 1e-12)
	return interval{i.low - room, i.high + room}
}

// ticks gives at most most+1 multiples of 1, 2 or 5 times a power of ten, no closer than least.
func (i interval) ticks(most int, least float64) (values []float64) {
	wanted := max((i.high-i.low)/float64(most), least)
	spacing := math.Pow(10, math.Floor(math.Log10(wanted)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*spacing >= wanted {
			spacing *= factor
			break
		}
	}
	for n := range most + 1 {
		if value := (math.Ceil(i.low/spacing) + float64(n)) * spacing; value <= i.high {
			values = append(values, value)
		}
	}
	return values
}

// axes is a panel's plotting area, with a legend on its right.
type axes struct {
	surface
	top        float64
	x, y       interval
	legendRows int
}

// across is how far to the right a step lies.
func across(steps interval, step float64) float64 {
	const inset = 8 // so that a trip at either end stands clear of the frame
	return areaLeft + inset + (areaRight-areaLeft-2*inset)*steps.fraction(step)
}

func (a *axes) pixel(p point) point {
	return point{across(a.x, p.X), a.top + areaHeight*(1-a.y.fraction(p.Y))}
}

func (a *axes) drawFrame() {
	bottom := a.top + areaHeight
	for _, value := range a.y.ticks(7, 0) {
		y := a.pixel(point{Y: value}).Y
		a.line(gridPen, point{areaLeft, y}, point{areaRight, y})
		a.text(point{areaLeft - 6, y + smallType/3}, smallType, end, strconv.FormatFloat(value, 'g', 8, 64))
	}
	for _, step := range a.x.ticks(10, 1) {
		x := a.pixel(point{X: step}).X
		a.line(axisPen, point{x, bottom}, point{x, bottom + 4})
		a.text(point{x, bottom + 5 + smallType}, smallType, middle, strconv.FormatFloat(step, 'f', 0, 64))
	}
	a.line(axisPen, point{areaLeft, a.top}, point{areaLeft, bottom}, point{areaRight, bottom})
}

func (a *axes) addToLegend(pen pen, label string) {
	y := a.top + 6 + float64(a.legendRows)*(smallType+2)
	a.line(pen, point{areaRight + 10, y}, point{areaRight + 28, y})
	a.text(point{areaRight + 33, y + smallType/3}, smallType, start, label)
	a.legendRows++
}

func (a *axes) drawCurves(p panel) {
	for i, c := range p.curves {
		pixels, pen := make([]point, len(c.points)), pen{colour: palette[i], width: 1.6, dashed: c.dashed}
		for n, value := range c.points {
			pixels[n] = a.pixel(value)
		}
		a.line(pen, pixels...)
		a.addToLegend(pen, c.label)
	}
	if len(p.curves) > 0 {
		a.ring(axisPen, a.pixel(p.highest.peak), 4)
	}
}

func (a *axes) drawLimits(spans []trace.GuardSpan) {
	if len(spans) == 0 {
		return
	}
	limits := interval{math.Inf(1), 0}
	for _, span := range spans {
		limits = interval{min(limits.low, span.LimitN), max(limits.high, span.LimitN)}
		if span.LimitN <= a.y.high {
			from, to := a.pixel(point{float64(span.From), span.LimitN}), a.pixel(point{float64(span.To), span.LimitN})
			wider := max(2*dashLength+dashGap-(to.X-from.X), 0) / 2 // so that a span of no steps shows
			a.line(limitPen, point{from.X - wider, from.Y}, point{to.X + wider, to.Y})
		}
	}
	if limits.low == limits.high {
		a.addToLegend(limitPen, fmt.Sprintf("limit %.6g N", limits.high))
	} else {
		a.addToLegend(limitPen, fmt.Sprintf("limits %.4g to %.4g N", limits.low, limits.high))
	}
	if limits.high > a.y.high {
		a.addToLegend(pen{colour: "#fff", width: 1}, "(above the scale)")
	}
}
