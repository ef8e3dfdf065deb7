package ndarray

import (
	"cmp"
	"math"
	"math/bits"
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
		keys := make([]Cell, len(run))
		for i, x := range run {
			if a.DType == Float && math.IsNaN(x) {
				x = math.NaN()
			} else if a.DType == Float && x == 0 {
				x = 0
			}
			keys[i], out[i] = sortKey(x, a.DType), IntCell(int64(i))
		}
		sortByKeys(keys, out)
		for i := 1; i < len(out) && !stable; i++ {
			if CellInt(keys[i-1]) == CellInt(keys[i]) {
				panic(h.Errorf(Unsupported, "numpy's order for equal values depends on the CPU; "+
					`write np.argsort(a, kind="stable")`))
			}
		}
	})
}

// Sort returns a copy that is sorted along a valid axis.
func Sort(h Host, a *Array, axis int) *Array {
	return sortRuns(h, a, axis, a.DType, func(out, run []Cell) {
		numbers, nans := out[:0], out[len(out):]
		for _, x := range run {
			if a.DType == Float && math.IsNaN(x) {
				nans = out[len(out)-len(nans)-1:]
				nans[0] = x
			} else {
				numbers = append(numbers, sortKey(x, a.DType))
			}
		}
		sortByKeys(numbers, nil)
		sortByKeys(nans, nil) // by their bits
		for i, key := range numbers {
			numbers[i] = sortKey(key, a.DType)
		}
	})
}

// sortKey gives an int that is ordered as the number is, with -0.0 before 0.0. It is its own inverse.
func sortKey(x Cell, dtype DType) Cell {
	if dtype != Float {
		return x
	}
	return IntCell(CellInt(x) ^ CellInt(x)>>63&math.MaxInt64)
}

// sortByKeys sorts ints stably, and moves their companions with them, if there are any.
func sortByKeys(keys, companions []Cell) {
	const leastForRadix = 96
	if len(keys) >= leastForRadix {
		radixSort(keys, companions)
		return
	}
	for i := 1; i < len(keys); i++ {
		key, at := keys[i], i
		for ; at > 0 && CellInt(key) < CellInt(keys[at-1]); at-- {
			keys[at] = keys[at-1]
		}
		keys[at] = key
		if companions != nil {
			companion := companions[i]
			copy(companions[at+1:], companions[at:i])
			companions[at] = companion
		}
	}
}

// radixSort makes a pass for each byte of the keys, from the lowest. The passes are even in number, so the last one
// fills the caller's slices.
func radixSort(keys, companions []Cell) {
	movedKeys, movedCompanions := make([]Cell, len(keys)), make([]Cell, len(companions))
	for shift := 0; shift < 64; shift += 8 {
		digit := func(key Cell) uint8 { return uint8((math.Float64bits(key) ^ 1<<63) >> (shift & 63)) }
		var places [256]int
		for _, key := range keys {
			places[digit(key)]++
		}
		before := 0
		for d, count := range &places {
			places[d], before = before, before+count
		}
		for i, key := range keys {
			place := places[digit(key)]
			places[digit(key)] = place + 1
			movedKeys[place] = key
			if i < len(companions) {
				movedCompanions[place] = companions[i]
			}
		}
		keys, movedKeys, companions, movedCompanions = movedKeys, keys, movedCompanions, companions
	}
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
