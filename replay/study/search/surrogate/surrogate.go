// Package surrogate chooses where to look next for the least value of a costly function on the unit cube, under constraints.
//
// It models the function and each constraint as a Gaussian process, and has CMA-ES find the point at which they expect
// the most improvement. Some points come from a model of the whole cube, and the others from one of the best point's
// neighbours alone, which resolves finer detail. It keeps nothing between calls.
package surrogate

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat/distuv"
)

// Observation is what was found at a point. All its numbers are finite.
type Observation struct {
	Point []float64
	Value float64
	// Margins has one for each constraint, which is negative where that is met.
	Margins []float64
}

// mostModelled bounds the observations in one model, whose cost is their cube.
const mostModelled = 64

// Anywhere proposes points from a model of the whole cube. The observations are in order, with the best first.
func Anywhere(observations []Observation, count int, random *rand.Rand) [][]float64 {
	modelled := slices.Clone(observations)
	if len(modelled) > mostModelled {
		rest := modelled[mostModelled/4:]
		random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
		modelled = modelled[:mostModelled]
	}
	dimensions := len(observations[0].Point)
	return box{make([]float64, dimensions), slices.Repeat([]float64{1}, dimensions)}.propose(modelled, count, random)
}

// Nearby proposes points from a model of the best observation and its neighbours, within the box that the nearest few span.
func Nearby(observations []Observation, count int, random *rand.Rand) [][]float64 {
	best := observations[0].Point
	nearest := slices.SortedStableFunc(slices.Values(observations), func(a, b Observation) int {
		return cmp.Compare(floats.Distance(a.Point, best, 2), floats.Distance(b.Point, best, 2))
	})
	nearest = nearest[:min(len(nearest), 4+5*len(best), mostModelled)]
	spanning := nearest[:min(len(nearest), 1+2*len(best))]
	// A coordinate that all the neighbours share, such as a bound, must still be free to move.
	leastReach := max(floats.Distance(spanning[len(spanning)-1].Point, best, 2)/8, 1e-6)
	var around box
	for i, centre := range best {
		reach := leastReach
		for _, near := range spanning {
			reach = max(reach, math.Abs(near.Point[i]-centre))
		}
		around.lo, around.hi = append(around.lo, max(centre-reach, 0)), append(around.hi, min(centre+reach, 1))
	}
	return around.propose(nearest, count, random)
}

// FromUnsettled leaves out the observations before the best one that has no better one near it, and few next to it.
// If there is none, it leaves out nothing.
func FromUnsettled(observations []Observation) []Observation {
	const near, nextTo = 0.25, 0.05
	for i, o := range observations[:len(observations)*3/4] {
		countWithin := func(reach float64, others []Observation) (count int) {
			for _, other := range others {
				if floats.Distance(o.Point, other.Point, math.Inf(1)) < reach {
					count++
				}
			}
			return count
		}
		if countWithin(near, observations[:i]) == 0 && countWithin(nextTo, observations) <= 2*len(o.Point) {
			return observations[i:]
		}
	}
	return observations
}

// box is a part of the cube. A model works in its box's own coordinates, which run from 0 to 1.
type box struct{ lo, hi []float64 }

func (b box) propose(observations []Observation, count int, random *rand.Rand) (points [][]float64) {
	m := b.model(observations)
	for range count {
		point := m.mostPromising(random)
		m.expect(point)
		for i := range point {
			point[i] = b.lo[i] + point[i]*(b.hi[i]-b.lo[i])
		}
		points = append(points, point)
	}
	return points
}

type model struct {
	objective   *process
	constraints []*process
	// best is the best observation's point, and record the value to improve on, in the objective's own scale.
	best   []float64
	record float64
}

func (b box) model(observations []Observation) *model {
	var points [][]float64
	for _, o := range observations {
		point := make([]float64, len(o.Point))
		for i, x := range o.Point {
			point[i] = (x - b.lo[i]) / (b.hi[i] - b.lo[i])
		}
		points = append(points, point)
	}
	column := func(of func(Observation) float64) (values []float64) {
		for _, o := range observations {
			values = append(values, of(o))
		}
		return values
	}
	m := &model{best: points[0]}
	constrain := func(margins []float64) {
		if floats.Max(margins) > 0 {
			m.constraints = append(m.constraints, fit(points, margins, nil, false))
		}
	}
	for i := range observations[0].Margins {
		constrain(column(func(o Observation) float64 { return o.Margins[i] }))
	}
	values := column(func(o Observation) float64 { return o.Value })
	edge := cliffEdge(values, len(m.best))
	var safePoints [][]float64
	var safeValues, sides []float64
	for i, value := range values {
		side := 1.0
		if value <= edge {
			side, safePoints, safeValues = -1, append(safePoints, points[i]), append(safeValues, value)
		}
		sides = append(sides, side)
	}
	constrain(sides)
	m.objective = fitObjective(safePoints, safeValues)
	m.record, _ = m.objective.predict(m.best)
	return m
}

// cliffEdge is the last value before a jump of three times the span of those below it, or else the greatest value.
// A controller's results jump so where it begins to fail. No smooth model fits that, so not to fall off becomes a constraint.
func cliffEdge(values []float64, dimensions int) float64 {
	sorted := slices.Sorted(slices.Values(values))
	for i := dimensions + 1; i+1 < len(sorted); i++ {
		if span := sorted[i] - sorted[0]; span > 0 && sorted[i] >= values[0] && sorted[i+1]-sorted[i] > 3*span {
			return sorted[i]
		}
	}
	return sorted[len(sorted)-1]
}

func (m *model) expect(point []float64) {
	isFeasible := true
	for _, constraint := range m.constraints {
		isFeasible = constraint.expect(point) < 0 && isFeasible
	}
	if value := m.objective.expect(point); isFeasible {
		m.record = min(m.record, value)
	}
}

// promise is the logarithm of the expected improvement at a point, times the chance that it meets the constraints.
func (m *model) promise(point []float64) float64 {
	// Further into the tail the terms would cancel or underflow, so the logarithm goes on as a parabola.
	const tail = -6
	// The chance is raised to this power. Else the large gains that are foreseen far past a boundary would draw most points there.
	const caution = 3
	mean, deviation := m.objective.predict(point)
	z := (m.record - mean) / deviation
	near := max(z, tail)
	promise := math.Log(deviation*(near*distuv.UnitNormal.CDF(near)+distuv.UnitNormal.Prob(near))) - (z*z-near*near)/2
	for _, constraint := range m.constraints {
		mean, deviation := constraint.predict(point)
		z := -mean / deviation
		near := max(z, tail)
		promise += caution * (math.Log(distuv.UnitNormal.CDF(near)) - (z*z-near*near)/2)
	}
	return promise
}

// mostPromising starts CMA-ES from the best of some random points, half of which lie about the best observation.
func (m *model) mostPromising(random *rand.Rand) []float64 {
	best, dimensions := m.best, len(m.best)
	var start []float64
	most := math.Inf(-1)
	for i := range 200 {
		point, spread := make([]float64, dimensions), 0.3*math.Pow(0.02, random.Float64())
		for j := range point {
			if point[j] = random.Float64(); i%2 == 0 {
				point[j] = inCube(best[j] + spread*random.NormFloat64())
			}
		}
		if promise := m.promise(point); start == nil || promise > most {
			start, most = point, promise
		}
	}
	const firstStep = 0.05
	moved := func(steps []float64) []float64 {
		point := make([]float64, dimensions)
		for i := range point {
			point[i] = inCube(start[i] + firstStep*steps[i])
		}
		return point
	}
	method := &optimize.CmaEsChol{InitStepSize: 1, Src: rand.NewPCG(random.Uint64(), 0)}
	lack := func(steps []float64) float64 { return -m.promise(moved(steps)) }
	return moved(minimize(lack, make([]float64, dimensions), 60+40*dimensions, method))
}

func inCube(x float64) float64 { return min(max(x, 0), 1) }
