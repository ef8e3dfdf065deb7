package report

import (
	"fmt"
	"maps"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

const (
	peakName   = "Peak force (N)"
	maxEndings = 12
	maxSpreads = 30
	maxRemarks = 30
	// maxStudies bounds those that have more than a row.
	maxStudies = 20
)

// results says how the experiment went, apart from whether its record is sound.
func (r *Report) results() g.Node {
	return g.Group{
		g.Iff(len(r.studies) > 1, r.sideBySide),
		g.Map(r.comparisons, (*comparison).node),
		g.Map(firstOf(r.studies, maxStudies), (*findings).node),
		r.otherResults(),
	}
}

func (r *Report) otherRuns() []*run {
	return r.runsWhere(func(run *run) bool { return run.study == nil && run.search == nil })
}

func (r *Report) otherResults() g.Node {
	var results study.Batch
	idle := 0
	for _, run := range r.otherRuns() {
		switch {
		case run.result == nil:
		case run.Steps == 0 && run.result.Ending() == eventlog.StatusOK:
			idle++
		default:
			results.Trials = append(results.Trials, run.result)
		}
	}
	if len(results.Trials) == 0 {
		return nil
	}
	title, summary := "How the runs ended", results.Summary()
	if len(r.studies) > 0 {
		title = "How the runs outside a batch ended"
	}
	return g.Group{
		h.H2(text(title)),
		h.P(textf("%s: %s. ", wording.Count(summary.Trials, "run"), summary.Endings),
			g.If(idle > 0, textf("%d more took no step. ", idle)), strongestForce(r.otherRuns())),
		g.If(summary.Statuses[eventlog.StatusOK] > 0 && len(summary.Outcomes) == 0, okMeaning),
	}
}

var okMeaning = h.P(soft, text(`"ok" means that no guard tripped and nothing failed. It does not say that the task was done.`))

func strongest(runs []*run) (found *run) {
	for _, run := range runs {
		if run.Guard != nil && (found == nil || run.highestN() > found.highestN()) {
			found = run
		}
	}
	return found
}

// highestN is the peak over all the steps that are known. What another engine measures is not the record's.
func (r *run) highestN() float64 {
	if r.detail == nil || r.deviation != nil {
		return r.peakN
	}
	return max(r.peakN, r.detail.highestLoadN)
}

func strongestForce(runs []*run) g.Node {
	run := strongest(runs)
	if run == nil {
		return nil
	}
	where := g.Group{text("run "), link(run, run.label())}
	if run.study != nil && run.result != nil {
		where = g.Group{text("trial "), link(run, fmt.Sprint(run.result.Index))}
	}
	return g.Group{text("The highest force on a guarded body is "), newtons(run.highestN()), text(", in "), where, text(".")}
}

func (s *findings) anchor() string { return fmt.Sprintf("study-%d", s.place) }

func (s *findings) link() g.Node {
	if s.place > maxStudies {
		return text(s.name)
	}
	return h.A(h.Href("#"+s.anchor()), text(s.name))
}

func (r *Report) sideBySide() g.Node {
	heads := g.Group{
		head("Batch"), head("What sets it apart"), numberHead("Trials"),
		head("Rate (95% interval)"), head(""), head("Endings"),
	}
	return g.Group{
		h.H2(text("The batches side by side")),
		table("studies", heads, g.Map(r.studies, func(s *findings) g.Node {
			rateCells := g.Group{h.Td(), h.Td()}
			if len(s.groups) > 0 {
				rateCells = g.Group{h.Td(h.ColSpan("2"), s.gridInShort())}
			} else if mean := s.meanReturn(); mean != nil {
				rateCells = g.Group{h.Td(h.ColSpan("2"), mean)}
			} else if s.summary.Trials > 0 {
				ending, rate := s.rate()
				rateCells = g.Group{
					h.Td(h.Class("whole"), h.B(text(percent(rate.Rate))), textf(" %s (%s)", ending, interval(rate))),
					barCell(toneOf(ending), rate.Rate),
				}
			}
			trials := textf("%d of %d", s.completeness.Present, s.completeness.Size)
			if s.search != nil {
				trials = textf("%d of the answer", s.summary.Trials)
			}
			return h.Tr(h.Td(h.Class("name"), h.Div(text(s.design.title)), s.link()),
				h.Td(h.Class("name"), s.distinctions(r.studies)), h.Td(number, trials), rateCells,
				h.Td(h.Class("name"), text(s.summary.Endings.String())))
		})),
	}
}

func (s *findings) model() string { return modelOf(s.Batch) }

func modelOf(b *study.Batch) string {
	for _, trial := range b.Trials {
		if trial.Run != 0 {
			return trial.Model.Short()
		}
	}
	return ""
}

func (s *findings) node() g.Node {
	title := h.H2(h.ID(s.anchor()), text("How the trials of "+s.name+" ended"))
	if s.search != nil {
		title = s.searchResults()
	}
	if s.summary.Trials == 0 {
		return g.Group{title, g.If(s.search == nil, h.P(text("No trial of it is here.")))}
	}
	return g.Group{
		title,
		g.Iff(s.IsGrid(), s.gridResults),
		g.Iff(!s.IsGrid(), s.pooledResults),
		g.Map(s.problems, func(p problem) g.Node {
			return h.Details(h.Summary(h.Class("minor"), textf("The error of trial %d", p.trial.Index)), h.Pre(h.Class("code"), text(p.text)))
		}),
		s.annotations(),
		g.Iff(!s.IsGrid(), s.conditionPlots),
		s.auditorsQuestions(),
		s.setup(),
	}
}

func (s *findings) pooledResults() g.Node {
	return g.Group{
		s.rateLine(),
		h.Div(h.Class("pair"), s.endingsTable(), spreadsTable("Quantity", s.spreads(maxSpreads))),
		h.P(strongestForce(s.runs())),
		s.failedTrials(),
	}
}

func (s *findings) incompleteLine() g.Node {
	return g.If(!s.completeness.IsWhole(), h.P(h.Class("problem warning"),
		textf("This is not the whole study, so these figures are not the study's: the report has %s.", s.completeness.Headline()),
		g.If(len(s.completeness.Doubled) > 0, text(" Doubled trials count each time."))))
}

// meanReturn sums up a recording that has returns and no outcomes, of which a rate would say nothing. Otherwise it is nil.
func (s *findings) meanReturn() g.Node {
	i := slices.IndexFunc(s.summary.Metrics, func(m stats.Spread) bool { return m.Name == record.ReturnMetric && m.Count > 0 })
	if i < 0 || !s.Study.Open || s.summary.HasOutcomes() {
		return nil
	}
	m := s.summary.Metrics[i]
	return g.Group{
		h.B(text("Mean return " + wording.Number(m.Mean))),
		textf(" in %s, from %s to %s", wording.Count(m.Count, "episode"), wording.Number(m.Min), wording.Number(m.Max)),
	}
}

func (s *findings) rateLine() g.Node {
	if mean := s.meanReturn(); mean != nil {
		return g.Group{h.P(h.Class("rate"), mean), s.incompleteLine(), okMeaning}
	}
	ending, rate := s.rate()
	return g.Group{
		h.P(h.Class("rate"), h.B(text(percent(rate.Rate)+" "+ending)),
			textf(" %d of %s; 95%% interval %s", s.reached(ending), wording.Count(s.summary.Trials, "trial"), interval(rate))),
		g.If(s.summary.Distinct < s.summary.Trials, h.P(h.Class("problem warning"),
			textf("Some trials are identical. The interval counts them once, which leaves %d of %d.", s.summary.Distinct, s.summary.Trials))),
		g.If(s.summary.EndAlike, h.P(h.Class("problem warning"), text(study.EndAlikeNote))),
		s.incompleteLine(),
		g.If(!s.summary.HasOutcomes(), okMeaning),
	}
}

func (s *findings) endingsTable() g.Node {
	endings := s.summary.Endings
	rows := g.Map(firstOf(endings, maxEndings), func(count study.Count) g.Node {
		share := float64(count.Trials) / float64(s.summary.Trials)
		tripped := 0
		for _, trial := range s.Trials {
			if trial.Ending() == count.Name && trial.Guard != nil && trial.Guard.Tripped {
				tripped++
			}
		}
		return h.Tr(h.Td(endingTag(count.Name)), countCell(count.Trials), h.Td(number, text(percent(share))),
			barCell(toneOf(count.Name), share), countCell(tripped))
	})
	if len(endings) > maxEndings {
		rows = append(rows, h.Tr(h.Td(textf("%d others", len(endings)-maxEndings)), countCell(endings[maxEndings:].Total())))
	}
	heads := g.Group{head("Outcome"), numberHead("Trials"), numberHead("Share"), head(""), numberHead("With a trip")}
	return table("endings", heads, rows)
}

// failedTrials leads to their sections.
func (s *findings) failedTrials() g.Node {
	var lines g.Group
	for _, ending := range endingsOf(s.summary.Endings) {
		runs := slices.DeleteFunc(s.runs(), func(r *run) bool { return !r.failed() || r.result.Ending() != ending })
		if len(runs) > 0 {
			lines = append(lines, h.P(endingTag(ending), text(" "), trialLinks(runs, maxSections)))
		}
	}
	return g.If(len(lines) > 0, g.Group{h.H3(text("The trials that failed")), lines})
}

// trialLinks is as in "trials 3, 17 and 5 more". The runs must have results.
func trialLinks(runs []*run, most int) g.Node {
	links := g.Group{g.If(len(runs) == 1, text("trial ")), g.If(len(runs) > 1, text("trials "))}
	for i, run := range firstOf(runs, most) {
		links = append(links, g.If(i > 0, text(", ")), link(run, fmt.Sprint(run.result.Index)))
	}
	return append(links, g.If(len(runs) > most, textf(" and %d more", len(runs)-most)))
}

func spreadsTable(title string, spreads []stats.Spread) g.Node {
	if len(spreads) == 0 {
		return nil
	}
	heads := g.Group{head(title), g.Map([]string{"Trials", "Least", "Median", "95th pct.", "Greatest"}, numberHead)}
	return table("spreads", heads, g.Map(spreads, func(s stats.Spread) g.Node {
		values := g.Map([]float64{s.Min, s.Median, s.P95, s.Max}, valueCell)
		return h.Tr(h.Td(h.Class("name"), excerpt(s.Name, 100)), countCell(s.Count), g.If(s.Count > 0, values))
	}))
}

// annotations shows each beside what was computed, which it never replaces.
func (s *findings) annotations() g.Node {
	if len(s.Annotations) == 0 {
		return nil
	}
	rows := g.Map(firstOf(s.Annotations, maxRemarks), func(a study.Annotation) g.Node {
		i := slices.IndexFunc(s.Trials, func(t *study.Trial) bool { return a.Run != 0 && t.Run == a.Run && t.Log == a.Log })
		if i < 0 {
			return h.Tr(h.Td(h.Class("whole"), text("the batch")), h.Td(), annotationCells(a))
		}
		trial := s.Trials[i]
		subject := link(s.runOf[trial], fmt.Sprint("trial ", trial.Index))
		return h.Tr(h.Td(h.Class("whole"), subject), h.Td(h.Class("whole"), resultTags(trial)), annotationCells(a))
	})
	return g.Group{
		h.H3(text("Annotations")),
		h.P(soft, text("These were added afterwards, and change none of the figures.")),
		table("annotations", g.Group{head("On"), head("Computed"), annotationHeads}, rows),
		g.If(len(s.Annotations) > maxRemarks, h.P(soft, textf("These are the first %d of %d.", maxRemarks, len(s.Annotations)))),
	}
}

var annotationHeads = g.Map([]string{"Annotated as", "Note", "Author (claimed)", "Added"}, head)

func annotationCells(a study.Annotation) g.Node {
	name := h.Class("name")
	return g.Group{
		h.Td(name, excerpt(a.Outcome, 100)), h.Td(h.Class("wide"), text(a.Note)),
		h.Td(name, excerpt(a.Author, 100)), h.Td(h.Class("whole"), text(date(a.Time))),
	}
}

func (s *findings) setup() g.Node {
	var facts g.Group
	isOnAnotherModel := func(t *study.Trial) bool { return t.Run != 0 && t.Model.Short() != s.model() }
	if !slices.ContainsFunc(s.Trials, isOnAnotherModel) { // a script may load several
		facts = append(facts, fact("Model", code(s.model())))
	}
	for _, p := range programsOf(s.runs()) {
		facts = append(facts, fact("Program", p.link()))
	}
	for _, key := range firstOf(slices.Sorted(maps.Keys(s.common)), maxSettings) {
		facts = append(facts, fact(key, setting(s.common[key])))
	}
	return g.If(len(facts) > 0, g.Group{h.H3(text("The same in every trial")), h.Dl(facts)})
}
