package report

import (
	"fmt"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/replay/chart"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

const (
	// The plots after the first few are folded away.
	maxOpenPlots = 8
	maxPlots     = 60
	maxLanes     = 6
)

func (s *findings) conditionPlots() g.Node {
	switch {
	case len(s.conditions) == 0:
		return nil
	case len(s.summary.Endings) == 1:
		return g.Group{h.P(soft, text("Every trial ended alike, so no condition made a difference to the outcome.")), s.plots(s.conditions, 0)}
	}
	return g.Group{
		h.H3(text("Outcome against each condition")),
		h.P(soft, textf("A dot is a trial, or several that are identical. Those conditions come first that best tell %q from the rest. Each is taken alone.", s.goal)),
		s.plots(s.conditions, maxOpenPlots),
	}
}

func (s *findings) plots(conditions []*condition, open int) g.Node {
	grid := func(some []*condition) g.Node { return h.Div(h.Class("conditions"), g.Map(some, s.plot)) }
	shown := firstOf(conditions, maxPlots)
	open = min(open, len(shown))
	title := fmt.Sprintf("Conditions %d to %d of %d", open+1, len(shown), len(conditions))
	return g.Group{grid(shown[:open]), g.Iff(open < len(shown), func() g.Node { return folded(false, title, grid(shown[open:])) })}
}

func (s *findings) plot(c *condition) g.Node {
	strips := &chart.Strips{Categories: c.categories, Lanes: s.lanes(c), NoteTitle: "% " + s.goal}
	for _, group := range c.groups() {
		share := float64(countReached(group)) / float64(len(group))
		note := chart.Note{Low: group[0].x, High: group[len(group)-1].x, Text: percent(share)}
		if c.categories != nil {
			note.Low, note.High = note.Low-0.5, note.High+0.5
		}
		strips.Notes = append(strips.Notes, note)
	}
	remark := fmt.Sprintf(" shows no clear effect on %q", s.goal)
	if p := chance(c.samples); p < significance {
		remark = fmt.Sprintf(" affects %q (%s)", s.goal, pValue(p))
	}
	if len(c.samples) < s.summary.Distinct {
		remark += fmt.Sprintf("; it is a condition of %d of the trials", len(c.samples))
	}
	return h.Figure(h.FigCaption(h.B(h.Code(excerpt(c.place, 100))), text(remark)), g.Raw(string(strips.SVG())))
}

// groups divides the samples by category or, if there are enough, into quarters.
func (c *condition) groups() (groups [][]sample) {
	const quarters, fewest = 4, 20
	if c.categories == nil && len(c.samples) < fewest || len(c.categories) > maxCategories {
		return nil
	}
	first := 0
	for i := range c.samples {
		quarterEnds := (i+1)*quarters/len(c.samples) > len(groups)
		if i+1 == len(c.samples) || c.samples[i+1].x != c.samples[i].x && (c.categories != nil || quarterEnds) {
			groups, first = append(groups, c.samples[first:i+1]), i+1
		}
	}
	return groups
}

// lanes has the goal first. The rarest endings share the last.
func (s *findings) lanes(c *condition) []chart.Lane {
	endings := []string{s.goal}
	for _, count := range s.summary.Endings {
		if count.Name != s.goal {
			endings = append(endings, count.Name)
		}
	}
	var lanes []chart.Lane
	for _, ending := range firstOf(endings, maxLanes) {
		lanes = append(lanes, chart.Lane{Label: ending, Colour: inks[toneOf(ending)]})
	}
	if len(endings) > maxLanes {
		lanes[maxLanes-1] = chart.Lane{Label: "others", Colour: inks[warning]}
	}
	for _, one := range c.samples {
		lane := &lanes[min(slices.Index(endings, one.ending), maxLanes-1)]
		lane.Values = append(lane.Values, one.x)
	}
	return lanes
}

func endingsOf(counts study.Counts) (endings []string) {
	for _, count := range firstOf(counts, maxEndings) {
		endings = append(endings, count.Name)
	}
	return endings
}
