package chart

import (
	"fmt"
	"iter"
	"math"
	"strconv"
)

// Strips plots how trials ended against one condition: a lane for each ending, with a dot for each trial.
type Strips struct {
	Lanes []Lane
	// Categories, if there are any, are the condition's values, and a trial's is then an index into them.
	Categories []string
	// Notes stand above the lanes, after NoteTitle.
	NoteTitle string
	Notes     []Note
}

// Lane is the condition's values in the trials of one ending.
type Lane struct {
	Label, Colour string
	Values        []float64
}

// Note is a word on the trials whose values lie from Low to High.
type Note struct {
	Low, High float64
	Text      string
}

// The layout of Strips, in pixels.
const (
	stripsWidth  = 460
	stripsLeft   = 104
	stripsRight  = 440
	stripHeight  = 30
	notesHeight  = 22
	stripLetters = 15
)

// SVG draws the strips as an svg element, in which all text is escaped.
func (s *Strips) SVG() []byte {
	bottom := float64(notesHeight + stripHeight*len(s.Lanes))
	v := newVector(stripsWidth, int(bottom)+notesHeight)
	scale := s.scale()
	x := func(value float64) float64 { return stripsLeft + (stripsRight-stripsLeft)*scale.fraction(value) }
	if len(s.Notes) > 0 {
		v.text(point{stripsLeft - 8, smallType + 2}, smallType, end, shortened(s.NoteTitle, stripLetters))
	}
	for i, note := range s.Notes {
		v.text(point{x(note.Low/2 + note.High/2), smallType + 2}, smallType, middle, note.Text)
		if i > 0 {
			v.line(gridPen, point{x(note.Low), 2}, point{x(note.Low), bottom})
		}
	}
	for i, lane := range s.Lanes {
		top := float64(notesHeight + stripHeight*i)
		v.line(gridPen, point{stripsLeft, top}, point{stripsRight, top})
		v.text(point{stripsLeft - 8, top + stripHeight/2 + smallType/3}, smallType, end, shortened(lane.Label, stripLetters))
		dots := make([]point, len(lane.Values))
		for n, value := range lane.Values {
			sideways, down := scatter(n)
			if s.Categories != nil {
				value += 0.7 * (sideways - 0.5)
			}
			dots[n] = point{x(value), top + 5 + (stripHeight-10)*down}
		}
		v.dots(lane.Colour, dots)
	}
	v.line(axisPen, point{stripsLeft, bottom}, point{stripsRight, bottom})
	for value, label := range s.ticks(scale) {
		v.line(axisPen, point{x(value), bottom}, point{x(value), bottom + 4})
		v.text(point{x(value), bottom + 5 + smallType}, smallType, middle, label)
	}
	return v.finish()
}

// scatter spreads any number of dots evenly over the unit square, and always in the same way.
func scatter(n int) (x, y float64) {
	const plastic = 1.324717957244746
	return math.Mod(0.5+float64(n)/plastic, 1), math.Mod(0.5+float64(n)/(plastic*plastic), 1)
}

func (s *Strips) scale() interval {
	if s.Categories != nil {
		return interval{-0.5, float64(len(s.Categories)) - 0.5}
	}
	values := interval{math.Inf(1), math.Inf(-1)}
	for _, lane := range s.Lanes {
		for _, value := range lane.Values {
			values = interval{min(values.low, value), max(values.high, value)}
		}
	}
	return values.widened()
}

func (s *Strips) ticks(scale interval) iter.Seq2[float64, string] {
	return func(yield func(float64, string) bool) {
		for i, name := range s.Categories {
			if !yield(float64(i), shortened(name, max(48/len(s.Categories), 3))) {
				return
			}
		}
		for _, value := range scale.ticks(6, 0) {
			if s.Categories != nil || !yield(value, strconv.FormatFloat(value, 'g', 8, 64)) {
				return
			}
		}
	}
}

// dots draws each whole pixel once, as one path, so that the drawing stays small however many there are.
func (v *vector) dots(colour string, centres []point) {
	fmt.Fprintf(v, `<path stroke="%s" stroke-width="5" stroke-linecap="round" stroke-opacity=".75" d="`, colour)
	drawn := map[point]bool{}
	for _, centre := range centres {
		if pixel := (point{math.Round(centre.X), math.Round(centre.Y)}); !drawn[pixel] {
			drawn[pixel] = true
			fmt.Fprintf(v, "M%g %gh0", pixel.X, pixel.Y)
		}
	}
	v.WriteString(`"/>`)
}
