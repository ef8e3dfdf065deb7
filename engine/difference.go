package engine

import (
	"cmp"
	"fmt"
	"math"
)

// Difference is the first number in which two states differ.
type Difference struct {
	Field string
	A, B  float64
}

// FirstDifference compares two states of this model bit for bit. It returns nil if they are equal.
func (m *Model) FirstDifference(a, b *State) *Difference {
	if len(a.Physics.Integration) != m.StateSize || len(b.Physics.Integration) != m.StateSize {
		return &Difference{"state size", float64(len(a.Physics.Integration)), float64(len(b.Physics.Integration))}
	}
	for _, part := range m.StateParts() {
		ofA, ofB := a.Physics.Integration[part.Start:part.End], b.Physics.Integration[part.Start:part.End]
		if d := CompareVectors(part.Name, ofA, ofB); d != nil {
			return d
		}
	}
	if d := CompareVectors("ctrl", a.Ctrl, b.Ctrl); d != nil {
		return d
	}
	if a.Steps != b.Steps {
		return &Difference{"steps", float64(a.Steps), float64(b.Steps)}
	}
	return cmp.Or(compareParts(a, b, false), CompareVectors("sleep state", a.Physics.Derived, b.Physics.Derived))
}

// RunDifference compares the parts of two states that end with a run, which FirstDifference leaves out.
func RunDifference(a, b *State) *Difference { return compareParts(a, b, true) }

func compareParts(a, b *State, endsWithRun bool) *Difference {
	for i, part := range stateParts {
		if d := CompareVectors(part.name, a.parts[i], b.parts[i]); d != nil && part.endsWithRun == endsWithRun {
			return d
		}
	}
	return nil
}

// CompareVectors returns the first element whose bits differ, or nil.
func CompareVectors(name string, a, b []float64) *Difference {
	if len(a) != len(b) {
		return &Difference{"length of " + name, float64(len(a)), float64(len(b))}
	}
	for i := range a {
		if math.Float64bits(a[i]) != math.Float64bits(b[i]) {
			if name != "time" {
				name = fmt.Sprintf("%s[%d]", name, i)
			}
			return &Difference{name, a[i], b[i]}
		}
	}
	return nil
}
