package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/chart"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search/strategy"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// inShort is the answer, and what it does not show, for the top of the page.
func (s *searched) inShort() g.Node {
	if !s.IsFinished() {
		return h.P(textf("This %s is not finished.", s.Question()))
	}
	words := g.Group{textf("This %s found ", s.Question())}
	if best := s.State.Best(); best == nil {
		words = append(words, text("no value that holds"))
	} else {
		for i, value := range s.Values(best.Point) {
			words = append(words, g.If(i > 0, text(", ")), code(value.Place), text(" = "), h.B(text(string(value.Value))))
		}
	}
	if s.failing != nil {
		words = append(words, textf(". It fails at %v, as in run ", s.State.Bracket().Failed.Point[0]), link(s.failing, s.failing.label()))
	}
	if words = append(words, text(". ")); s.Answer != nil && s.SeedsHaveNoEffect() {
		words = append(words, text("The seed changes nothing, so its confirmation only repeats it."))
	} else if s.Answer != nil {
		words = append(words, text("The figures here are from seeds that had no part in choosing it."))
	}
	return g.Group{
		h.P(words),
		g.Map(s.Notes(), func(note string) g.Node { return h.P(h.B(text("Note: ")), text(note)) }),
	}
}

// searchResults ends with the heading of the confirmation, which is then shown as any study is.
func (s *findings) searchResults() g.Node {
	return g.Group{
		h.H2(h.ID(s.anchor()), text("How "+s.name+" went")),
		s.search.summary(),
		s.fitFigure(),
		h.Div(h.Class("conditions"), s.search.plots()),
		g.If(len(s.Trials) > 0, h.H2(textf("How the answer's trials ended on fresh seeds, in batch %d", s.Number))),
	}
}

func (s *findings) fitFigure() g.Node {
	for _, run := range s.runs() {
		if d := run.detail; d != nil && d.overlays {
			caption := h.FigCaption(h.B(text("The answer's signals")), text(", in run "), link(run, run.label()))
			return h.Figure(h.Class("plots scroll"), caption, g.Raw(string(d.plots)))
		}
	}
	return nil
}

func (s *searched) summary() g.Node {
	unplotted := 0
	for _, c := range s.State.Candidates {
		if !s.IsLimit() && !isFinite(s.State.Value(c)) {
			unplotted++
		}
	}
	return g.Group{
		h.P(textf("It tried %s in %s, and used %d of its %s.", wording.Count(len(s.State.Candidates), "candidate"),
			wording.Count(len(s.Batches()), "round"), s.Used(), wording.Count(s.Problem.Budget, "trial")),
			g.If(unplotted > 0, textf(" The plots leave out %s that gave %s no value.", wording.Count(unplotted, "candidate"), s.Problem.Objective))),
		h.Div(h.Class("pair"), s.valuesTable(), g.Iff(s.Answer != nil, s.confirmationTable)),
	}
}

func (s *searched) valuesTable() g.Node {
	cell := func(values []configs.Drawn, place string) g.Node {
		if at := slices.IndexFunc(values, func(d configs.Drawn) bool { return d.Place == place }); at >= 0 {
			return h.Td(number, text(string(values[at].Value)))
		}
		return h.Td()
	}
	var best []configs.Drawn
	if s.State.Best() != nil {
		best = s.Values(s.State.Best().Point)
	}
	var rows g.Group
	for i, place := range s.Places {
		within := s.Problem.Ranges[i]
		rows = append(rows, h.Tr(h.Td(code(place)), h.Td(number, textf("%v to %v", within.Lo, within.Hi)), cell(s.Start, place), cell(best, place)))
	}
	return table("varied", g.Group{head("Varied"), numberHead("Range"), numberHead("Start"), numberHead("Answer")}, rows)
}

func (s *searched) confirmationTable() g.Node {
	var rows g.Group
	for _, statistic := range s.Shown() {
		cells := g.Map([]*search.Confirmation{s.Baseline, s.Answer}, func(c *search.Confirmation) g.Node {
			if c == nil {
				return h.Td()
			}
			value, _ := c.Sample.Value(statistic)
			return h.Td(number, g.If(!math.IsNaN(value), rounded(value)))
		})
		rows = append(rows, h.Tr(h.Td(code(string(statistic))), cells))
	}
	return table("confirmation", g.Group{head("On fresh seeds"), numberHead("Start"), numberHead("Answer")}, rows)
}

// plots has the progress and, for an optimum, the objective against each place.
func (s *searched) plots() (figures g.Group) {
	add := func(caption string, plot *chart.Scatter) {
		if drawing := plot.SVG(); drawing != nil {
			figures = append(figures, h.Figure(h.FigCaption(h.B(excerpt(caption, 200))), g.Raw(string(drawing))))
		}
	}
	spentAfter := []float64{0}
	for _, round := range s.Rounds {
		spentAfter = append(spentAfter, spentAfter[len(spentAfter)-1]+float64(round.Size()))
	}
	spent := func(c *strategy.Candidate) float64 { return spentAfter[c.Round+1] }
	if s.IsLimit() {
		add("The values of "+s.Places[0]+" that were tried",
			s.scatter("trials so far", spent, func(c *strategy.Candidate) float64 { return c.Point[0] }))
		return figures
	}
	progress := s.scatter("trials so far", spent, s.State.Value)
	progress.Line = s.bestSoFar(progress.Kinds[0].All)
	add(fmt.Sprintf("Each candidate's %s, and the best so far", s.Problem.Objective), progress)
	for i, place := range s.Places {
		plot := s.scatter(place, func(c *strategy.Candidate) float64 { return c.Point[i] }, s.State.Value)
		plot.LogX = s.Problem.Ranges[i].IsLogarithmic()
		add(fmt.Sprintf("%s against %s", s.Problem.Objective, place), plot)
	}
	return figures
}

// scatter has first the candidates that ran all their trials and met the criteria.
func (s *searched) scatter(xTitle string, x, y func(*strategy.Candidate) float64) *chart.Scatter {
	kinds := []chart.Dots{
		{Label: "met the criteria", Colour: inks[good]}, {Label: "did not", Colour: inks[warning]}, {Label: "dropped early", Colour: "#9aa5b1"},
	}
	plot := &chart.Scatter{XTitle: xTitle, Kinds: kinds}
	if len(s.Problem.Require) == 0 {
		kinds[0].Label, kinds[1].Label = "ran all its trials", "had errors"
	}
	for _, c := range s.State.Candidates {
		kind := &kinds[0]
		if !c.Holds() {
			kind = &kinds[1]
		} else if c.Trials < s.Problem.Trials {
			kind = &kinds[2]
		}
		dot := chart.Dot{X: x(c), Y: y(c)}
		if !isFinite(dot.Y) {
			continue
		}
		if kind.All = append(kind.All, dot); s.Answer != nil && c == s.State.Best() {
			plot.Answer = &dot
		}
	}
	return plot
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// bestSoFar is a line of steps.
func (s *searched) bestSoFar(dots []chart.Dot) (line []chart.Dot) {
	for _, dot := range slices.SortedStableFunc(slices.Values(dots), func(a, b chart.Dot) int { return cmp.Compare(a.X, b.X) }) {
		if len(line) == 0 {
			line = append(line, dot)
		}
		best := line[len(line)-1].Y
		if line = append(line, chart.Dot{X: dot.X, Y: best}); dot.Y > best == s.Problem.Maximize {
			line = append(line, dot)
		}
	}
	return line
}
