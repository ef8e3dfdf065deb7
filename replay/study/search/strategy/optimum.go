package strategy

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"

	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search/surrogate"
)

// nextForOptimum first settles the candidates that it has, and then proposes more. It is nil when it is time to confirm.
func (s *Search) nextForOptimum() *Round {
	total := s.Budget - 2*s.Trials
	room := total - s.Used
	random := rand.New(rand.NewPCG(uint64(s.Seed), uint64(s.rounds)))
	if len(s.Candidates) == 0 {
		return s.opening(total, random)
	}
	leader := s.leader(s.isComplete)
	if leader == nil {
		first := s.leader(func(*Candidate) bool { return true })
		return &Round{[][]float64{first.Point}, first.Trials, s.Trials}
	}
	isUnbeatable := leader.Holds() && leader.cost <= s.leastCost()
	if s.wantsSecondSet(total) {
		if leader.Trials == s.Trials && leader.Holds() && (2*s.Used >= total || isUnbeatable) && room >= s.Trials {
			return &Round{[][]float64{leader.Point}, s.Trials, 2 * s.Trials}
		}
		room -= s.Trials // for the last leader
	}
	var contenders []*Candidate
	for _, c := range s.Candidates {
		if !s.isComplete(c) && s.Trials-c.Trials <= room && !s.isClearlyWorse(c, leader) {
			contenders = append(contenders, c)
		}
	}
	if len(contenders) > 0 { // the most promising goes first, since a better leader rules out more of the others
		return s.advance([]*Candidate{slices.MinFunc(contenders, byStanding)}, room)
	}
	if room < s.Trials || isUnbeatable {
		return nil
	}
	return s.newCandidates(s.propose(leader, s.roundSize(total, room), float64(s.Used)/float64(total), random))
}

// leastCost is the best that the objective can be.
func (s *Search) leastCost() float64 {
	least, most := s.reach(s.Objective, nil)
	if s.Maximize {
		return -most
	}
	return least
}

func (s *Search) wantsSecondSet(total int) bool {
	return s.Trials > 1 && total >= 8*s.Trials && (len(s.Require) > 0 || s.Objective.Quantity() == "")
}

// roundSize is small, since each result improves the next proposal. It never depends on the number of cores.
func (s *Search) roundSize(total, room int) int {
	const rounds, most = 32, 16
	first := s.stageAfter(0)
	return min(max(total/s.Trials/rounds, 2), most, 1+(room-s.Trials)/first)
}

// opening spreads the first candidates over the ranges, in a Latin hypercube.
func (s *Search) opening(total int, random *rand.Rand) *Round {
	first, dimensions := s.stageAfter(0), len(s.Ranges)
	count := min(max(2*dimensions+2, total/first/6), 200, 1+(total-s.Trials)/first, max(total/first/2, 2))
	var points [][]float64
	if s.Start != nil && s.contains(s.Start) {
		points, count = append(points, s.Start), count-1
	}
	spread := mat.NewDense(count, dimensions, nil)
	samplemv.LatinHypercube{Q: distmv.NewUnitUniform(dimensions, nil), Src: random}.Sample(spread)
	for i := range count {
		points = append(points, s.pointAt(spread.RawRowView(i)))
	}
	return s.newCandidates(points)
}

// newCandidates leaves out the points that were tried before. It is nil if all were.
func (s *Search) newCandidates(points [][]float64) *Round {
	r := &Round{To: s.stageAfter(0)}
	for _, point := range points {
		if s.Find(point) == nil && !hasPoint(r.Points, point) {
			r.Points = append(r.Points, point)
		}
	}
	if r.Points == nil {
		return nil
	}
	return r
}

// propose looks more and more near the leader as the share of the budget that is spent grows.
// Once the leader's hollow is well known, it looks into the next best, which may prove deeper.
func (s *Search) propose(leader *Candidate, count int, spent float64, random *rand.Rand) (points [][]float64) {
	observations := s.observations(leader)
	nearby := min(int(float64(count)*(0.2+0.8*spent)+random.Float64()), count)
	const lastForTheLeader = 0.2
	local := observations
	if spent < 1-lastForTheLeader {
		local = surrogate.FromUnsettled(observations)
	}
	var fractions [][]float64
	if nearby > 0 {
		fractions = surrogate.Nearby(local, nearby, random)
	}
	if nearby < count {
		fractions = append(fractions, surrogate.Anywhere(observations, count-nearby, random)...)
	}
	for _, proposed := range fractions {
		point := s.pointAt(proposed)
		if s.Find(point) != nil || hasPoint(points, point) { // the model has nothing new to ask there
			for i := range proposed {
				proposed[i] = random.Float64()
			}
			point = s.pointAt(proposed)
		}
		points = append(points, point)
	}
	return points
}

// observations starts with the leader's. While that fails the criteria, the value to lessen is the shortfall.
func (s *Search) observations(leader *Candidate) (all []surrogate.Observation) {
	others := slices.DeleteFunc(slices.Clone(s.Candidates), func(c *Candidate) bool { return c == leader })
	slices.SortStableFunc(others, byStanding)
	worst := 0.0
	for _, c := range append([]*Candidate{leader}, others...) {
		o := surrogate.Observation{Point: s.fractionsOf(c.Point), Value: c.shortfall}
		if leader.Holds() {
			o.Value, o.Margins = s.excessCost(c, leader), c.margins
		}
		if isFinite(o.Value) {
			worst = max(worst, o.Value)
		}
		all = append(all, o)
	}
	for i := range all {
		if !isFinite(all[i].Value) {
			all[i].Value = worst
		}
	}
	return all
}

// excessCost compares a candidate with the leader. A quantity is compared under the conditions that both met.
func (s *Search) excessCost(c, leader *Candidate) float64 {
	if s.isComplete(c) || s.Objective.Quantity() == "" {
		return c.cost - leader.cost
	}
	return c.cost - s.costOf(leader.Results[s.Objective][:c.Trials])
}

func isFinite(x float64) bool { return math.Abs(x) < 1e300 }
