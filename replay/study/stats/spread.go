package stats

import (
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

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
	Name                        string
	Count                       int
	Min, Median, Mean, P95, Max float64
}

// SpreadOf may reorder values.
func SpreadOf(name string, values []float64) Spread {
	values = slices.DeleteFunc(values, func(v float64) bool { return !isFinite(v) })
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
	var sum float64
	for _, value := range values {
		sum += value
	}
	// Rounding must not put the mean of equal values beside them.
	mean := min(max(sum/float64(len(values)), at(0)), at(1))
	return Spread{name, len(values), at(0), at(0.5), mean, at(0.95), at(1)}
}

// Write adds the spread as a JSON object, with its Count if fewer than all the trials have a value. number writes each value.
func (s Spread) Write(t *reply.Text, trials int, number func(float64) *reply.Text) {
	t.Raw("{").Key("min")
	number(s.Min).Key("median")
	number(s.Median).Key("p95")
	number(s.P95).Key("max")
	if number(s.Max); s.Count < trials {
		t.Key("trials").Int(int64(s.Count))
	}
	t.End('}')
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }
