package study

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// writeGridSummary stands for writeSummary. It has only counts across the groups, and each group's own statistics.
func (tb *table) writeGridSummary(t *reply.Text) {
	const bytesPerMetric = 300
	s, bound := tb.summary, tb.view.Bound()
	if tb.batch.Study.Groups == 1 { // as in a search's confirmation, nothing would be pooled
		tb.writeSummary(t)
	} else {
		tb.metrics = s.Metrics[:min(len(s.Metrics), bound/bytesPerMetric)]
		if t.Key("counts").Value(s.Statuses); tb.batch.Study.Program {
			writeWithin(t, "outcomes", "{}", s.Outcomes, bound/8, func(c Count) { t.Key(c.Name).Int(int64(c.Trials)) })
		}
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

func (tb *table) writeGroups(t *reply.Text, brief bool, room int) (listed int) {
	return tb.groups.Write(t.Key("groups"), brief, room, func(value float64) *reply.Text {
		if brief && tb.view.Precision == nil {
			value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', briefDigits, 64), 64)
		}
		return tb.writeNumber(t, value)
	})
}

// briefDigits are the significant ones of a brief table.
const briefDigits = 4

// Write adds the table as a JSON object, with rows until t has room bytes, and returns their number.
// number writes each value that is no count.
func (g *Groups) Write(t *reply.Text, brief bool, room int, number func(float64) *reply.Text) (listed int) {
	columns := g.Columns(brief)
	t.Raw("{").Key("columns").Raw("[")
	for _, place := range g.Places() {
		t.Quote(place)
	}
	t.Quote("trials")
	for _, column := range columns {
		t.Quote(column.Name())
	}
	if g.Verdict != nil {
		t.Quote("passed")
	}
	t.End(']').Key("rows").Raw("[")
	for _, result := range g.Results {
		before := t.Len()
		t.Raw("[")
		for _, swept := range result.Values {
			t.Raw(string(swept.Value))
		}
		t.Int(int64(result.Summary.Trials))
		for _, column := range columns {
			switch value := column.Of(result); {
			case math.IsNaN(value):
				t.Raw("null")
			case column.Statistic.IsCount() || column.countsValues:
				t.Int(int64(value))
			default:
				number(value)
			}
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

// Places lists those that the grid sweeps. It is empty until a trial has finished.
func (g *Groups) Places() (places []string) {
	if len(g.Results) > 0 {
		for _, swept := range g.Results[0].Values {
			places = append(places, swept.Place)
		}
	}
	return places
}

// GroupColumn is a statistic of each group, or in a rerun, of the runs that each repeats.
type GroupColumn struct {
	Statistic stats.Statistic
	isOld     bool
	// countsValues says that it has the number of trials with a value of the statistic's quantity.
	countsValues bool
}

// Name is as in "cycle_s.median", "was_cycle_s.median" or "cycle_s.trials".
func (c GroupColumn) Name() string {
	switch {
	case c.isOld:
		return "was_" + string(c.Statistic)
	case c.countsValues:
		return c.Statistic.Quantity() + ".trials"
	}
	return string(c.Statistic)
}

// Of is NaN if the group has no value.
func (c GroupColumn) Of(result GroupResult) float64 {
	sample := result.Sample
	if c.isOld {
		sample = cmp.Or(result.was, &stats.Sample{})
	}
	value, lacking := sample.Value(c.Statistic)
	if c.countsValues {
		return float64(sample.Trials - lacking)
	}
	return value
}

// Columns lists those in which some group has a value, and those that the criteria bound.
// A brief list has only the main ones: the rate, the errors, the highest peak, and the medians of the first metrics.
// The last columns count the values of each quantity that only some of a group's trials have.
func (g *Groups) Columns(brief bool) (columns []GroupColumn) {
	const mostOutcomes, mostMetrics, mostMainMetrics = 12, 50, 4
	main := []stats.Statistic{stats.Peak + ".max"}
	for _, metric := range g.metrics[:min(len(g.metrics), mostMainMetrics)] {
		main = append(main, stats.Statistic(metric+".median"))
	}
	now := []stats.Statistic{stats.SuccessRate, stats.SuccessLow, stats.SuccessHigh, stats.Errors, stats.Changed}
	if !brief {
		now = append(now, stats.NewlyFailing, stats.Trips)
		for _, outcome := range g.outcomes[:min(len(g.outcomes), mostOutcomes)] {
			now = append(now, stats.OfOutcome(outcome.Name))
		}
		for _, quantity := range append([]string{stats.Peak}, g.metrics[:min(len(g.metrics), mostMetrics)]...) {
			now = append(now, stats.OfQuantity(quantity)...)
		}
	}
	required := g.require.Statistics()
	add := func(column GroupColumn) {
		hasValue := func(r GroupResult) bool { return !math.IsNaN(column.Of(r)) }
		isWanted := !column.isOld && slices.Contains(required, column.Statistic) || slices.ContainsFunc(g.Results, hasValue)
		if isWanted && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	for _, statistic := range slices.Concat(now, main, required) {
		if statistic == stats.SuccessRate || slices.Contains(main, statistic) {
			add(GroupColumn{Statistic: statistic, isOld: true})
		}
		add(GroupColumn{Statistic: statistic})
	}
	for _, column := range slices.Clone(columns) {
		counts := GroupColumn{Statistic: stats.Statistic(column.Statistic.Quantity() + ".min"), countsValues: true}
		isPartial := func(r GroupResult) bool { return counts.Of(r) > 0 && counts.Of(r) < float64(r.Summary.Trials) }
		if column.Statistic.Quantity() != "" && slices.ContainsFunc(g.Results, isPartial) {
			add(counts)
		}
	}
	return columns
}
