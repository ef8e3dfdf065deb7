package ndarray

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"
)

// compare orders cells as numpy sorts them, with NaN last.
func compare(x, y Cell, dtype DType) int {
	if dtype == Float {
		return cmp.Compare(-y, -x)
	}
	return cmp.Compare(CellInt(x), CellInt(y))
}

// ArgSort returns the positions that sort the array along a valid axis. Equal elements keep their order if stable is
// set. Otherwise they are refused, since numpy's order for them depends on the CPU.
func ArgSort(h Host, a *Array, axis int, stable bool) *Array {
	return sortRuns(h, a, axis, Int, func(out, run []Cell) {
		h.Work(4 * len(run) * bits.Len(uint(len(run)))) // it compares at one remove
		for i := range out {
			out[i] = IntCell(int64(i))
		}
		order := func(i, j Cell) int { return compare(run[CellInt(i)], run[CellInt(j)], a.DType) }
		slices.SortFunc(out, func(i, j Cell) int { return cmp.Or(order(i, j), compare(i, j, Int)) })
		for i := 1; i < len(out) && !stable; i++ {
			if order(out[i-1], out[i]) == 0 {
				panic(h.Errorf(Unsupported, "numpy's order for equal values depends on the CPU; "+
					`write np.argsort(a, kind="stable")`))
			}
		}
	})
}

// Sort returns a copy that is sorted along a valid axis.
func Sort(h Host, a *Array, axis int) *Array {
	return sortRuns(h, a, axis, a.DType, func(out, run []Cell) {
		copy(out, run)
		// Zeros and NaNs of two signs are ordered too, so that the result does not depend on Go's algorithm.
		slices.SortFunc(out, func(x, y Cell) int { return cmp.Or(compare(x, y, a.DType), compare(x, y, Int)) })
	})
}

func sortRuns(h Host, a *Array, axis int, dtype DType, sortRun func(out, run []Cell)) *Array {
	last, n := a.NDim()-1, a.Shape[axis]
	h.Work(4 * a.size * bits.Len(uint(n)))
	a = a.SwapAxes(h, axis, last)
	cells, result := a.Cells(h), New(h, dtype, a.Shape...)
	for at := 0; at < len(cells); at += n {
		sortRun(result.cells[at:at+n], cells[at:at+n])
	}
	return result.SwapAxes(h, axis, last).Copy(h)
}

// SearchSorted returns where each value would go in a sorted vector: before its equals, or after them.
func SearchSorted(h Host, sorted, values *Array, after bool) *Array {
	dtype := max(sorted.DType, values.DType)
	cells := sorted.As(h, dtype).Cells(h)
	h.Work(2 * values.size * bits.Len(uint(len(cells))))
	result := values.As(h, dtype).Copy(h)
	result.DType = Int
	for i, value := range result.cells {
		result.cells[i] = IntCell(int64(sort.Search(len(cells), func(j int) bool {
			order := compare(cells[j], value, dtype)
			return order > 0 || (order == 0 && !after)
		})))
	}
	return result
}

// Interpolate is numpy's interp at one point, for knots xs that increase and are not empty.
func Interpolate(x float64, xs, ys []float64, left, right float64) float64 {
	if math.IsNaN(x) && len(xs) > 1 {
		return x
	}
	j := sort.Search(len(xs), func(i int) bool { return xs[i] > x }) - 1
	switch {
	case x > xs[len(xs)-1]:
		return right
	case j < 0:
		return left
	case j == len(xs)-1 || xs[j] == x:
		return ys[j]
	}
	slope := (ys[j+1] - ys[j]) / (xs[j+1] - xs[j])
	y := float64(slope*(x-xs[j])) + ys[j]
	if math.IsNaN(y) {
		y = float64(slope*(x-xs[j+1])) + ys[j+1]
	}
	if math.IsNaN(y) && ys[j] == ys[j+1] {
		return ys[j]
	}
	return y
}
