package study

import (
	"math"
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// writeGridSummary stands for writeSummary. It has only counts across the groups, and each group's own statistics.
func (tb *table) writeGridSummary(t *reply.Text) {
	const bytesPerMetric = 300
	s, bound := tb.summary, tb.view.Bound()
	tb.metrics = s.Metrics[:min(len(s.Metrics), bound/bytesPerMetric)]
	t.Key("counts").Value(s.Statuses)
	if tb.batch.Study.Program {
		writeWithin(t, "outcomes", "{}", s.Outcomes, bound/8, func(c Count) { t.Key(c.Name).Int(int64(c.Trials)) })
	}
	if tb.view.After > 0 || len(tb.groups.Results) == 0 { // the first page had them
		return
	}
	// What follows takes up to a quarter of the bound, or some 600 bytes.
	start, room := t.Len(), bound-max(bound/4, 600)
	listed := tb.writeGroups(t, false, room)
	if listed < len(tb.groups.Results) {
		t.Truncate(start)
		listed, tb.groupsAreBrief = tb.writeGroups(t, true, room), true
	}
	if listed == 0 {
		t.Truncate(start)
	}
	if omitted := len(tb.groups.Results) - listed; omitted > 0 {
		t.Key("groups_omitted").Int(int64(omitted))
	}
}

// writeGroups adds rows until t has room bytes, and returns their number. Brief ones have fewer statistics, to four digits.
func (tb *table) writeGroups(t *reply.Text, brief bool, room int) (listed int) {
	statistics := tb.groups.Statistics(brief)
	t.Key("groups").Raw("{").Key("columns").Raw("[")
	for _, swept := range tb.groups.Results[0].Values {
		t.Quote(swept.Place)
	}
	t.Quote("trials")
	for _, statistic := range statistics {
		t.Quote(string(statistic))
	}
	if tb.groups.Verdict != nil {
		t.Quote("passed")
	}
	t.End(']').Key("rows").Raw("[")
	for _, result := range tb.groups.Results {
		before := t.Len()
		t.Raw("[")
		for _, swept := range result.Values {
			t.Raw(string(swept.Value))
		}
		t.Int(int64(result.Summary.Trials))
		for _, statistic := range statistics {
			tb.writeStatistic(t, result.Sample, statistic, brief)
		}
		if result.Verdict != nil {
			t.Bool(result.Verdict.Passed)
		}
		if t.End(']').Len() > room {
			t.Truncate(before)
			break
		}
		listed++
	}
	t.End(']').End('}')
	return listed
}

func (tb *table) writeStatistic(t *reply.Text, sample *stats.Sample, statistic stats.Statistic, brief bool) {
	value, _ := sample.Value(statistic)
	switch {
	case math.IsNaN(value):
		t.Raw("null")
	case statistic.IsCount():
		t.Int(int64(value))
	case brief && tb.view.Precision == nil:
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 4, 64), 64)
		t.Exact(rounded)
	default:
		tb.writeNumber(t, value)
	}
}
