package report

import (
	"fmt"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

func (c *comparison) node() g.Node {
	ending := eventlog.StatusOK
	if c.a.aim() == study.Success || c.b.aim() == study.Success {
		ending = study.Success
	}
	changed, unequal := c.changed(), c.unequalConditions()
	onlyA, onlyB := c.discordant(ending)
	return g.Group{
		h.H2(textf("%s against %s, trial by trial", sentence(c.b.name), c.a.name)),
		h.P(textf("%s, matched by %s: ", wording.Count(len(c.pairs), "pair"), c.by), h.B(textf("%d ended differently. ", len(changed))),
			textf("%s gains %q in %d and loses it in %d", sentence(c.b.name), ending, onlyB, onlyA),
			g.If(onlyA+onlyB > 0, text(chanceRemark(signTest(onlyA, onlyB)))), text(".")),
		g.If(len(unequal) > 0, h.P(h.Class("problem warning"), text("The pairs did not meet the same "+args.List(unequal)+"."))),
		h.Div(h.Class("pair"), c.crossTable(), spreadsTable("Change within a pair", c.shifts())),
		g.If(len(changed) > 0, c.changedTable(changed)),
	}
}

func chanceRemark(p float64) string {
	if p < significance {
		return ", which chance would seldom give (" + pValue(p) + ")"
	}
	return ", which chance could give (" + pValue(p) + ")"
}

func (c *comparison) crossTable() g.Node {
	counts := map[[2]string]int{}
	for _, p := range c.pairs {
		counts[[2]string{p.a.Ending(), p.b.Ending()}]++
	}
	columns := endingsOf(c.b.summary.Endings)
	heads := g.Group{
		h.Th(text(sentence(c.a.name)+" ↓"), h.Br(), text(sentence(c.b.name)+" →")),
		g.Map(columns, func(ending string) g.Node { return h.Th(number, endingTag(ending)) }),
	}
	return table("cross", heads, g.Map(endingsOf(c.a.summary.Endings), func(before string) g.Node {
		return h.Tr(h.Td(endingTag(before)), g.Map(columns, func(after string) g.Node {
			count := counts[[2]string{before, after}]
			if count == 0 || before == after {
				return h.Td(h.Class("number soft"), textf("%d", count))
			}
			return h.Td(number, h.B(textf("%d", count)))
		}))
	}))
}

func (c *comparison) changedTable(changed []pair) g.Node {
	const most, mostUnfolded = 200, 10
	title := wording.Count(len(changed), "pair") + " that ended differently"
	if len(changed) > most {
		title = fmt.Sprintf("The first %d of %s", most, title)
	}
	cells := func(s *findings, trial *study.Trial) g.Node {
		run := s.runOf[trial]
		return g.Group{h.Td(h.Class("whole"), resultTags(trial)), h.Td(number, link(run, run.label())), run.peakCell()}
	}
	heads := g.Group{numberHead("Trial")}
	for _, s := range []*findings{c.a, c.b} {
		heads = append(heads, head(sentence(s.name)), numberHead("Run"), numberHead("Peak (N)"))
	}
	return folded(len(changed) <= mostUnfolded, title, table("changed", heads, g.Map(firstOf(changed, most), func(p pair) g.Node {
		return h.Tr(countCell(p.a.Index), cells(c.a, p.a), cells(c.b, p.b))
	})))
}
