package strategy

import (
	"math"
	"slices"
	"strconv"
)

// Range is the values that one place may take. Lo is above Hi for a limit that is sought downward.
type Range struct{ Lo, Hi float64 }

// IsLogarithmic reports whether it is searched by ratios: it is positive, and spans a factor of more than 10.
func (r Range) IsLogarithmic() bool {
	least, most := min(r.Lo, r.Hi), max(r.Lo, r.Hi)
	return least > 0 && most > 10*least
}

// Fraction is how far along a value lies, from 0 at Lo to 1 at Hi.
func (r Range) Fraction(value float64) float64 {
	if r.IsLogarithmic() {
		return math.Log(value/r.Lo) / math.Log(r.Hi/r.Lo)
	}
	return (value - r.Lo) / (r.Hi - r.Lo)
}

// at undoes Fraction. It keeps only the digits that a step of 1/10,000 needs, so that an answer is easy to copy.
func (r Range) at(fraction float64) float64 {
	switch {
	case fraction <= 0:
		return r.Lo
	case fraction >= 1:
		return r.Hi
	}
	value, span := r.Lo+fraction*(r.Hi-r.Lo), r.Hi-r.Lo
	if r.IsLogarithmic() {
		value = r.Lo * math.Pow(r.Hi/r.Lo, fraction)
		span = value
	}
	lastDigit := math.Floor(math.Log10(math.Abs(span) / 1e4))
	value, _ = strconv.ParseFloat(strconv.FormatFloat(math.Round(value/math.Pow(10, lastDigit)), 'f', 0, 64)+
		"e"+strconv.Itoa(int(lastDigit)), 64)
	return r.clamp(value) + 0 // not -0
}

func (r Range) clamp(value float64) float64 { return min(max(value, min(r.Lo, r.Hi)), max(r.Lo, r.Hi)) }

func (p *Problem) contains(point []float64) bool {
	for i, r := range p.Ranges {
		if len(point) != len(p.Ranges) || r.clamp(point[i]) != point[i] {
			return false
		}
	}
	return true
}

func (p *Problem) pointAt(fractions []float64) (point []float64) {
	for i, r := range p.Ranges {
		point = append(point, r.at(fractions[i]))
	}
	return point
}

func (p *Problem) fractionsOf(point []float64) (fractions []float64) {
	for i, r := range p.Ranges {
		fractions = append(fractions, r.Fraction(point[i]))
	}
	return fractions
}

// Middle is the point halfway along every range.
func (p *Problem) Middle() []float64 { return p.pointAt(slices.Repeat([]float64{0.5}, len(p.Ranges))) }
