package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// Summary is what some trials come to.
type Summary struct {
	Trials int
	// Statuses counts ok, tripped and error.
	Statuses map[string]int
	// Outcomes counts what programs returned, in the trials that did not end in an error.
	Outcomes Counts
	// Endings counts every trial once, by Trial.Ending.
	Endings Counts
	// Success is nil if the trials ran no program. An error counts against it.
	Success *Rate
	// Metrics is in order of first use. Peak is nil if nothing was guarded.
	Metrics []Spread
	Peak    *Spread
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

// Rate is a proportion with its Wilson 95% interval.
type Rate struct{ Rate, Low, High float64 }

// Wilson gives the rate of successes among a positive number of trials.
func Wilson(successes, trials int) Rate {
	const z = 1.959963984540054
	n := float64(trials)
	p := float64(successes) / n
	centre := (p + z*z/(2*n)) / (1 + z*z/n)
	// The conversions forbid a fused multiply-add, so that every CPU gives the same bits.
	half := float64(z / (1 + z*z/n) * math.Sqrt(p*(1-p)/n+z*z/(4*n*n)))
	rate := Rate{p, centre - half, centre + half}
	if successes == 0 {
		rate.Low = 0
	}
	if successes == trials {
		rate.High = 1
	}
	return rate
}

// Spread describes the finite values of one quantity. Percentiles are interpolated as numpy's are. With no values all is NaN.
type Spread struct {
	Name                  string
	Count                 int
	Min, Median, P95, Max float64
}

// SpreadOf may reorder values.
func SpreadOf(name string, values []float64) Spread {
	values = slices.DeleteFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
	slices.Sort(values)
	at := func(fraction float64) float64 {
		if len(values) == 0 {
			return math.NaN()
		}
		whole, part := math.Modf(fraction * float64(len(values)-1))
		below, above := values[int(whole)], values[min(int(whole)+1, len(values)-1)]
		if part == 0 || below == above {
			return below
		}
		return float64(below*(1-part)) + float64(above*part)
	}
	return Spread{name, len(values), at(0), at(0.5), at(0.95), at(1)}
}

// Summary sums up the trials that the batch has here. Completeness says whether those are all.
func (b *Batch) Summary() Summary {
	s := Summary{Trials: len(b.Trials)}
	s.Statuses = map[string]int{eventlog.StatusOK: 0, eventlog.StatusTripped: 0, eventlog.StatusError: 0}
	outcomes, endings := map[string]int{}, map[string]int{}
	var peaks []float64
	for _, t := range b.Trials {
		s.Statuses[t.Status]++
		endings[t.Ending()]++
		if t.Outcome != "" && !t.Failed() && !t.StopsShort {
			outcomes[t.Outcome]++
		}
		if t.Guard != nil {
			peaks = append(peaks, t.Guard.PeakN)
		}
	}
	s.Outcomes, s.Endings, s.Metrics = countsOf(outcomes), countsOf(endings), metricSpreads(b.Trials)
	if b.Study.Program && s.Trials > 0 {
		s.Success = new(Wilson(outcomes[Success], s.Trials))
	}
	if len(peaks) > 0 {
		s.Peak = new(SpreadOf("peak_force_N", peaks))
	}
	return s
}

func metricSpreads(trials []*Trial) (spreads []Spread) {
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
		spreads = append(spreads, SpreadOf(name, values[name]))
	}
	return spreads
}

// Places lists where the trials' conditions were drawn, in order of first use.
func (b *Batch) Places() (places []string) {
	seen := map[string]bool{}
	for _, t := range b.Trials {
		for _, drawn := range t.Drawn {
			if !seen[drawn.Place] {
				seen[drawn.Place] = true
				places = append(places, drawn.Place)
			}
		}
	}
	return places
}
