package report

import (
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// runTables has a row for every run but those on a search's way.
func (r *Report) runTables() g.Node {
	const mostUnfolded = 30
	if len(r.runs) == 0 {
		return nil
	}
	sections := len(r.runsWhere(func(run *run) bool { return run.detail != nil }))
	tables := g.Group{
		h.H2(h.ID("runs"), text("Runs")),
		g.If(sections < len(r.runs), h.P(textf("All %d were replayed. Below are sections on %d, and the limit is %d: "+
			"the trials that failed, and of the others those with annotations, the highest forces or the lowest returns.", len(r.runs), sections, maxSections))),
		g.If(len(r.searches) > 0, h.P(text("A search's trials are listed only if they confirm its answer, or show where it fails. "+
			"For the others, report on one of its rounds with --batch."))),
		g.If(r.NoFrames() != "", h.P(soft, text("Pictures are missing: "+r.NoFrames()))),
	}
	for _, s := range r.studies {
		title := wording.Count(len(s.runOf), "trial") + " of " + s.name
		tables = append(tables, folded(len(r.runs) <= mostUnfolded, title, runTable(s.runs())))
	}
	if others := r.runsWhere(func(run *run) bool { return run.study == nil && !run.isOnTheWay() }); len(others) > 0 {
		tables = append(tables, runTable(others))
	}
	return tables
}

// runColumn is shown only if some run has something to put in it.
type runColumn struct {
	head g.Node
	has  func(*run) bool
	cell func(*run) g.Node
}

func runTable(runs []*run) g.Node {
	columns := slices.DeleteFunc(runColumns(runs), func(c runColumn) bool { return !slices.ContainsFunc(runs, c.has) })
	heads := g.Map(columns, func(c runColumn) g.Node { return c.head })
	return table("summary", heads, g.Map(runs, func(run *run) g.Node {
		return h.Tr(g.Map(columns, func(c runColumn) g.Node {
			if !c.has(run) {
				return h.Td()
			}
			return c.cell(run)
		}))
	}))
}

func runColumns(runs []*run) []runColumn {
	const cellBytes = 200
	always := func(*run) bool { return true }
	isTrial := func(r *run) bool { return r.study != nil && r.result != nil }
	isGuarded := func(r *run) bool { return r.Guard != nil }
	highest := strongest(runs)
	return slices.Concat([]runColumn{
		{numberHead("Run"), always, func(r *run) g.Node { return h.Td(number, link(r, r.label())) }},
		{numberHead("Trial"), isTrial, func(r *run) g.Node { return countCell(r.result.Index) }},
		{head("Group"), func(r *run) bool { return isTrial(r) && r.result.Group != nil }, func(r *run) g.Node {
			return h.Td(h.Class("value"), excerpt(valuesInShort(r.result.Group), cellBytes))
		}},
		{head("Session"), func(r *run) bool { return !isTrial(r) }, func(r *run) g.Node { return h.Td(h.Class("name"), text(r.Session)) }},
		{head("Result"), always, func(r *run) g.Node { return h.Td(h.Class("whole"), resultTags(r.result)) }},
		{numberHead("Steps"), always, func(r *run) g.Node { return countCell(r.StepsTaken()) }},
		{numberHead(peakName), always, (*run).peakCell},
		{head(""), isGuarded, func(r *run) g.Node { return barCell(neutral, r.highestN()/max(highest.highestN(), 1e-9)) }},
	}, metricColumns(runs), []runColumn{
		{head("Replay"), always, func(r *run) g.Node { return h.Td(verdictTag("", r.verdict)) }},
		{head("Start"), func(r *run) bool { return r.start != nil && r.start.Note() != "" }, func(r *run) g.Node {
			return h.Td(h.Class("wide"), excerpt(r.start.Note(), 2*cellBytes))
		}},
		{head("Last annotation"), func(r *run) bool { return len(r.remarks) > 0 }, func(r *run) g.Node {
			return h.Td(h.Class("name"), excerpt(r.remarks[len(r.remarks)-1].String(), cellBytes))
		}},
		{head("Metadata (claimed)"), func(r *run) bool { return r.Metadata != "" }, func(r *run) g.Node {
			return h.Td(h.Class("code name"), excerpt(r.Metadata, cellBytes))
		}},
	})
}

func metricColumns(runs []*run) (columns []runColumn) {
	const most = 5
	var names []string
	for _, r := range runs {
		for _, metric := range r.AllMetrics() {
			if len(names) < most && !slices.Contains(names, metric.Name) {
				names = append(names, metric.Name)
			}
		}
	}
	for _, name := range names {
		of := func(r *run) (float64, bool) { return (&study.Trial{Metrics: r.AllMetrics()}).Metric(name) }
		has := func(r *run) bool {
			_, recorded := of(r)
			return recorded
		}
		columns = append(columns, runColumn{numberHead(name), has, func(r *run) g.Node {
			value, _ := of(r)
			return valueCell(value)
		}})
	}
	return columns
}

func (r *run) peakCell() g.Node {
	if r.Guard == nil {
		return h.Td(h.Class("number soft"), text("not guarded"))
	}
	return forceCell(r.highestN())
}
