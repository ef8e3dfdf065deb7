package scene

import "math"

// Vector is a point or a direction in world axes.
type Vector [3]float64

func (v Vector) plus(scale float64, w Vector) Vector {
	return Vector{v[0] + scale*w[0], v[1] + scale*w[1], v[2] + scale*w[2]}
}

func (v Vector) dot(w Vector) float64 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

func (v Vector) distance(w Vector) float64 {
	offset := v.plus(-1, w)
	return math.Sqrt(offset.dot(offset))
}

// Box is a box along the world's axes.
type Box struct{ Min, Max Vector }

// NoBox holds nothing, and is where a Union starts.
var NoBox = around(Vector{}, math.Inf(-1))

func around(centre Vector, halfSide float64) Box {
	diagonal := Vector{1, 1, 1}
	return Box{centre.plus(-halfSide, diagonal), centre.plus(halfSide, diagonal)}
}

// Union is the smallest box that holds both.
func (b Box) Union(other Box) Box {
	for axis := range 3 {
		b.Min[axis], b.Max[axis] = min(b.Min[axis], other.Min[axis]), max(b.Max[axis], other.Max[axis])
	}
	return b
}

func (b Box) centre() Vector { return b.Min.plus(0.5, b.Max.plus(-1, b.Min)) }

func (b Box) diagonal() float64 { return b.Min.distance(b.Max) }

func (b Box) corners() (corners [8]Vector) {
	for i := range corners {
		for axis := range 3 {
			corners[i][axis] = [2]Vector{b.Min, b.Max}[i>>axis&1][axis]
		}
	}
	return corners
}

func (b Box) overlaps(other Box) bool {
	for axis := range 3 {
		if b.Min[axis] > other.Max[axis] || other.Min[axis] > b.Max[axis] {
			return false
		}
	}
	return true
}

// distance is 0 for a point inside.
func (b Box) distance(point Vector) float64 {
	var nearest Vector
	for axis := range 3 {
		nearest[axis] = min(max(point[axis], b.Min[axis]), b.Max[axis])
	}
	return nearest.distance(point)
}
