// Package chart draws a recording's signals against the step, with force limits, trips and marks.
// It keeps the lowest and the highest value in each equal share of the steps, so a run of any
// length takes the same memory and no peak is lost.
//
// It lays out its own axes, because a plotting library's fonts and formats would stay resident in every server.
package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// Figure collects a recording's measurements, and draws a panel for each signal but time.
type Figure struct {
	rec    *trace.Sampler
	shares int64
	// extremes is by share, then by column. A share that has had no measurement is nil.
	extremes [][]extremes
}

type point struct{ X, Y float64 }

// outdoes chooses the peak as a trace does: the value furthest from zero, and of equals the earliest.
func (p point) outdoes(peak point) bool {
	return cmp.Or(cmp.Compare(math.Abs(p.Y), math.Abs(peak.Y)), cmp.Compare(peak.X, p.X)) > 0
}

type extremes struct{ low, high point }

// New starts a figure of the recording's present range, which is split into at most shares parts.
func New(rec *trace.Sampler, shares int) *Figure {
	return &Figure{rec: rec, shares: int64(shares), extremes: make([][]extremes, shares)}
}

func (f *Figure) share(step int64) int64 {
	return (step - f.rec.From) * f.shares / (f.rec.To - f.rec.From + 1)
}

// Add takes one measurement. A value that is not finite is left out.
func (f *Figure) Add(step int64, row []float64) {
	share := &f.extremes[f.share(step)]
	if *share == nil {
		*share = slices.Repeat([]extremes{{point{Y: math.MaxFloat64}, point{Y: -math.MaxFloat64}}}, len(row))
	}
	for column, value := range row {
		if math.IsInf(value, 0) {
			continue
		}
		e, p := &(*share)[column], point{X: float64(step), Y: value}
		if value < e.low.Y {
			e.low = p
		}
		if value > e.high.Y {
			e.high = p
		}
	}
}

// curve is one column, in order of step.
type curve struct {
	label     string
	points    []point
	low, high float64
	// peak is the first point that is furthest from zero.
	peak point
	// dashed lets a curve beneath it show.
	dashed bool
}

func (f *Figure) curve(column int, label string) curve {
	c := curve{label: label, low: math.Inf(1), high: math.Inf(-1)}
	for _, share := range f.extremes {
		if share == nil || share[column].low.Y > share[column].high.Y {
			continue
		}
		pair := []point{share[column].low, share[column].high}
		if pair[0].X > pair[1].X {
			slices.Reverse(pair)
		}
		for _, p := range slices.Compact(pair) {
			if len(c.points) == 0 || p.outdoes(c.peak) {
				c.peak = p
			}
			c.low, c.high = min(c.low, p.Y), max(c.high, p.Y)
			if n := len(c.points); n > 1 && c.points[n-1].Y == p.Y && c.points[n-2].Y == p.Y {
				c.points = c.points[:n-1]
			}
			c.points = append(c.points, p)
		}
	}
	return c
}

// panel is one pair of axes.
type panel struct {
	title, unit string
	curves      []curve
	// highest has the signal's peak. It is the zero curve if there are none.
	highest curve
	// guarded is the body whose limits belong here, if any.
	guarded string
}

// panels has one for each group of each signal but time. The signals of an overlay share one, in the place of the first.
func (f *Figure) panels() (panels []panel) {
	drawn := map[int]bool{}
	for _, signal := range f.rec.Probe.Signals[1:] {
		isOverlaid := false
		for i, names := range f.rec.Overlays {
			if slices.Contains(names, signal.Name) {
				if isOverlaid = true; !drawn[i] {
					panels, drawn[i] = append(panels, f.overlay(names)), true
				}
			}
		}
		if !isOverlaid {
			panels = append(panels, f.ownPanels(signal)...)
		}
	}
	return panels
}

func (f *Figure) ownPanels(signal engine.ProbedSignal) (panels []panel) {
	labels, first := curveLabels(signal.Signal), 0
	for _, group := range signal.Groups {
		p := panel{title: shortened(cmp.Or(group.Title, signal.Name), titleLetters), unit: group.Unit}
		if first > 0 && group.Title == "" { // the signal's own peak is its first group's
			p.title, p.unit = p.title+" ("+p.unit+")", ""
		}
		if signal.Gauge == signals.LoadGauge {
			p.guarded = signal.Body
		}
		f.addCurves(&p, signal.Start+first, labels[first:first+group.Width], false)
		panels, first = append(panels, p.thinned()), first+group.Width
	}
	return panels
}

// overlay draws signals on one pair of axes, which has a unit if they all have the same. All but the first are dashed.
func (f *Figure) overlay(names []string) panel {
	p, units := panel{title: shortened(strings.Join(names, " + "), titleLetters)}, map[string]bool{}
	for _, signal := range f.rec.Probe.Signals {
		if !slices.Contains(names, signal.Name) {
			continue
		}
		if signal.Gauge == signals.LoadGauge {
			p.guarded = cmp.Or(p.guarded, signal.Body)
		}
		for _, group := range signal.Groups {
			p.unit, units[group.Unit] = group.Unit, true
		}
		f.addCurves(&p, signal.Start, signal.Labels(), len(p.curves) > 0)
	}
	if len(units) > 1 {
		p.unit = ""
	}
	return p.thinned()
}

// addCurves takes the columns from first on.
func (f *Figure) addCurves(p *panel, first int, labels []string, dashed bool) {
	for i, label := range labels {
		c := f.curve(first+i, short(label))
		if c.dashed = dashed; len(c.points) == 0 {
			continue
		}
		if len(p.curves) == 0 || c.peak.outdoes(p.highest.peak) {
			p.highest = c
		}
		p.curves = append(p.curves, c)
	}
}

// thinned keeps, of too many curves, the one with the peak and those that vary most.
func (p panel) thinned() panel {
	if len(p.curves) > len(palette) {
		interest := func(c curve) float64 {
			if c.peak == p.highest.peak {
				return math.Inf(1)
			}
			return c.high - c.low
		}
		slices.SortStableFunc(p.curves, func(a, b curve) int { return cmp.Compare(interest(b), interest(a)) })
		p.title, p.curves = fmt.Sprintf("%s, %d of %d", p.title, len(palette), len(p.curves)), p.curves[:len(palette)]
	}
	return p
}

// curveLabels names a signal's columns without the signal's own name, which the title has.
func curveLabels(signal *signals.Signal) []string {
	labels := signal.Labels()
	for i, label := range labels {
		labels[i] = cmp.Or(strings.TrimPrefix(label[len(signal.Name):], "."), "value")
	}
	if signal.Gauge == signals.LoadGauge {
		labels[0] = "load"
	}
	return labels
}

// The most letters of a label and of a title.
const labelLetters, titleLetters = 23, 37

func short(name string) string { return shortened(name, labelLetters) }

// shortened fits a user's name on one line, and keeps both ends, since similar names often differ at the last.
func shortened(name string, most int) string {
	letters := []rune(wording.Printable(strings.Join(strings.Fields(name), " ")))
	if len(letters) > most {
		return string(letters[:most/2]) + "…" + string(letters[len(letters)-most/2:])
	}
	return string(letters)
}

// limits returns the spans in which a body was guarded with a finite limit. Of
// several that lie within one share it keeps the first, and the first that tripped.
func (f *Figure) limits(body string) (spans []trace.GuardSpan) {
	for _, span := range f.rec.Guards {
		if span.Body != body || math.IsInf(span.LimitN, 0) {
			continue
		}
		if n := len(spans); n == 0 || f.share(spans[n-1].To) != f.share(span.To) || span.Tripped && !spans[n-1].Tripped {
			spans = append(spans, span)
		}
	}
	return spans
}
