package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// This file writes the top of the page, for a reader who may read nothing else.

// heading is the studies' names or, without any, says what the page is about.
func (r *Report) heading() string {
	var titles []string
	for _, s := range r.studies {
		if title := s.design.title; title != "" && !slices.Contains(titles, title) {
			titles = append(titles, title)
		}
	}
	switch {
	case len(r.studies) == 1:
		return cmp.Or(r.studies[0].design.title, "Simulation study: "+r.studies[0].name)
	case len(titles) > 0 && len(titles) <= 2:
		return strings.Join(titles, "; ")
	case len(r.studies) > 1:
		return "Simulation study: " + countBatches(len(r.studies), "")
	}
	return "Simulation audit report"
}

// title names the study among others.
func (s *findings) title() string {
	if s.design.title == "" {
		return sentence(s.name)
	}
	return s.design.title + " (" + s.name + ")"
}

// verdicts has a banner for each search, each study that has criteria, and for a study that is alone.
func (r *Report) verdicts() g.Node {
	shown := slices.DeleteFunc(slices.Clone(r.studies), func(s *findings) bool {
		return len(r.studies) > 1 && s.search == nil && s.verdict == nil && len(s.doubts()) == 0
	})
	return g.Group{
		g.Map(firstOf(shown, maxStudies), r.verdictBanner),
		g.If(len(shown) > maxStudies, h.P(textf("These are the first %d of %d verdicts.", maxStudies, len(shown)))),
	}
}

func (r *Report) verdictBanner(s *findings) g.Node {
	colour, words := r.judgement(s)
	if len(r.studies) > 1 {
		words = s.title() + " — " + words
	}
	id, class := fmt.Sprint("criteria-", s.place), "verdict "+colour
	if r.Verdict() == replay.Diverged {
		return banner(id, class, words)
	}
	var remarks g.Group
	if s.search != nil {
		remarks = append(remarks, s.search.inShort())
	}
	if len(s.groups) > 0 {
		remarks = append(remarks, h.P(s.gridInShort(), strongestForce(s.runs())))
	} else if mean := s.meanReturn(); mean != nil {
		remarks = append(remarks, h.P(mean, text(".")))
	} else if s.summary.Trials > 0 {
		ending, rate := s.rate()
		remarks = append(remarks, h.P(textf("%d of %s ended in %q (%s). ",
			s.reached(ending), wording.Count(s.summary.Trials, "trial"), ending, percent(rate.Rate)), strongestForce(s.runs())))
	}
	if count := s.terminated(); count > 0 {
		remarks = append(remarks, h.P(h.B(textf("The environment terminated %d of them.", count))))
	}
	if leftOut := s.summary.LeftOut(); leftOut != "" {
		remarks = append(remarks, h.P(text(leftOut)))
	}
	if v := s.verdict; v != nil {
		source := "The criteria were recorded before the first trial."
		if len(r.options.Require) > 0 {
			source = "The criteria were given for this report, after the trials."
		}
		remarks = append(remarks, criteriaTable(v), h.P(text(source),
			g.If(v.Missing > 0, textf(" None can be met while trials are missing, doubled or cut short, as %d are here.", v.Missing))))
	}
	if doubts := s.doubts(); len(doubts) > 0 {
		remarks = append(remarks, h.P(h.B(text("Note: ")), text(strings.Join(doubts, "; ")+". "),
			g.If(s.place <= maxStudies, h.A(h.Href("#"+s.designAnchor()), text("Details")))))
	}
	return banner(id, class, words, remarks)
}

// judgement is green only if the record bears it out.
func (r *Report) judgement(s *findings) (tone, string) {
	switch {
	case r.Verdict() == replay.Diverged:
		return bad, "No verdict: the record fails its checks"
	case s.verdict == nil:
		return neutral, "No verdict: the record has no criteria"
	}
	all := len(s.verdict.Criteria)
	met := len(slices.DeleteFunc(slices.Clone(s.verdict.Criteria), func(c stats.Result) bool { return !c.Passed }))
	tally := fmt.Sprintf("%d of %d criteria met", met, all)
	switch {
	case s.verdict.Missing > 0:
		return bad, "Not passed: this is not the whole study"
	case !s.verdict.Passed:
		return bad, "Failed: " + tally
	case r.isSuspect(s):
		return bad, "Not passed: these may not be the planned trials"
	case r.Verdict() == replay.DifferentEngine:
		return warning, "Passed as recorded, but not confirmed here: " + tally
	case len(r.errata) > 0:
		return warning, "Passed, but some results are wrong: " + tally
	case len(r.unplanned(s.runs())) > 0:
		return warning, "Passed, but these may not be the planned trials: " + tally
	}
	return good, "Passed: " + tally
}

func criteriaTable(v *stats.Verdict) g.Node {
	heads := g.Group{head("Criterion"), head("Needs"), head("Found"), head("")}
	return table("criteria", heads, g.Map(v.Criteria, func(c stats.Result) g.Node {
		outcome := tag(bad, "not met")
		if c.Passed {
			outcome = tag(good, "met")
		}
		return h.Tr(h.Td(h.Class("name"), text(inWords(c.Statistic)+" "), h.Small(soft, code(string(c.Statistic)))),
			h.Td(h.Class("whole"), text(comparisons[c.Comparison]+" "+withUnit(c.Statistic, c.Bound))),
			h.Td(h.B(text(found(c))), g.If(c.Lacking > 0, textf(", with no value in %s", wording.Count(c.Lacking, "trial"))),
				g.If(c.Group != "", h.Div(soft, text("in the worst group, "+study.Point{Values: configs.ParseDrawn(c.Group)}.String())))),
			h.Td(outcome))
	}))
}

var comparisons = map[string]string{"<": "under", "<=": "at most", "==": "exactly", "!=": "other than", ">=": "at least", ">": "over"}

var statisticWords = map[stats.Statistic]string{
	stats.SuccessRate:  "Success rate",
	stats.SuccessLow:   "Success rate, at the low end of its 95% interval",
	stats.SuccessHigh:  "Success rate, at the high end of its 95% interval",
	stats.Errors:       "Trials that ended in an error",
	stats.Trips:        "Trials in which the guard tripped",
	stats.Changed:      "Trials that ended differently than before",
	stats.NewlyFailing: "Trials that failed, and had not before",
}

var measureWords = map[string]string{"min": "Least", "median": "Median", "mean": "Mean", "p95": "95th percentile of", "max": "Greatest"}

func inWords(statistic stats.Statistic) string {
	if words, isFixed := statisticWords[statistic]; isFixed {
		return words
	}
	quantity := statistic.Quantity()
	if quantity == "" {
		_, outcome, _ := strings.Cut(string(statistic), ".")
		return fmt.Sprintf("Trials that ended in %q", outcome)
	}
	measure := measureWords[string(statistic)[len(quantity)+1:]]
	if quantity == stats.Peak {
		return measure + " peak force"
	}
	return measure + " " + quantity
}

func found(c stats.Result) string {
	if math.IsNaN(c.Value) {
		return "no value"
	}
	return withUnit(c.Statistic, c.Rounded())
}

// withUnit keeps the digits that the value has.
func withUnit(statistic stats.Statistic, value float64) string {
	const exactDigits = 15 // so that 100 × 0.57 is 57
	digits := func(value float64) string { return strconv.FormatFloat(value, 'g', exactDigits, 64) }
	switch quantity := statistic.Quantity(); {
	case quantity == stats.Peak:
		return digits(value) + " N"
	case quantity == "" && !statistic.IsCount():
		return digits(100*value) + "%"
	}
	return digits(value)
}
