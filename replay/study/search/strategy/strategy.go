// Package strategy decides what a search runs next, and what its answer is. It runs and records nothing.
//
// A Search is told each round with its results, and its state is nothing else. So one that is told the rounds of a log
// goes on from there, even on a CPU where it would itself have proposed other points. Only Next uses arithmetic whose bits
// may differ between CPUs. The answer does not.
package strategy

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// Problem is what a search is asked.
type Problem struct {
	Ranges []Range
	// Start is a point to try first, or nil.
	Start []float64
	// Objective is empty in a search for the limit of the one range.
	Objective stats.Statistic
	Maximize  bool
	Require   stats.Require
	// Trials is how many each candidate is judged on. Budget counts them all, with those of the confirmation.
	Trials, Budget int
	Seed           int64
}

// A search has three sets of Trials conditions, which it numbers in one sequence. Every candidate meets set 0.
const (
	// secondSet is met by a leader, since the best of many has often met its criteria by luck.
	secondSet = iota + 1
	// freshSet has no part in the choice. It confirms the answer.
	freshSet
	// Sets counts them.
	Sets
)

// Round runs each of its points under the conditions From to To-1.
type Round struct {
	// Points is nil for the starting values.
	Points   [][]float64
	From, To int
}

// Size counts its trials.
func (r Round) Size() int { return max(len(r.Points), 1) * (r.To - r.From) }

// Results has, by statistic, what each of some trials gives to it, as stats.Statistic.Of takes that.
type Results map[stats.Statistic][]float64

// Candidate is a point that was tried.
type Candidate struct {
	Point []float64
	// Results has those of the first Trials conditions.
	Results Results
	Trials  int
	// Round counts the rounds before its last one under the common conditions.
	Round int

	standing
}

// Search is a problem and the rounds that it has been told.
type Search struct {
	Problem
	// Candidates is in the order in which they were first tried.
	Candidates []*Candidate
	// Used counts the trials.
	Used int
	// Confirmed and Baseline are the results of the answer and of the starting values under fresh conditions, once told.
	Confirmed, Baseline Results

	answer *Candidate
	rounds int
}

// Statistics lists those that Tell needs.
func (p *Problem) Statistics() []stats.Statistic {
	all := append(p.Require.Statistics(), stats.Errors)
	if p.Objective != "" {
		all = append(all, p.Objective)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// LeastBudget is enough for two candidates and the confirmation.
func (p *Problem) LeastBudget() int { return 4 * p.Trials }

// Confirms reports whether a round runs the answer under the fresh conditions.
func (p *Problem) Confirms(r Round) bool { return r.From == freshSet*p.Trials && r.Points != nil }

// Allows reports whether a round may come next, on whichever CPU its points were proposed.
func (s *Search) Allows(r Round) bool {
	if r.From >= r.To || r.From < 0 || r.To > Sets*s.Trials || s.Used+r.Size() > s.Budget {
		return false
	}
	if r.To > freshSet*s.Trials {
		isWhole := r.From == freshSet*s.Trials && r.To == Sets*s.Trials
		if s.Confirmed != nil {
			return isWhole && r.Points == nil && s.Baseline == nil
		}
		return isWhole && len(r.Points) == 1 && s.Find(r.Points[0]) != nil && s.isComplete(s.Find(r.Points[0]))
	}
	if r.To > s.Trials && (s.Objective == "" || r.From != secondSet*s.Trials) {
		return false
	}
	for i, point := range r.Points {
		var trials int
		if known := s.Find(point); known != nil {
			trials = known.Trials
		}
		if trials != r.From || !s.contains(point) || hasPoint(r.Points[:i], point) {
			return false
		}
	}
	return len(r.Points) > 0 && s.Confirmed == nil
}

func hasPoint(points [][]float64, point []float64) bool {
	return slices.ContainsFunc(points, func(other []float64) bool { return slices.Equal(other, point) })
}

// Find is nil for a point that was not tried.
func (s *Search) Find(point []float64) *Candidate {
	for _, c := range s.Candidates {
		if slices.Equal(c.Point, point) {
			return c
		}
	}
	return nil
}

// Tell takes a round that the search Allows, with the results at each of its points.
func (s *Search) Tell(r Round, results []Results) {
	switch {
	case r.Points == nil:
		s.Baseline = results[0]
	case s.Confirms(r):
		s.answer, s.Confirmed = s.Find(r.Points[0]), results[0]
	default:
		for i, point := range r.Points {
			s.add(point, r, results[i])
		}
	}
	s.Used += r.Size()
	s.rounds++
}

func (s *Search) add(point []float64, r Round, results Results) {
	c := s.Find(point)
	if c == nil {
		c = &Candidate{Point: point, Results: Results{}}
		s.Candidates = append(s.Candidates, c)
	}
	for statistic, values := range results {
		c.Results[statistic] = append(c.Results[statistic], values...)
	}
	if c.Trials = r.To; r.From < s.Trials {
		c.Round = s.rounds
	}
	c.standing = s.judge(c)
}

// Next is nil once the search is over.
func (s *Search) Next() (next *Round) {
	switch {
	case s.Confirmed != nil:
	case s.Objective == "":
		next = s.nextForLimit()
	default:
		next = s.nextForOptimum()
	}
	if next == nil {
		return s.confirmation()
	}
	return next
}

// IsOver reports whether Next would be nil, at little cost.
func (s *Search) IsOver() bool { return (s.Confirmed != nil || s.Objective == "") && s.Next() == nil }

// Best is the candidate that was confirmed, or until then, the Choice.
func (s *Search) Best() *Candidate {
	if s.answer != nil {
		return s.answer
	}
	return s.Choice()
}

// Choice is the best by the results so far, or nil. That of a limit meets the criteria, but an optimum may only come the nearest.
func (s *Search) Choice() *Candidate {
	if s.Objective == "" {
		return s.Bracket().Held
	}
	if best := s.leader(func(c *Candidate) bool { return c.Trials == (secondSet+1)*s.Trials && c.Holds() }); best != nil {
		return best
	}
	return s.leader(s.isComplete)
}

// confirmation runs the answer under fresh conditions, and then the starting values. It is nil after that.
func (s *Search) confirmation() *Round {
	r := &Round{From: freshSet * s.Trials, To: Sets * s.Trials}
	switch best := s.Best(); {
	case best == nil || s.Baseline != nil || s.Used+s.Trials > s.Budget:
		return nil
	case s.Confirmed == nil:
		r.Points = [][]float64{best.Point}
	}
	return r
}

// stageAfter is how many trials a candidate has when it is next looked at: an eighth of them or 3, and then twice as many.
func (s *Search) stageAfter(trials int) int {
	next := max(2*trials, 3, (s.Trials+7)/8)
	if 4*next > 3*s.Trials {
		return s.Trials
	}
	return next
}

// advance takes those of some candidates that have the fewest trials through their next stage, as far as room allows.
func (s *Search) advance(candidates []*Candidate, room int) *Round {
	from := s.Trials
	for _, c := range candidates {
		from = min(from, c.Trials)
	}
	r := &Round{From: from, To: s.stageAfter(from)}
	for _, c := range candidates {
		if c.Trials == from && (len(r.Points)+1)*(r.To-r.From) <= room {
			r.Points = append(r.Points, c.Point)
		}
	}
	if r.Points == nil {
		return nil
	}
	return r
}
