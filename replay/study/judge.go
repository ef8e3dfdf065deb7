package study

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// Require returns the criteria that were recorded with the batch, before its first trial.
// There are none if its log lacks the call that started it.
func (b *Batch) Require() (stats.Require, error) {
	definition, err := b.Definition()
	if definition == nil {
		return nil, err
	}
	return stats.ParseRequire(definition.Require)
}

// Group returns the trials of some indexes, which must ascend, for their own Summary, Changes, Sample and Judge.
// Only those indexes can then be missing.
func (b *Batch) Group(indexes []int) *Batch {
	group := *b
	group.Trials, group.groupSize = nil, len(indexes)
	for _, index := range indexes {
		at, _ := slices.BinarySearchFunc(b.Trials, index, func(t *Trial, index int) int { return cmp.Compare(t.Index, index) })
		for ; at < len(b.Trials) && b.Trials[at].Index == index; at++ {
			group.Trials = append(group.Trials, b.Trials[at])
		}
	}
	return &group
}

// Simulators gives the Simulator of each log that a batch was read from. It is asked only for a statistic of a signal.
type Simulators func(*eventlog.Log) Simulator

// Judge holds the batch to the reader's own criteria, or if there are none, to the recorded ones.
// The verdict is nil if there are neither.
func (b *Batch) Judge(ctx context.Context, simulators Simulators, own stats.Require) (_ *stats.Verdict, err error) {
	require, changes, err := b.grounds(own)
	if err != nil || len(require) == 0 {
		return nil, err
	}
	return b.JudgeBy(ctx, simulators, changes, require)
}

// JudgeGroups is Judge for each group of a grid. It sums them up even without criteria.
func (b *Batch) JudgeGroups(ctx context.Context, simulators Simulators, own stats.Require) (*Groups, error) {
	require, changes, err := b.grounds(own)
	if err != nil {
		return nil, err
	}
	return b.Groups(ctx, simulators, changes, require)
}

// grounds gives the criteria to judge by, and if there are any and the batch is a rerun, its changes.
func (b *Batch) grounds(own stats.Require) (require stats.Require, changes *Changes, err error) {
	if require = own; len(own) == 0 {
		if require, err = b.Require(); len(require) == 0 {
			return nil, nil, err
		}
	}
	changes, err = b.Changes(b.parts[0].log, b.Number, ByResult)
	return require, changes, err
}

// JudgeBy holds the batch, or each group of a grid, to some criteria. changes is nil unless the batch is a rerun.
func (b *Batch) JudgeBy(ctx context.Context, simulators Simulators, changes *Changes, require stats.Require) (*stats.Verdict, error) {
	if b.IsGrid() {
		groups, err := b.Groups(ctx, simulators, changes, require)
		if err != nil {
			return nil, err
		}
		return groups.Verdict, nil
	}
	sample, err := b.Sample(ctx, simulators, changes, require.Statistics())
	if err != nil {
		return nil, err
	}
	return sample.Judge(require), nil
}

// Sample gathers what some statistics need. changes is nil unless the batch is a rerun.
func (b *Batch) Sample(ctx context.Context, simulators Simulators, changes *Changes, wanted []stats.Statistic) (*stats.Sample, error) {
	summary := b.Summary()
	sample := &stats.Sample{
		Trials: summary.Trials, Missing: b.missing(),
		Counts:  map[stats.Statistic]int{stats.Errors: summary.Statuses[eventlog.StatusError]},
		Spreads: map[string]stats.Spread{},
	}
	if summary.HasOutcomes() {
		sample.Success, sample.Outcomes = summary.Success, map[string]int{}
		for _, outcome := range summary.Outcomes {
			sample.Outcomes[outcome.Name] = outcome.Trials
		}
	}
	if summary.Peak != nil { // else no trial could have tripped
		sample.Counts[stats.Trips] = b.count(func(t *Trial) bool { return t.Guard != nil && t.Guard.Tripped })
	}
	if changes != nil && len(changes.Before) == len(b.Trials) {
		sample.Counts[stats.Changed], sample.Counts[stats.NewlyFailing] = len(changes.Changed), changes.NewlyFailing()
	}
	for _, statistic := range wanted {
		sample.Spreads[statistic.Quantity()], _ = summary.spread(statistic.Quantity())
	}
	return sample, b.measureAtEnd(ctx, simulators, summary.signalsAmong(wanted), sample.Spreads)
}

// signalsAmong lists the quantities of some statistics that only a simulation can give.
func (s Summary) signalsAmong(statistics []stats.Statistic) (signals []string) {
	for _, statistic := range statistics {
		quantity := statistic.Quantity()
		if _, isRecorded := s.spread(quantity); !isRecorded && quantity != "" && !slices.Contains(signals, quantity) {
			signals = append(signals, quantity)
		}
	}
	return signals
}

// spread finds a quantity that needs no simulation. A metric comes before a signal of its name.
func (s Summary) spread(quantity string) (spread stats.Spread, isRecorded bool) {
	if quantity == stats.Peak {
		if s.Peak != nil {
			spread = *s.Peak
		}
		return spread, true
	}
	name, isMetric := strings.CutPrefix(quantity, metricPrefix)
	if i := slices.IndexFunc(s.Metrics, func(m stats.Spread) bool { return m.Name == name }); i >= 0 {
		return s.Metrics[i], true
	}
	return spread, isMetric
}

// missing counts the study's trials that are absent, doubled or cut short. A study of unknown size may lack one.
func (b *Batch) missing() int {
	present := len(distinct(b.Trials))
	absent, doubled := b.groupSize-present, len(b.Trials)-present
	if b.groupSize == 0 {
		c := b.Completeness()
		if absent = c.Size - present; c.AtLeast {
			absent = max(absent, 1)
		}
	}
	return absent + doubled + b.count(func(t *Trial) bool { return t.StopsShort })
}

func (b *Batch) count(matches func(*Trial) bool) int { return countTrials(b.Trials, matches) }

func countTrials(all []*Trial, matches func(*Trial) bool) (trials int) {
	for _, t := range all {
		if matches(t) {
			trials++
		}
	}
	return trials
}
