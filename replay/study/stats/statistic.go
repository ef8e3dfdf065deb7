// Package stats names the statistics of a set of trials, such as "success.low" or "cycle_s.p95", and judges criteria on them.
// It reads no log: study.Batch.Sample gathers a Sample, whose Value gives a Statistic and whose Judge gives a Verdict.
// study.Batch.Judge does both, and study.Batch.Group takes some of the trials first.
package stats

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// Statistic names one number that trials come to. ParseStatistic checks the name.
type Statistic string

// The statistics with fixed names. The last two are only a rerun's.
const (
	SuccessRate  Statistic = "success.rate"
	SuccessLow   Statistic = "success.low"
	SuccessHigh  Statistic = "success.high"
	Errors       Statistic = "errors"
	Trips        Statistic = "trips"
	Changed      Statistic = "changed"
	NewlyFailing Statistic = "newly_failing"
)

// Peak is the quantity that a trial's guard measures.
const Peak = "peak_force_N"

const outcomesPrefix = "outcomes."

var (
	fixedNames = []Statistic{SuccessRate, SuccessLow, SuccessHigh, Errors, Trips, Changed, NewlyFailing}
	measures   = []string{"min", "median", "mean", "p95", "max"}
)

// ParseStatistic refuses a name that no trials could give a value for.
func ParseStatistic(name string) (Statistic, error) {
	s := Statistic(name)
	if slices.Contains(fixedNames, s) || s.outcome() != "" || s.Quantity() != "" {
		return s, nil
	}
	return "", fmt.Errorf("%q is not a statistic. Use success.rate, success.low, success.high, errors, trips or outcomes.NAME; "+
		"or .min, .median, .mean, .p95 or .max after peak_force_N, a metric or a signal; "+
		"or in a rerun, changed or newly_failing", args.Clip(name))
}

// OfOutcome is the count of the trials with an outcome.
func OfOutcome(name string) Statistic { return Statistic(outcomesPrefix + name) }

// OfQuantity lists the statistics of Peak, a metric or a signal.
func OfQuantity(name string) (statistics []Statistic) {
	for _, measure := range measures {
		statistics = append(statistics, Statistic(name+"."+measure))
	}
	return statistics
}

// Quantity is what each trial has one value of: Peak, a metric or a signal. It is empty for a count or a rate.
func (s Statistic) Quantity() string {
	dot := strings.LastIndexByte(string(s), '.')
	if dot < 0 || s.outcome() != "" || !slices.Contains(measures, string(s[dot+1:])) {
		return ""
	}
	return string(s[:dot])
}

// NeedsRerun reports whether it compares trials with those that they repeat.
func (s Statistic) NeedsRerun() bool { return s == Changed || s == NewlyFailing }

// IsCount reports whether its value is a number of trials.
func (s Statistic) IsCount() bool {
	return s == Errors || s == Trips || s.NeedsRerun() || s.outcome() != ""
}

func (s Statistic) outcome() string {
	if name, isOutcome := strings.CutPrefix(string(s), outcomesPrefix); isOutcome {
		return name
	}
	return ""
}

// Sample is what the statistics of some trials are computed from.
type Sample struct {
	// Trials counts those that are here. Missing counts those of their study that are absent, doubled or cut short.
	Trials, Missing int
	// Success and Outcomes are nil if the trials have no outcomes.
	Success  *Rate
	Outcomes map[string]int
	// Counts has Errors, and where they apply, Trips, Changed and NewlyFailing.
	Counts map[Statistic]int
	// Spreads is by quantity.
	Spreads map[string]Spread
}

// Value is NaN if the trials do not give the statistic. lacking counts the trials that have no value of its quantity.
func (s *Sample) Value(statistic Statistic) (value float64, lacking int) {
	if count, known := s.Counts[statistic]; known {
		return float64(count), 0
	}
	if name := statistic.outcome(); name != "" && s.Outcomes != nil {
		return float64(s.Outcomes[name]), 0
	}
	if quantity := statistic.Quantity(); quantity != "" {
		spread := s.Spreads[quantity]
		return spread.measure(string(statistic[len(quantity)+1:])), s.Trials - spread.Count
	}
	switch {
	case s.Success == nil:
	case statistic == SuccessRate:
		return s.Success.Rate, 0
	case statistic == SuccessLow:
		return s.Success.Low, 0
	case statistic == SuccessHigh:
		return s.Success.High, 0
	}
	return math.NaN(), 0
}

func (s Spread) measure(name string) float64 {
	if s.Count == 0 {
		return math.NaN()
	}
	return []float64{s.Min, s.Median, s.Mean, s.P95, s.Max}[slices.Index(measures, name)]
}

// Of gives the statistic from one number for each trial: its value of the quantity, or else 1 if it counts.
// It is NaN if no trial has a number.
func (s Statistic) Of(values []float64) float64 {
	if quantity := s.Quantity(); quantity != "" {
		return SpreadOf(quantity, slices.Clone(values)).measure(string(s[len(quantity)+1:]))
	}
	if !slices.ContainsFunc(values, isFinite) {
		return math.NaN()
	}
	count := 0
	for _, value := range values {
		if value == 1 {
			count++
		}
	}
	if s.IsCount() {
		return float64(count)
	}
	rate := Wilson(count, len(values))
	value, _ := (&Sample{Success: &rate}).Value(s)
	return value
}
