package stats

import (
	"math"
	"slices"
)

// GroupVerdict is that of one group of a grid. Group is its values, as a JSON object.
type GroupVerdict struct {
	*Verdict
	Group string
}

// JudgeGroups gives the verdict on a grid, which passes if every group does. Each criterion is that of its worst group.
// missing counts the trials that the whole grid lacks. The verdict is nil if there are no criteria.
func JudgeGroups(require Require, groups []GroupVerdict, missing int) *Verdict {
	whole := (&Sample{Missing: missing}).Judge(require)
	if whole == nil || len(groups) == 0 {
		return whole
	}
	whole.Passed = true
	for i := range require {
		worst := slices.MaxFunc(groups, func(a, b GroupVerdict) int { return slices.Compare(a.Criteria[i].badness(), b.Criteria[i].badness()) })
		result := worst.Criteria[i]
		result.Group, result.Passed = worst.Group, result.Passed && missing == 0
		whole.Criteria[i], whole.Passed = result, whole.Passed && result.Passed
	}
	return whole
}

// badness orders the results of one criterion: by whether they lack a value, then by whether they fail, then by how far.
func (r Result) badness() []float64 {
	switch {
	case r.Lacking > 0 || math.IsNaN(r.Value):
		return []float64{2, float64(r.Lacking)}
	case r.Passed:
		return []float64{0, r.excess()}
	}
	return []float64{1, r.excess()}
}

// excess grows as the value gets worse.
func (r Result) excess() float64 {
	switch r.Comparison {
	case "<", "<=":
		return r.Value
	case ">", ">=":
		return -r.Value
	case "==":
		return math.Abs(r.Value - r.Bound)
	}
	return -math.Abs(r.Value - r.Bound)
}
