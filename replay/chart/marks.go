package chart

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// The marks' labels stand in lanes above the panels, and their lines run through every panel.
const (
	maxLanes   = 4
	laneHeight = smallType + 4
	// letterWidth is generous for smallType.
	letterWidth = 6.6
)

var (
	phasePen       = pen{colour: "#9aa5b1", width: 1}
	acknowledgePen = pen{colour: "#0c6b58", width: 3.5}
)

func penOf(mark eventlog.Mark) pen {
	if mark.Kind == content.AcknowledgeMark {
		return acknowledgePen
	}
	return phasePen
}

// flag is a mark's label, in its place.
type flag struct {
	eventlog.Mark
	text string
	lane int
}

// flags gives each mark the first lane with room for its label. One that finds none has only its line.
func (f *Figure) flags() (flags []flag, lanes int) {
	var ends [maxLanes]float64
	for _, mark := range f.rec.Marks {
		x := across(f.steps(), float64(mark.Step))
		lane := slices.IndexFunc(ends[:], func(end float64) bool { return end <= x })
		if lane < 0 {
			continue
		}
		text := short(mark.Label)
		if mark.Kind == content.AcknowledgeMark {
			text = "ack: " + text
		}
		ends[lane] = x + letterWidth*float64(utf8.RuneCountInString(text)) + 10
		flags, lanes = append(flags, flag{mark, text, lane}), max(lanes, lane+1)
	}
	return flags, lanes
}

func (f *Figure) flagsHeight() int {
	_, lanes := f.flags()
	if lanes == 0 {
		return 0
	}
	return (lanes + 1) * laneHeight
}

func (f *Figure) drawFlags(s surface, top float64) {
	flags, _ := f.flags()
	for _, flag := range flags {
		x, y := across(f.steps(), float64(flag.Step)), top+float64(flag.lane+1)*laneHeight
		s.line(penOf(flag.Mark), point{x, y - 3}, point{x, y + laneHeight - 3})
		s.text(point{x + 4, y + smallType - 3}, smallType, start, flag.text)
	}
}

// drawMarks draws one line of a kind for each share of the steps.
func (f *Figure) drawMarks(a *axes, kind content.MarkKind, noun string) {
	var line pen
	count, drawn := 0, int64(-1)
	for _, mark := range f.rec.Marks {
		if mark.Kind != kind {
			continue
		}
		if count++; f.share(mark.Step) != drawn {
			line, drawn = penOf(mark), f.share(mark.Step)
			a.drawUpright(line, mark.Step, kind == content.AcknowledgeMark)
		}
	}
	if count > 0 {
		a.addToLegend(line, wording.Count(count, noun))
	}
}

func (f *Figure) drawTrips(a *axes) {
	trips := f.rec.Trips()
	for i, trip := range trips {
		if i == 0 || f.share(trip.To) != f.share(trips[i-1].To) {
			a.drawUpright(tripPen, trip.To, false)
		}
	}
	switch {
	case len(trips) == 1:
		a.addToLegend(tripPen, fmt.Sprintf("trip at step %d", trips[0].To))
	case len(trips) > 1:
		a.addToLegend(tripPen, fmt.Sprintf("%d trips, first at %d", len(trips), trips[0].To))
	}
}

// drawUpright draws a line at a step. A short one leaves most of a trip at the same step in view.
func (a *axes) drawUpright(pen pen, step int64, short bool) {
	x, top, bottom := across(a.x, float64(step)), a.top, a.top+areaHeight
	if short {
		bottom = top + areaHeight/8
	}
	a.line(pen, point{x, top}, point{x, bottom})
}
