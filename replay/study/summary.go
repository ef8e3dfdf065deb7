package study

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// Summary is what some trials come to.
type Summary struct {
	// Distinct counts identical trials once.
	Trials, Distinct int
	// EndAlike says that trials under different conditions all came to the very same state and results.
	// They still count, since a program may judge its params without a step.
	EndAlike bool
	// Unfinished counts a recording's episodes that were cut off. Nothing else here does.
	Unfinished int
	// Statuses counts ok, tripped and error.
	Statuses map[string]int
	// Outcomes counts what programs returned, in the trials that did not end in an error.
	Outcomes Counts
	// Endings counts every trial once, by Trial.Ending.
	Endings Counts
	// Success is nil if the trials ran no program, or are a whole grid. An error counts against it. Its interval is that of the distinct trials.
	Success *stats.Rate
	// Metrics is in order of first use. Peak is nil if nothing was guarded.
	Metrics []stats.Spread
	Peak    *stats.Spread
}

// HasOutcomes says that Success means something: not if the trials ran no program, or one that returns nothing.
func (s Summary) HasOutcomes() bool {
	return s.Success != nil && (len(s.Outcomes) > 0 || s.Statuses[eventlog.StatusError] == s.Trials)
}

// Count is how many trials share a name.
type Count struct {
	Name   string `json:"name"`
	Trials int    `json:"trials"`
}

// Counts has the most common first.
type Counts []Count

func countsOf(byName map[string]int) (counts Counts) {
	for name, trials := range byName {
		counts = append(counts, Count{name, trials})
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(b.Trials-a.Trials, cmp.Compare(a.Name, b.Name)) })
	return counts
}

// Total is the sum of the counts.
func (c Counts) Total() (trials int) {
	for _, count := range c {
		trials += count.Trials
	}
	return trials
}

// String gives the first few, as in "12 success, 2 jammed".
func (c Counts) String() string {
	const most = 8
	var words []string
	for _, count := range c[:min(len(c), most)] {
		words = append(words, fmt.Sprintf("%d %s", count.Trials, args.Clip(strings.Join(strings.Fields(count.Name), " "))))
	}
	if len(c) > most {
		words = append(words, fmt.Sprintf("%d with other outcomes", c[most:].Total()))
	}
	return strings.Join(words, ", ")
}

// Present counts the unfinished episodes too.
func (s Summary) Present() int { return s.Trials + s.Unfinished }

// LeftOut says how many episodes were cut off, or is empty.
func (s Summary) LeftOut() string {
	if s.Unfinished == 0 {
		return ""
	}
	return fmt.Sprintf("No statistic counts %s, which the script's exit cut off.", wording.Count(s.Unfinished, "unfinished episode"))
}

// Counts reports whether a trial of the batch is part of its statistics.
func (b *Batch) Counts(t *Trial) bool { return !b.Study.Open || t.Outcome != record.Unfinished }

// counted must not be changed.
func (b *Batch) counted() []*Trial {
	if !b.Study.Open {
		return b.Trials
	}
	return slices.DeleteFunc(slices.Clone(b.Trials), func(t *Trial) bool { return !b.Counts(t) })
}

// Summary sums up the trials that the batch has here. Completeness says whether those are all.
func (b *Batch) Summary() Summary {
	counted, distinct := b.counted(), b.Distinct()
	s := Summary{Trials: len(counted), Distinct: len(distinct), Unfinished: len(b.Trials) - len(counted)}
	s.EndAlike = endAlike(distinct)
	s.Statuses = map[string]int{eventlog.StatusOK: 0, eventlog.StatusTripped: 0, eventlog.StatusError: 0}
	outcomes, endings := map[string]int{}, map[string]int{}
	var peaks []float64
	for _, t := range counted {
		s.Statuses[t.Status]++
		endings[t.Ending()]++
		if t.Outcome != "" && !t.Failed() && !t.StopsShort {
			outcomes[t.Outcome]++
		}
		if t.Guard != nil {
			peaks = append(peaks, t.Guard.PeakN)
		}
	}
	s.Outcomes, s.Endings, s.Metrics = countsOf(outcomes), countsOf(endings), metricSpreads(counted)
	if b.Study.Program && s.Trials > 0 && (!b.IsGrid() || b.Study.Groups == 1) {
		s.Success = new(rateOf(Success, counted, distinct))
	}
	if len(peaks) > 0 {
		s.Peak = new(stats.SpreadOf(stats.Peak, peaks))
	}
	return s
}

// RateOf is the share of the trials, of which there must be some, that had an ending. Its interval is that of the distinct ones.
func (b *Batch) RateOf(ending string) stats.Rate { return rateOf(ending, b.counted(), b.Distinct()) }

func rateOf(ending string, all, distinct []*Trial) stats.Rate {
	hasIt := func(t *Trial) bool { return t.Ending() == ending }
	interval := stats.Wilson(countTrials(distinct, hasIt), len(distinct))
	rate := float64(countTrials(all, hasIt)) / float64(len(all))
	return stats.Rate{Rate: rate, Low: min(interval.Low, rate), High: max(interval.High, rate)}
}

func metricSpreads(trials []*Trial) (spreads []stats.Spread) {
	var names []string
	values := map[string][]float64{}
	for _, t := range trials {
		for _, metric := range t.Metrics {
			if values[metric.Name] == nil {
				names = append(names, metric.Name)
			}
			values[metric.Name] = append(values[metric.Name], metric.Value)
		}
	}
	for _, name := range names {
		spreads = append(spreads, stats.SpreadOf(name, values[name]))
	}
	return spreads
}
