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

// checkGroups requires the trials of one group to name the same values.
func (b *Batch) checkGroups() error {
	for _, point := range b.Points() {
		for _, t := range point.Trials.Trials {
			if configs.FormatDrawn(t.Group) != configs.FormatDrawn(point.Values) {
				return contradiction(t.Seq, "its trial names other values than the rest of group %d of batch %d", point.Number, b.Number)
			}
		}
	}
	return nil
}

// GroupOf is the number of a trial's group in a grid.
func (b *Batch) GroupOf(t *Trial) int { return t.Index % b.Study.Groups }

// RepeatOf counts a study's seeds or configs. Trials of different groups that agree in it met the same conditions.
func (b *Batch) RepeatOf(t *Trial) int { return t.Index / max(b.Study.Groups, 1) }

// GroupResult is what a group comes to.
type GroupResult struct {
	Point
	Summary Summary
	// Sample has every statistic that Groups.Columns shows.
	Sample *stats.Sample
	// Verdict is nil without criteria.
	Verdict *stats.Verdict
	// was is nil unless the grid is a rerun. It is the sample of the old runs.
	was *stats.Sample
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
		result := GroupResult{Point: point, Summary: point.Trials.Summary(), Sample: sample, Verdict: sample.Judge(require)}
		addSpreads(sample, result.Summary, names)
		if own := changesByGroup[point.Number]; own != nil {
			earlier := own.Earlier(point.Trials)
			result.was = &stats.Sample{Spreads: map[string]stats.Spread{}}
			if addSpreads(result.was, earlier, names); len(earlier.Outcomes) > 0 {
				result.was.Success = &stats.Rate{Rate: float64(earlier.Outcomes.of(Success)) / float64(earlier.Trials)}
			}
		}
		g.Results = append(g.Results, result)
		verdicts = append(verdicts, stats.GroupVerdict{Verdict: result.Verdict, Group: configs.FormatDrawn(point.Values)})
	}
	g.Verdict = stats.JudgeGroups(require, verdicts, b.missing())
	return g, nil
}

// addSpreads adds that of the peak, and those of the metrics under other names.
func addSpreads(sample *stats.Sample, summary Summary, names map[string]string) {
	for _, metric := range summary.Metrics {
		if name, isNamed := names[metric.Name]; isNamed {
			sample.Spreads[name] = metric
		}
	}
	sample.Spreads[stats.Peak], _ = summary.spread(stats.Peak)
}

func (c Counts) of(name string) int {
	if i := slices.IndexFunc(c, func(count Count) bool { return count.Name == name }); i >= 0 {
		return c[i].Trials
	}
	return 0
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

// Repeats is that of the first group whose Summary has one.
func (g *Groups) Repeats() string {
	for _, result := range g.Results {
		if repeats := result.Summary.Repeats(); repeats != "" {
			return "In the group " + result.String() + ": " + repeats
		}
	}
	return ""
}
