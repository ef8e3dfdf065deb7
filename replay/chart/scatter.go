package chart

import (
	"math"
	"slices"
)

// Scatter plots a search's candidates as dots of some colours, and a line through them.
type Scatter struct {
	XTitle string
	// LogX is for positive values. Those of Y get that scale if they span a factor of more than 30.
	LogX  bool
	Kinds []Dots
	// Line keeps within the dots.
	Line []Dot
	// Answer, if not nil, is one of the dots, and gets a ring.
	Answer *Dot
}

// Dots are those of one colour.
type Dots struct {
	Label, Colour string
	All           []Dot
}

// Dot has finite values.
type Dot struct{ X, Y float64 }

// scale places values on an axis.
type scale struct {
	interval
	isLog bool
}

func scaleOf(values []float64, isLog bool) scale {
	s := scale{interval{slices.Min(values), slices.Max(values)}, isLog}
	s.interval = interval{s.measure(s.low), s.measure(s.high)}.widened()
	return s
}

func (s scale) measure(value float64) float64 {
	if s.isLog {
		return math.Log10(value)
	}
	return value
}

func (s scale) at(value float64) float64 { return s.fraction(s.measure(value)) }

// marks are round values along it.
func (s scale) marks() (values []float64) {
	if !s.isLog {
		return s.ticks(5, 0)
	}
	if s.high-s.low < 1 {
		return interval{math.Pow(10, s.low), math.Pow(10, s.high)}.ticks(5, 0)
	}
	factors := []float64{1, 2, 5}
	if s.high-s.low > 2.5 {
		factors = factors[:1]
	}
	for power := math.Floor(s.low); power <= s.high; power += math.Ceil((s.high - s.low) / 6) {
		for _, factor := range factors {
			if value := factor * math.Pow(10, power); 0 <= s.at(value) && s.at(value) <= 1 {
				values = append(values, value)
			}
		}
	}
	return values
}

// SVG draws the plot as an svg element, in which all text is escaped. It is nil if there is no dot.
func (s *Scatter) SVG() []byte {
	const top, right = sweepTop + 16, sweepRight - 12 // the last label must fit
	var xs, ys []float64
	for _, kind := range s.Kinds {
		for _, dot := range kind.All {
			xs, ys = append(xs, dot.X), append(ys, dot.Y)
		}
	}
	if len(xs) == 0 {
		return nil
	}
	x, y := scaleOf(xs, s.LogX), scaleOf(ys, slices.Min(ys) > 0 && slices.Max(ys) > 30*slices.Min(ys))
	pixels := func(dots []Dot) (points []point) {
		for _, dot := range dots {
			points = append(points, point{sweepLeft + (right-sweepLeft)*x.at(dot.X), sweepBottom - (sweepBottom-top)*y.at(dot.Y)})
		}
		return points
	}
	v := newVector(sweepWidth, sweepHeight)
	for _, value := range y.marks() {
		level := pixels([]Dot{{xs[0], value}})[0].Y
		v.line(gridPen, point{sweepLeft, level}, point{sweepRight, level})
		v.text(point{sweepLeft - 6, level + smallType/3}, smallType, end, sweepNumber(value, false, 6))
	}
	var below Axis
	var places []float64
	for _, value := range x.marks() {
		below.Labels, places = append(below.Labels, sweepNumber(value, false, 6)), append(places, pixels([]Dot{{value, ys[0]}})[0].X)
	}
	v.line(axisPen, point{sweepLeft, sweepBottom}, point{sweepRight, sweepBottom})
	below.drawBelow(v, places, s.XTitle)
	if len(s.Line) > 1 {
		v.line(pen{colour: palette[0], width: 1.5}, pixels(s.Line)...)
	}
	key := 8.0
	for _, kind := range s.Kinds {
		if len(kind.All) > 0 {
			v.dots(kind.Colour, append(pixels(kind.All), point{key, smallType * 2 / 3}))
			v.text(point{key + 7, smallType}, smallType, start, kind.Label)
			key += letterWidth*float64(len(kind.Label)) + 20
		}
	}
	if s.Answer != nil {
		v.ring(axisPen, pixels([]Dot{*s.Answer})[0], 6)
		v.ring(axisPen, point{key, smallType * 2 / 3}, 5)
		v.text(point{key + 9, smallType}, smallType, start, "answer")
	}
	return v.finish()
}
