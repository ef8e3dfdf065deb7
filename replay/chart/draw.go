package chart

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// Sizes in points.
const (
	figureWidth = 720
	panelHeight = 170
	legendWidth = 135
	margin      = 8
	lineHeight  = 18
)

var (
	ink, faint, alarm = rgb(0x1f2933), rgb(0xe4e7eb), rgb(0xc81e1e)
	// palette has no red, which is the guard's.
	palette = []color.Color{
		rgb(0x0b69a3), rgb(0xe08a00), rgb(0x14866d), rgb(0x8a4fbf), rgb(0x56b4e9),
		rgb(0x7a5230), rgb(0xd976b0), rgb(0x8aa31e), rgb(0x52606d), rgb(0x1b2a6b),
	}
	limitStyle = draw.LineStyle{Color: alarm, Width: 1, Dashes: []vg.Length{5, 3}}
	tripStyle  = draw.LineStyle{Color: alarm, Width: 1}
	peakStyle  = draw.GlyphStyle{Color: ink, Radius: 3, Shape: draw.RingGlyph{}}
)

func rgb(hex uint32) color.Color {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

func lettering(size vg.Length) text.Style {
	return text.Style{Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// PNG draws the figure under a heading, 960 pixels wide.
func (f *Figure) PNG(heading string) ([]byte, error) {
	panels := f.panels()
	if len(panels) == 0 {
		return nil, errors.New("there is nothing to plot; name a signal besides time")
	}
	canvas := vgimg.New(figureWidth, height(panels)+lineHeight+margin)
	page := draw.New(canvas)
	page.FillText(lettering(13), vg.Point{X: margin, Y: page.Max.Y - lineHeight - margin/2}, heading)
	f.draw(draw.Crop(page, 0, 0, 0, -lineHeight-margin), panels)
	var encoded bytes.Buffer
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(&encoded)
	return encoded.Bytes(), err
}

// SVG draws the figure as an svg element, in which all text is escaped.
func (f *Figure) SVG() ([]byte, error) {
	panels := f.panels()
	canvas := vgsvg.New(figureWidth, height(panels))
	f.draw(draw.New(canvas), panels)
	var encoded bytes.Buffer
	if _, err := canvas.WriteTo(&encoded); err != nil {
		return nil, err
	}
	return encoded.Bytes()[bytes.Index(encoded.Bytes(), []byte("<svg")):], nil
}

func height(panels []panel) vg.Length {
	return vg.Length(len(panels))*panelHeight + lineHeight + margin
}

func (f *Figure) draw(page draw.Canvas, panels []panel) {
	plots, legends := make([][]*plot.Plot, len(panels)), make([]plot.Legend, len(panels))
	for i, p := range panels {
		plots[i] = make([]*plot.Plot, 1)
		plots[i][0], legends[i] = f.plot(p)
	}
	tiles := draw.Tiles{Rows: len(panels), Cols: 1, PadTop: lineHeight + margin/2, PadY: lineHeight + margin, PadLeft: margin, PadRight: legendWidth, PadBottom: lineHeight}
	var area draw.Canvas
	for i, row := range plot.Align(plots, tiles, page) {
		plots[i][0].Draw(row[0])
		area = plots[i][0].DataCanvas(row[0])
		page.FillText(lettering(11), vg.Point{X: area.Min.X, Y: area.Max.Y + margin}, panels[i].caption())
		area.Min.X, area.Max.X = page.Max.X-legendWidth+margin, page.Max.X
		legends[i].Draw(area)
	}
	label := lettering(10)
	label.XAlign = text.XCenter
	page.FillText(label, vg.Point{X: (figureWidth - legendWidth) / 2, Y: margin / 2}, fmt.Sprintf("step (%g s each)", f.rec.Model.Timestep))
}

func (p panel) caption() string {
	if len(p.curves) == 0 {
		return p.title + ": no values"
	}
	caption := fmt.Sprintf("%s: peak %.6g", p.title, p.highest.peak.Y)
	if p.unit != "" {
		caption += " " + p.unit
	}
	if len(p.curves) > 1 {
		caption += " in " + p.highest.label
	}
	return fmt.Sprintf("%s at step %.0f", caption, p.highest.peak.X)
}

func (f *Figure) plot(p panel) (*plot.Plot, plot.Legend) {
	axes, legend := plot.New(), plot.NewLegend()
	legend.TextStyle, legend.Top, legend.Left, legend.ThumbnailWidth, legend.Padding = lettering(9), true, true, 14, 1
	axes.BackgroundColor = nil
	axes.X.Tick.Marker, axes.Y.Tick.Marker = roundTicks{count: 8, least: 1}, roundTicks{count: 5}
	for _, axis := range []*plot.Axis{&axes.X, &axes.Y} {
		axis.Tick.Label.Font, axis.Label.TextStyle.Font = lettering(9).Font, lettering(10).Font
		axis.Padding, axis.Tick.Length = 0, 3
	}
	axes.Y.Label.Text = p.unit
	axes.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: faint, Width: 0.5}})
	for i, c := range p.curves {
		line := &plotter.Line{XYs: c.points, LineStyle: draw.LineStyle{Color: palette[i], Width: 1.2}}
		axes.Add(line)
		legend.Add(c.label, line)
	}
	if len(p.curves) == 0 {
		axes.Y.Min, axes.Y.Max = 0, 0
	} else {
		axes.Add(&plotter.Scatter{XYs: plotter.XYs{p.highest.peak}, GlyphStyle: peakStyle})
	}
	if p.guarded != "" {
		axes.Y.Min = 0
		f.markLimits(axes, &legend, p)
	}
	// A span that is only rounding noise would make ticks that cannot be told apart.
	room := max(0.06*(axes.Y.Max-axes.Y.Min), 1e-5*math.Abs(axes.Y.Max), 1e-12)
	if axes.Y.Min == 0 && axes.Y.Max == 0 {
		room = 1
	}
	axes.Y.Min, axes.Y.Max = axes.Y.Min-room, axes.Y.Max+room
	f.markTrips(axes, &legend)
	steps := float64(max(f.rec.To-f.rec.From, 1))
	axes.X.Min, axes.X.Max = float64(f.rec.From), float64(f.rec.From)+1.01*steps
	return axes, legend
}

// markLimits draws the limits that would not flatten the curve, and names their range.
func (f *Figure) markLimits(axes *plot.Plot, legend *plot.Legend, p panel) {
	const mostTimesPeak, alwaysShownN = 20, 100
	spans := f.limits(p.guarded)
	if len(spans) == 0 {
		return
	}
	lowest, highest, label := math.Inf(1), 0.0, "limit %.6g N"
	halfShare := float64(f.rec.To-f.rec.From+1) / float64(2*f.shares) // so that a span of no steps shows
	for _, span := range spans {
		if lowest, highest = min(lowest, span.LimitN), max(highest, span.LimitN); span.LimitN <= max(mostTimesPeak*p.highest.peak.Y, alwaysShownN) {
			axes.Add(&plotter.Line{XYs: plotter.XYs{{X: float64(span.From) - halfShare, Y: span.LimitN}, {X: float64(span.To) + halfShare, Y: span.LimitN}}, LineStyle: limitStyle})
		}
	}
	if label = fmt.Sprintf(label, highest); lowest < highest {
		label = fmt.Sprintf("limits %.4g to %.4g N", lowest, highest)
	}
	if legend.Add(label, &plotter.Line{LineStyle: limitStyle}); highest > axes.Y.Max {
		legend.Add("(above the scale)")
	}
}

func (f *Figure) markTrips(axes *plot.Plot, legend *plot.Legend) {
	trips := f.rec.Trips()
	if len(trips) == 0 {
		return
	}
	label := fmt.Sprintf("trip at step %d", trips[0].To)
	if len(trips) > 1 {
		label = fmt.Sprintf("%d trips, first at %d", len(trips), trips[0].To)
	}
	legend.Add(label, &plotter.Line{LineStyle: tripStyle})
	for _, trip := range slices.CompactFunc(trips, func(a, b replay.GuardSpan) bool { return f.share(a.To) == f.share(b.To) }) {
		axes.Add(&plotter.Line{XYs: plotter.XYs{{X: float64(trip.To), Y: axes.Y.Min}, {X: float64(trip.To), Y: axes.Y.Max}}, LineStyle: tripStyle})
	}
}

// roundTicks marks at most about count multiples of 1, 2 or 5 times a power of ten, no closer than least.
type roundTicks struct{ count, least float64 }

func (r roundTicks) Ticks(low, high float64) (ticks []plot.Tick) {
	wanted := max((high-low)/(r.count+1), r.least)
	spacing := math.Pow(10, math.Floor(math.Log10(wanted)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*spacing >= wanted {
			spacing *= factor
			break
		}
	}
	for i := 0.0; i <= r.count+1; i++ {
		if value := (math.Ceil(low/spacing) + i) * spacing; value <= high {
			ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 10, 64)})
		}
	}
	return ticks
}
