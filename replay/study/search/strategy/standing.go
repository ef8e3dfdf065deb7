package strategy

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// standing is how a candidate's trials came out. Until it has them all, it supposes that the rest go as those did.
type standing struct {
	// cost is the objective, negated if that is to be maximized. It is infinite if there is no value.
	cost float64
	// margins has one for each criterion, and last, one for trials that gave the objective no value.
	// Each lies between -2 and 2, and is positive if the criterion fails.
	margins []float64
	// shortfall sums the positive ones.
	shortfall float64
	// isDoomed says that it fails a criterion however its other trials go.
	isDoomed bool
}

// Holds reports whether the candidate's trials so far meet the criteria.
func (c *Candidate) Holds() bool { return c.shortfall == 0 }

// Value is the objective under the common conditions, or NaN.
func (s *Search) Value(c *Candidate) float64 {
	return s.Objective.Of(c.Results[s.Objective][:min(c.Trials, s.Trials)])
}

func (s *Search) isComplete(c *Candidate) bool { return c.Trials >= s.Trials }

func (p *Problem) costOf(values []float64) float64 {
	switch value := p.Objective.Of(values); {
	case math.IsNaN(value):
		return math.Inf(1)
	case p.Maximize:
		return -value
	default:
		return value
	}
}

// judge holds a candidate that has met two sets to the worse of them. But only under the common set can quantities be compared.
func (s *Search) judge(c *Candidate) standing {
	st := standing{cost: math.Inf(-1), margins: slices.Repeat([]float64{-2}, len(s.Require)+1)}
	for from := 0; from < c.Trials; from += s.Trials {
		set := func(statistic stats.Statistic) []float64 {
			return c.Results[statistic][from:min(from+s.Trials, c.Trials)]
		}
		for i, criterion := range s.Require {
			values := set(criterion.Statistic)
			st.margins[i] = max(st.margins[i], s.margin(criterion, values))
			st.isDoomed = st.isDoomed || s.cannotHold(criterion, values)
		}
		if s.Objective == "" {
			continue
		}
		if from == 0 || s.Objective.Quantity() == "" {
			st.cost = max(st.cost, s.costOf(s.extended(s.Objective, set(s.Objective))))
		}
		if unusable := s.unusableShare(set(s.Objective), set(stats.Errors)); unusable > 0 {
			st.margins[len(s.Require)], st.isDoomed = 1+unusable, true
		}
	}
	for _, margin := range st.margins {
		st.shortfall += max(margin, 0)
	}
	return st
}

// unusableShare is the share of trials that ended in an error or gave the objective no value. A candidate must not gain by
// failing its hard trials, so any counts against it, unless the search itself says how often trials may fail.
func (p *Problem) unusableShare(values, errors []float64) float64 {
	countsFailures := func(s stats.Statistic) bool { return s.Quantity() == "" && s != stats.Trips }
	if slices.ContainsFunc(p.Require.Statistics(), countsFailures) || p.Objective == stats.Errors || p.isSuccess() {
		return 0
	}
	unusable := 0
	for i, value := range values {
		if errors[i] > 0 || math.IsNaN(value) && p.Objective.Quantity() != "" {
			unusable++
		}
	}
	return float64(unusable) / float64(len(values))
}

func (p *Problem) isSuccess() bool {
	return p.Maximize && p.Objective.Quantity() == "" && !p.Objective.IsCount()
}

// extended repeats the first trials of a count or a rate to make a whole set, since its value depends on their number.
func (p *Problem) extended(statistic stats.Statistic, values []float64) []float64 {
	if statistic.Quantity() != "" {
		return values
	}
	return slices.Repeat(values, p.Trials/len(values)+1)[:p.Trials]
}

func (p *Problem) margin(criterion stats.Criterion, values []float64) float64 {
	statistic := criterion.Statistic
	value := statistic.Of(p.extended(statistic, values))
	isQuantity := statistic.Quantity() != ""
	if math.IsNaN(value) || isQuantity && slices.ContainsFunc(values, math.IsNaN) {
		return 1 + float64(countNaN(values))/float64(len(values))
	}
	distance := math.Abs(value - criterion.Bound)
	switch {
	case isQuantity:
		distance = max(distance/(distance+cmp.Or(math.Abs(criterion.Bound), 1)), 1e-9)
	case statistic.IsCount(): // a count or a rate moves in steps, and often rests on its bound
		distance = 0.25 + min(distance/float64(p.Trials), 1)
	default:
		distance += 0.25
	}
	if criterion.Holds(value) {
		return -distance
	}
	return distance
}

func countNaN(values []float64) (count int) {
	for _, value := range values {
		if math.IsNaN(value) {
			count++
		}
	}
	return count
}

// reach gives the least and the most that a statistic can come to once some trials are made a whole set.
func (p *Problem) reach(statistic stats.Statistic, values []float64) (least, most float64) {
	low, high := 0.0, 1.0
	if statistic.Quantity() != "" {
		low, high = -1e300, 1e300
	}
	with := func(value float64) float64 {
		return statistic.Of(slices.Concat(values, slices.Repeat([]float64{value}, p.Trials-len(values))))
	}
	return with(low), with(high)
}

func (p *Problem) cannotHold(criterion stats.Criterion, values []float64) bool {
	if criterion.Statistic.Quantity() != "" && slices.ContainsFunc(values, math.IsNaN) {
		return true
	}
	least, most := p.reach(criterion.Statistic, values)
	return !criterion.Holds(least) && !criterion.Holds(most) && !criterion.Holds(min(max(criterion.Bound, least), most))
}

// CanHold reports whether any results of one set could meet a criterion.
func (p *Problem) CanHold(criterion stats.Criterion) bool { return !p.cannotHold(criterion, nil) }

func byStanding(a, b *Candidate) int {
	return cmp.Or(cmp.Compare(a.shortfall, b.shortfall), cmp.Compare(a.cost, b.cost))
}

// leader is the best of the chosen candidates, and of equals the earliest. It is nil if there is none.
func (s *Search) leader(chosen func(*Candidate) bool) (best *Candidate) {
	for _, c := range s.Candidates {
		if chosen(c) && (best == nil || byStanding(c, best) < 0) {
			best = c
		}
	}
	return best
}

// isClearlyWorse compares a candidate that lacks trials with a leader that has them all, under the conditions that both met.
func (s *Search) isClearlyWorse(c, leader *Candidate) bool {
	if !leader.Holds() {
		return c.isDoomed && c.shortfall >= leader.shortfall
	}
	own, leaders := c.Results[s.Objective], leader.Results[s.Objective][:c.Trials]
	least, most := s.reach(s.Objective, own)
	if s.Maximize {
		least = -most
	}
	if c.isDoomed || least >= leader.cost {
		return true
	}
	var excess []float64
	for i := range own {
		if difference := own[i] - leaders[i]; !math.IsNaN(difference) {
			excess = append(excess, difference)
		}
	}
	if len(excess) < 2 {
		return false
	}
	mean, deviation := stat.MeanStdDev(excess, nil)
	if s.Maximize {
		mean = -mean
	}
	const standardErrors = 1.5
	return s.costOf(own) >= s.costOf(leaders) && mean >= standardErrors*stat.StdErr(deviation, float64(len(excess))) &&
		(mean > 0 || s.Objective.Quantity() != "")
}
