package report

import (
	"fmt"
	"math"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/replay/chart"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// This file writes a grid's results. Its groups are different experiments, so the page has no figure across them.

const (
	maxGroupRows = 400
	// maxGroupsInDetail is the most groups that each have their own outcomes and conditions.
	maxGroupsInDetail = 12
	// maxGroupMetrics bounds the columns of the tables.
	maxGroupMetrics = 3
)

// gridInShort is the range of the groups' rates, and how many meet the criteria.
func (s *findings) gridInShort() g.Node {
	aim := s.aim()
	worst, best := s.worstAndBest()
	words := g.Group{textf("It is a grid of %s. ", wording.Count(len(s.groups), "group"))}
	if worst.share(aim) == best.share(aim) {
		words = append(words, textf("In each, %s ended in %q. ", percent(best.share(aim)), aim))
	} else {
		words = append(words, textf("The share of %q runs from %s, with %s, to %s, with %s. ",
			aim, percent(worst.share(aim)), worst.point, percent(best.share(aim)), best.point))
	}
	if s.verdict != nil {
		passed := slices.DeleteFunc(slices.Clone(s.groups), func(one *group) bool { return !one.verdict.Passed })
		words = append(words, textf("Every group must meet the criteria, and %d of %d do. ", len(passed), len(s.groups)))
	}
	return words
}

// gridResults stands for the rate, the outcomes and the spreads of another study.
func (s *findings) gridResults() g.Node {
	return g.Group{
		s.incompleteLine(),
		g.If(s.aim() != study.Success, okMeaning),
		s.sweepPlots(),
		s.groupsTable(),
		g.Iff(len(s.groups) > 1, s.pairsTable),
		g.If(len(s.groups) <= maxGroupsInDetail, h.H3(text("Each group"))),
		g.Iff(len(s.groups) <= maxGroupsInDetail, func() g.Node { return g.Map(s.groups, (*group).details) }),
		g.Iff(len(s.groups) > maxGroupsInDetail, s.failedTrials),
	}
}

// sweepPlots draws curves if the groups differ at one place, and maps if they fill most of a plane of two.
func (s *findings) sweepPlots() g.Node {
	axes := s.axes()
	var draw func(measure) []byte
	switch {
	case len(axes) == 1:
		draw = func(m measure) []byte {
			curve := &chart.Curve{X: axes[0].Axis, Estimates: make([]chart.Estimate, len(axes[0].Labels)), IsShare: m.isShare}
			for _, one := range s.groups {
				curve.Estimates[axes[0].indexOf[one]] = m.of(one)
			}
			return curve.SVG()
		}
	case len(axes) == 2 && len(axes[0].Labels)*len(axes[1].Labels) <= 2*len(s.groups):
		draw = func(m measure) []byte {
			drawing := &chart.Map{X: axes[1].Axis, Y: axes[0].Axis, IsShare: m.isShare}
			for range axes[0].Labels {
				drawing.Cells = append(drawing.Cells, slices.Repeat([]float64{math.NaN()}, len(axes[1].Labels)))
			}
			for _, one := range s.groups {
				drawing.Cells[axes[0].indexOf[one]][axes[1].indexOf[one]] = m.of(one).Value
			}
			return drawing.SVG()
		}
	default:
		return nil
	}
	return h.Div(h.Class("conditions sweep"), g.Map(s.measures(), func(m measure) g.Node {
		if !slices.ContainsFunc(s.groups, func(one *group) bool { return !math.IsNaN(m.of(one).Value) }) {
			return nil
		}
		caption := h.FigCaption(h.B(excerpt(m.title, 100)), g.If(len(axes) == 1 && m.spread != "", text(", with "+m.spread)))
		return h.Figure(caption, g.Raw(string(draw(m))))
	}))
}

func (s *findings) groupsTable() g.Node {
	const mostUnfolded = 30
	aim, quantities := s.aim(), s.quantities(maxGroupMetrics)
	heads := g.Group{
		g.Map(s.sweptPlaces(), func(place string) g.Node { return h.Th(h.Class("wraps"), excerpt(place, 60)) }),
		g.If(s.verdict != nil, head("Criteria not met")),
		numberHead("Trials"), head(sentence(aim) + " (95% interval)"), head("Other endings"),
		g.Map(quantities, func(name string) g.Node { return wrappingHead(name + ": median, greatest") }),
	}
	rows := g.Map(firstOf(s.groups, maxGroupRows), func(one *group) g.Node {
		var values g.Group
		for place := range s.sweptPlaces() {
			values = append(values, h.Td(h.Class("value"), h.B(excerpt(roundedJSON(one.label(place)), 100))))
		}
		rate := one.RateOf(aim)
		others := slices.DeleteFunc(slices.Clone(one.summary.Endings), func(c study.Count) bool { return c.Name == aim })
		return h.Tr(values,
			g.Iff(s.verdict != nil, func() g.Node { return h.Td(criteriaTags(one.verdict)) }),
			h.Td(number, textf("%d", one.summary.Trials),
				g.If(one.summary.Distinct < one.summary.Trials, h.Div(soft, textf("%d distinct", one.summary.Distinct)))),
			h.Td(h.Class("whole"), h.B(text(percent(rate.Rate))), textf(" (%s)", interval(rate))),
			h.Td(h.Class("name"), text(others.String())),
			g.Map(quantities, one.spreadCell))
	})
	title := wording.Count(len(s.groups), "group")
	if len(s.groups) > maxGroupRows {
		title = fmt.Sprintf("The first %d of %s", maxGroupRows, title)
	}
	return folded(len(s.groups) <= mostUnfolded, title, table("groups", heads, rows))
}

// spreadCell says so if only some of the group's trials have the quantity.
func (one *group) spreadCell(quantity string) g.Node {
	spread := one.spread(quantity)
	if spread.Count == 0 {
		return h.Td()
	}
	return h.Td(number, rounded(spread.Median), h.Span(soft, text(", "), rounded(spread.Max)),
		g.If(spread.Count < one.summary.Trials, h.Div(soft, text("in "+wording.Count(spread.Count, "trial")))))
}

func wrappingHead(name string) g.Node { return h.Th(h.Class("number wraps"), excerpt(name, 80)) }

// criteriaTags names the criteria that a group does not meet.
func criteriaTags(v *stats.Verdict) g.Node {
	if v.Passed {
		return tag(good, "none")
	}
	if v.Missing > 0 {
		return tag(bad, "not whole")
	}
	return g.Map(v.Criteria, func(c stats.Result) g.Node {
		return g.If(!c.Passed, h.Div(h.Title("found "+found(c)), tag(bad, string(c.Statistic))))
	})
}

// pairsTable corrects each p for the number of pairs (Bonferroni), since among many, some differ by chance.
func (s *findings) pairsTable() g.Node {
	const mostUnfolded, mostInDetail, nameBytes = 30, 6, 60
	aim, quantities, comparisons := s.aim(), s.quantities(maxGroupMetrics), s.pairsOfGroups()
	allPairs := len(s.groups) * (len(s.groups) - 1) / 2
	corrected := func(heads, tails int) float64 { return min(signTest(heads, tails)*float64(allPairs), 1) }
	heads := g.Group{
		head("A"), head("B"), wrappingHead("Shared seeds"), wrappingHead("Only A: " + aim), wrappingHead("Only B: " + aim), head("Which does better?"),
		g.Map(quantities, func(name string) g.Node { return wrappingHead(name + ": B−A") }),
	}
	rows := g.Map(comparisons, func(c *comparison) g.Node {
		onlyA, onlyB := c.discordant(aim)
		return h.Tr(h.Td(h.Class("whole"), excerpt(c.a.name, nameBytes)), h.Td(h.Class("whole"), excerpt(c.b.name, nameBytes)),
			countCell(len(c.pairs)), countCell(onlyA), countCell(onlyB), h.Td(h.Class("whole"), c.winner(onlyA, onlyB, corrected(onlyA, onlyB))),
			g.Map(quantities, func(name string) g.Node { return shiftCell(c.differences(name), corrected) }))
	})
	title := "Every pair"
	if len(comparisons) < allPairs {
		title = fmt.Sprintf("The group with the highest share of %q against %d others", aim, len(comparisons))
	}
	return g.Group{
		h.H3(text("The groups pair by pair")),
		h.P(soft, text("Two groups are compared on the seeds that both met, so the luck of the draw cancels. "+
			"A difference is the median over those seeds, and is bold if chance would seldom give it."),
			g.If(allPairs > 1, textf(" Each p allows for there being %d pairs.", allPairs))),
		folded(len(comparisons) <= mostUnfolded, title, table("pairs", heads, rows)),
		g.Iff(len(comparisons) <= mostInDetail, func() g.Node { return g.Map(comparisons, (*comparison).changedSeeds) }),
	}
}

func (c *comparison) winner(onlyA, onlyB int, p float64) g.Node {
	switch {
	case onlyA+onlyB == 0:
		return h.Span(soft, text("no difference"))
	case p >= significance:
		return h.Span(soft, textf("within chance (%s)", pValue(p)))
	case onlyA > onlyB:
		return h.B(excerpt(c.a.name, 30), textf(" (%s)", pValue(p)))
	}
	return h.B(excerpt(c.b.name, 30), textf(" (%s)", pValue(p)))
}

// shiftCell takes the p of so many rises and so many falls.
func shiftCell(differences []float64, chanceOf func(rises, falls int) float64) g.Node {
	var rises, falls int
	for _, difference := range differences {
		if difference > 0 {
			rises++
		} else if difference < 0 {
			falls++
		}
	}
	median, p := stats.SpreadOf("", differences).Median, chanceOf(rises, falls)
	if math.IsNaN(median) {
		return h.Td()
	}
	shown := g.Group{g.If(median > 0, text("+")), text(wording.Number(median))}
	evidence := h.Title(fmt.Sprintf("higher in %d, lower in %d; %s", rises, falls, pValue(p)))
	if p < significance {
		return h.Td(number, evidence, h.B(shown))
	}
	return h.Td(h.Class("number soft"), evidence, shown)
}

// changedSeeds has those under which two groups ended differently.
func (c *comparison) changedSeeds() g.Node {
	changed := c.changed()
	if len(changed) == 0 {
		return nil
	}
	return h.Details(h.Summary(h.Class("minor"), textf("%s against %s: %s ended differently", c.a.name, c.b.name, wording.Count(len(changed), "seed"))),
		c.crossTable(), c.changedTable(changed))
}

func (one *group) details() g.Node {
	return h.Details(h.Summary(h.Class("minor"), h.B(text(one.point.String())), text(": "+one.summary.Endings.String())),
		h.Div(h.Class("pair"), one.endingsTable(), spreadsTable("Quantity", one.spreads(maxSpreads))),
		one.failedTrials(), one.conditionPlots())
}

// groupName is empty unless the run is a trial of a grid.
func (r *run) groupName() string {
	if r.result == nil {
		return ""
	}
	return study.Point{Values: r.result.Group}.String()
}
