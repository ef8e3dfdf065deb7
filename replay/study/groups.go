package study

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// This file splits a grid into its groups. They are different experiments, so no statistic is taken across them.

// IsGrid reports whether the batch has groups, and is not itself one.
func (b *Batch) IsGrid() bool { return b.Study.Groups > 0 && b.groupSize == 0 }

// Point is the trials of a grid that share its values.
type Point struct {
	// Number counts from 0, in the order of the grid.
	Number int
	Values []configs.Drawn
	// Trials is as Batch.Group gives them.
	Trials *Batch
}

// String is as in `params.strategy = "retry", params.speed = 0.1`.
func (p Point) String() string {
	var words []string
	for _, swept := range p.Values {
		words = append(words, args.Clip(swept.Place)+" = "+args.Clip(string(swept.Value)))
	}
	return strings.Join(words, ", ")
}

// Points lists the groups of a grid that have a trial here, in order.
func (b *Batch) Points() (points []Point) {
	if !b.IsGrid() {
		return nil
	}
	byNumber := map[int][]*Trial{}
	for _, t := range b.Trials {
		byNumber[b.GroupOf(t)] = append(byNumber[b.GroupOf(t)], t)
	}
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		group := *b
		group.Trials, group.groupSize = byNumber[number], max(b.Study.Size/b.Study.Groups, 1)
		points = append(points, Point{number, group.Trials[0].Group, &group})
	}
	return points
}

// GroupOf is the number of a trial's group in a grid.
func (b *Batch) GroupOf(t *Trial) int { return t.Index % b.Study.Groups }

// RepeatOf counts a grid's seeds or configs. Trials of different groups that agree in it met the same conditions.
func (b *Batch) RepeatOf(t *Trial) int { return t.Index / b.Study.Groups }

// GroupResult is what a group comes to.
type GroupResult struct {
	Point
	Summary Summary
	// Sample has every statistic that Groups.Statistics lists.
	Sample *stats.Sample
	// Verdict is nil without criteria.
	Verdict *stats.Verdict
}

// Groups is what each group of a grid comes to.
type Groups struct {
	Results []GroupResult
	// Verdict passes if every group does. It is nil without criteria.
	Verdict *stats.Verdict

	require stats.Require
	// outcomes and metrics are those of all groups. A metric has the name by which a statistic finds it.
	outcomes Counts
	metrics  []string
}

// Groups sums up and judges each group of a grid. changes is nil unless the batch is a rerun.
func (b *Batch) Groups(ctx context.Context, simulators Simulators, changes *Changes, require stats.Require) (*Groups, error) {
	whole := b.Summary()
	g := &Groups{require: require, outcomes: whole.Outcomes}
	taken, names := map[string]bool{"success": true, "outcomes": true}, map[string]string{}
	for _, metric := range whole.Metrics {
		names[metric.Name] = MetricColumn(metric.Name, taken)
		g.metrics = append(g.metrics, names[metric.Name])
	}
	var verdicts []stats.GroupVerdict
	changesByGroup := b.splitChanges(changes)
	for _, point := range b.Points() {
		sample, err := point.Trials.Sample(ctx, simulators, changesByGroup[point.Number], require.Statistics())
		if err != nil {
			return nil, err
		}
		result := GroupResult{point, point.Trials.Summary(), sample, sample.Judge(require)}
		for _, metric := range result.Summary.Metrics {
			sample.Spreads[names[metric.Name]] = metric
		}
		sample.Spreads[stats.Peak], _ = result.Summary.spread(stats.Peak)
		g.Results = append(g.Results, result)
		verdicts = append(verdicts, stats.GroupVerdict{Verdict: result.Verdict, Group: configs.FormatDrawn(point.Values)})
	}
	g.Verdict = stats.JudgeGroups(require, verdicts, b.missing())
	return g, nil
}

// splitChanges gives them by the number of the group.
func (b *Batch) splitChanges(all *Changes) map[int]*Changes {
	split := map[int]*Changes{}
	if all == nil {
		return split
	}
	for trial, before := range all.Before {
		if split[b.GroupOf(trial)] == nil {
			split[b.GroupOf(trial)] = &Changes{Before: map[*Trial]TrialResult{}}
		}
		split[b.GroupOf(trial)].Before[trial] = before
	}
	for _, trial := range all.Changed {
		own := split[b.GroupOf(trial)]
		own.Changed = append(own.Changed, trial)
	}
	return split
}

// Statistics lists those of which some group has a value, and those that the criteria bound.
// A brief list has only the main ones: the rate, the errors, the highest peak, and the medians of the first metrics.
func (g *Groups) Statistics(brief bool) (listed []stats.Statistic) {
	const mostOutcomes, mostMetrics, mostMetricsIfBrief = 12, 50, 4
	all := []stats.Statistic{stats.SuccessRate, stats.SuccessLow, stats.SuccessHigh, stats.Errors}
	if brief {
		all = append(all, stats.Changed, stats.Peak+".max")
		for _, metric := range g.metrics[:min(len(g.metrics), mostMetricsIfBrief)] {
			all = append(all, stats.Statistic(metric+".median"))
		}
	} else {
		all = append(all, stats.Trips, stats.Changed, stats.NewlyFailing)
		for _, outcome := range g.outcomes[:min(len(g.outcomes), mostOutcomes)] {
			all = append(all, stats.OfOutcome(outcome.Name))
		}
		for _, quantity := range append([]string{stats.Peak}, g.metrics[:min(len(g.metrics), mostMetrics)]...) {
			all = append(all, stats.OfQuantity(quantity)...)
		}
	}
	for _, statistic := range slices.Concat(all, g.require.Statistics()) {
		hasValue := func(r GroupResult) bool { return r.Sample.Has(statistic) }
		isWanted := slices.Contains(g.require.Statistics(), statistic) || slices.ContainsFunc(g.Results, hasValue)
		if isWanted && !slices.Contains(listed, statistic) {
			listed = append(listed, statistic)
		}
	}
	return listed
}

// Repeats is that of the first group whose interval counts identical trials once.
func (g *Groups) Repeats() string {
	for _, result := range g.Results {
		if repeats := result.Summary.Repeats(); repeats != "" {
			return "In the group " + result.String() + ": " + repeats
		}
	}
	return ""
}
