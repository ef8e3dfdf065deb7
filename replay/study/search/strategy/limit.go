package strategy

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// Bracket is what is known of a limit. Each candidate may be nil.
type Bracket struct {
	// Failed is the failure nearest to the range's Lo, and Held the last value before it.
	Held, Failed *Candidate
	// HeldAgain is the first value that held beyond Failed. If there is one, the results are not monotonic.
	HeldAgain *Candidate
}

// Bracket is for a search of a limit.
func (s *Search) Bracket() (b Bracket) {
	for _, c := range s.settled() {
		switch {
		case c.isDoomed:
			b.Failed = cmp.Or(b.Failed, c)
		case b.Failed == nil:
			b.Held = c
		default:
			b.HeldAgain = cmp.Or(b.HeldAgain, c)
		}
	}
	return b
}

// settled lists the candidates that are known to hold or to fail, from Lo to Hi.
func (s *Search) settled() []*Candidate {
	settled := slices.DeleteFunc(slices.Clone(s.Candidates), func(c *Candidate) bool { return !s.isSettled(c) })
	slices.SortFunc(settled, func(a, b *Candidate) int { return cmp.Compare(a.Point[0], b.Point[0]) })
	if r := s.Ranges[0]; r.Lo > r.Hi {
		slices.Reverse(settled)
	}
	return settled
}

func (s *Search) isSettled(c *Candidate) bool { return c.isDoomed || s.isComplete(c) }

// IsNarrow reports whether a limit between two values is known to 1% of itself and of its range.
// For a limit at or near 0, a 2,000th of the range is enough.
func (r Range) IsNarrow(a, b float64) bool {
	gap, span := math.Abs(a-b), math.Abs(r.Hi-r.Lo)
	return gap <= min(math.Abs(a), math.Abs(b), span)/100 || gap <= span/2000 && !r.IsLogarithmic()
}

// nextForLimit scans the range for the first failure, if the budget allows, and then bisects. It is nil when it is time to confirm.
func (s *Search) nextForLimit() *Round {
	room := s.Budget - s.Trials - s.Used // the starting values get only what is left
	if unsettled := slices.DeleteFunc(slices.Clone(s.Candidates), s.isSettled); len(unsettled) > 0 {
		return s.advance(unsettled, room)
	}
	r, affordable := s.Ranges[0], room/s.Trials
	if affordable == 0 {
		return nil
	}
	if len(s.Candidates) == 0 {
		return s.newCandidates(s.scan(affordable))
	}
	b := s.Bracket()
	held, failed := r.Lo, r.Hi
	if b.Held != nil {
		held = b.Held.Point[0]
	}
	if b.Failed != nil {
		failed = b.Failed.Point[0]
	}
	isLast := affordable == 1 || r.IsNarrow(held, failed)
	switch {
	case isLast && b.Held == nil:
		return s.newCandidates([][]float64{{r.Lo}})
	case isLast && b.Failed == nil:
		return s.newCandidates([][]float64{{r.Hi}})
	case r.IsNarrow(held, failed) && affordable == 1:
		return nil
	case r.IsNarrow(held, failed):
		return s.newCandidates(s.probe(b.Held))
	}
	return s.newCandidates([][]float64{{r.at((r.Fraction(held) + r.Fraction(failed)) / 2)}})
}

// probe tries the middle of the last wide gap in the quarter of the way before a limit, where lone failures are the most likely.
func (s *Search) probe(held *Candidate) [][]float64 {
	r, settled := s.Ranges[0], s.settled()
	way := r.Fraction(held.Point[0])
	for i := slices.Index(settled, held); i >= 0; i-- {
		before, after := 0.0, r.Fraction(settled[i].Point[0])
		if i > 0 {
			before = r.Fraction(settled[i-1].Point[0])
		}
		if after > way*3/4 && after-before > way/12 {
			return [][]float64{{r.at((before + after) / 2)}}
		}
	}
	return nil
}

// scan spaces values evenly, as many as leave enough candidates to bisect one gap to a 256th of the range.
// Bisection alone could never show that results are not monotonic. With too few candidates, the scan is only its first step,
// and Lo, from which the criteria must hold.
func (s *Search) scan(affordable int) (points [][]float64) {
	gaps := 0
	for _, option := range []struct{ gaps, candidates int }{{2, 10}, {4, 11}, {8, 15}, {16, 40}} {
		if affordable >= option.candidates {
			gaps = option.gaps
		}
	}
	if gaps == 0 {
		return [][]float64{{s.Ranges[0].Lo}, s.Middle()}
	}
	for i := range gaps + 1 {
		points = append(points, s.pointAt([]float64{float64(i) / float64(gaps)}))
	}
	return points
}

// Culprit gives a criterion that a limit's failed candidate cannot meet, and the trial that is furthest on the wrong side of it.
func (s *Search) Culprit(failed *Candidate) (criterion stats.Criterion, trial int) {
	criterion = s.Require[slices.IndexFunc(s.Require, func(c stats.Criterion) bool {
		return s.cannotHold(c, failed.Results[c.Statistic])
	})]
	values := failed.Results[criterion.Statistic]
	if lacking := slices.IndexFunc(values, math.IsNaN); lacking >= 0 {
		return criterion, lacking
	}
	if least, _ := s.reach(criterion.Statistic, values); least >= criterion.Bound {
		return criterion, floats.MaxIdx(values)
	}
	return criterion, floats.MinIdx(values)
}
