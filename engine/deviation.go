package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// The tolerances within which a record from another engine is consistent.
// docs/determinism.md has the measurements that they were chosen from.
const (
	// StateTolerance bounds the Distance of a state that was reached from a recorded one, however far back that lies.
	StateTolerance = 1e-6
	// commandTolerance bounds the Distance of what a program commands from its tape.
	commandTolerance = 1e-5
	// commandShare is what such a distance counts toward RunTolerance. A controller's integrator keeps an honest
	// difference for many commands, so they count for less than states.
	commandShare = 1e-2
	// leastHorizon, in seconds, keeps a fine timestep from making any velocity pass.
	leastHorizon = 1e-3
	// A peak, a metric or a reading may differ by valueShare of itself, or else by valueTolerance.
	valueShare, valueTolerance = 1e-4, 1e-6
)

// RunTolerance bounds the sum of the distances of a run's states and commands. Rounding gives a large one only now and then,
// where a wrong model gives one at most checkpoints. It goes by steps, so that more checkpoints buy no more.
func RunTolerance(steps int64) float64 {
	const stepsForEach = 10_000
	return StateTolerance * (1 + float64(steps)/stepsForEach)
}

// Distance is how far two numbers are apart: their difference, taken relative to them if they are above 1.
// It is finite, and it is not 0 for a number and NaN.
func Distance(a, b float64) float64 {
	if a == b || math.IsNaN(a) && math.IsNaN(b) {
		return 0
	}
	if distance := math.Abs(a-b) / max(1, math.Abs(a), math.Abs(b)); distance < 1 {
		return distance
	}
	return 1
}

// Near reports whether a peak, a metric or a reading is within tolerance of another.
func Near(a, b float64) bool {
	difference := math.Abs(a - b)
	return Distance(a, b) == 0 || !math.IsInf(difference, 0) && difference <= max(valueShare*min(math.Abs(a), math.Abs(b)), valueTolerance)
}

// Deviation is how far this engine came from a record of another.
type Deviation struct {
	// Differs says that some bit was not the recorded one.
	Differs bool
	// State is the greatest distance from one of the recorded States that were reached.
	// Sum is what counts toward RunTolerance.
	State, Sum float64
	States     int
	// ForceN is the greatest difference in a peak or a trip.
	ForceN float64
	// Excess is the first difference that is not within tolerance, or nil.
	Excess *Excess
}

// Excess is a difference that another engine's rounding does not account for.
type Excess struct {
	// Difference, whose A is the recorded value, is nil unless it is a number that differs.
	*Difference
	Problem string
}

// Add takes in a later deviation.
func (d *Deviation) Add(later Deviation) {
	d.Differs, d.Excess = d.Differs || later.Differs, cmp.Or(d.Excess, later.Excess)
	d.State, d.Sum, d.States = max(d.State, later.State), d.Sum+later.Sum, d.States+later.States
	d.ForceN = max(d.ForceN, later.ForceN)
}

// Exceeds notes a difference that no tolerance covers.
func (d *Deviation) Exceeds(format string, values ...any) {
	d.Add(Deviation{Differs: true, Excess: &Excess{Problem: fmt.Sprintf(format, values...)}})
}

// CompareValue notes how far a number is from the recorded one.
func (d *Deviation) CompareValue(field string, recorded, replayed float64) {
	d.Differs = d.Differs || math.Float64bits(recorded) != math.Float64bits(replayed)
	if !Near(recorded, replayed) {
		d.Add(Deviation{Excess: &Excess{Difference: &Difference{field, recorded, replayed}}})
	}
}

// CompareForce is CompareValue for a load.
func (d *Deviation) CompareForce(field string, recordedN, replayedN float64) {
	d.CompareValue(field, recordedN, replayedN)
	if difference := math.Abs(recordedN - replayedN); difference > d.ForceN {
		d.ForceN = min(difference, math.MaxFloat64)
	}
}

// compareStates notes how far a state is from the recorded one.
func (d *Deviation) compareStates(s *Sim, recorded, replayed *State) {
	distance, furthest := s.distance(recorded, replayed)
	d.Add(Deviation{Differs: distance > 0 || recorded.Hash() != replayed.Hash(), State: distance, Sum: distance, States: 1})
	if distance > StateTolerance {
		d.Add(Deviation{Excess: &Excess{Difference: furthest}})
	}
	switch a, b := recorded.Latch, replayed.Latch; {
	case a != nil && b != nil && a.Body == b.Body && a.LimitN == b.LimitN:
		d.CompareForce("the latch's force_N", a.ForceN, b.ForceN)
	case a != b:
		d.Exceeds("the latch is %q where the record has %q", b, a)
	}
	if !slices.Equal(recorded.Physics.TreeAsleep, replayed.Physics.TreeAsleep) {
		d.Exceeds("other bodies sleep, or are about to, than in the record")
	}
}

// distance is the greatest Distance between two states' numbers, which furthest names. Both must fit the model.
// A velocity or an acceleration counts by how far it moves a body in one step, and a velocity in at least leastHorizon.
func (s *Sim) distance(a, b *State) (distance float64, furthest *Difference) {
	compare := func(name string, weight float64, ofA, ofB []float64) {
		if len(ofA) != len(ofB) {
			distance, furthest = 1, CompareVectors(name, ofA, ofB)
			return
		}
		for i := range ofA {
			if d := Distance(weight*ofA[i], weight*ofB[i]); d > distance {
				distance, furthest = d, &Difference{fmt.Sprintf("%s[%d]", name, i), ofA[i], ofB[i]}
			}
		}
	}
	step, start := s.Timestep(), 0
	weights := map[string]float64{"qvel": max(step, leastHorizon), "qacc_warmstart": step * step}
	for _, c := range s.layout().Components {
		end := start + c.Size
		compare(c.Name, cmp.Or(weights[c.Name], 1), a.Physics.Integration[start:end], b.Physics.Integration[start:end])
		start = end
	}
	compare("ctrl", 1, a.Ctrl, b.Ctrl)
	compare("sleep state", 1, a.Physics.Derived, b.Physics.Derived)
	for i, part := range stateParts {
		compare(part.name, 1, a.parts[i], b.parts[i])
	}
	return distance, furthest
}
