package builtin

import (
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// maxInsertionSort is the length below which CPython sorts by binary insertion.
const maxInsertionSort = 64

type ranked struct{ key, item value }

// sortItems sorts stably. For a short list it makes CPython's comparisons in CPython's order, so that even keys that
// are not totally ordered, such as NaN, end up in the same places. In a long one it refuses those.
// If tiesMatter, the items came in no certain order, and so no two may tie.
func sortItems(t *thread, items []value, key value, reverse, tiesMatter bool) {
	t.AllocItems(len(items), 4*object.ValueBytes)
	keys := items
	if key.Given() {
		list := &object.List{}
		t.Keep(object.Of(list))
		for _, item := range items {
			list.Append(t, t.Call(key, item))
		}
		keys = list.Items
	}
	pairs := make([]ranked, len(items))
	for i := range pairs {
		pairs[i] = ranked{keys[i], items[i]}
	}
	if reverse {
		slices.Reverse(pairs)
	}
	less := func(a, b ranked) bool {
		t.Work(4)
		return t.Less(a.key, b.key)
	}
	if len(pairs) >= maxInsertionSort && slices.ContainsFunc(keys, isPartlyOrdered) {
		panic(t.Refusef("sorting a long list by NaN or by sets is not supported; filter those out, or use another key"))
	}
	mergeSort(pairs, make([]ranked, len(pairs)/2), less)
	for i := 1; tiesMatter && i < len(pairs); i++ {
		if !less(pairs[i-1], pairs[i]) {
			panic(refuseTie(t))
		}
	}
	if reverse {
		slices.Reverse(pairs)
	}
	for i, pair := range pairs {
		items[i] = pair.item
	}
}

func isPartlyOrdered(key value) bool {
	isPartial := func(v value) bool {
		_, isSet := v.Plain().Object().(*object.Set)
		return isSet || v.Plain().IsFloating() && math.IsNaN(v.Plain().Float())
	}
	items, _ := object.SequenceItems(key.Plain())
	return isPartial(key) || slices.ContainsFunc(items[:min(len(items), maxInsertionSort)], isPartial)
}

// mergeSort asks only whether one key is less than another, as Python does. The library's sorts want more.
func mergeSort(pairs, scratch []ranked, less func(a, b ranked) bool) {
	if len(pairs) < maxInsertionSort {
		insertionSort(pairs, less)
		return
	}
	middle := len(pairs) / 2
	mergeSort(pairs[:middle], scratch, less)
	mergeSort(pairs[middle:], scratch, less)
	left, right := scratch[:copy(scratch, pairs[:middle])], pairs[middle:]
	for out := 0; len(left) > 0; out++ {
		if len(right) > 0 && less(right[0], left[0]) {
			pairs[out], right = right[0], right[1:]
		} else {
			pairs[out], left = left[0], left[1:]
		}
	}
}

func insertionSort(pairs []ranked, less func(a, b ranked) bool) {
	if len(pairs) < 2 {
		return
	}
	run, descending := 2, less(pairs[1], pairs[0])
	for run < len(pairs) && less(pairs[run], pairs[run-1]) == descending {
		run++
	}
	if descending {
		slices.Reverse(pairs[:run])
	}
	for ; run < len(pairs); run++ {
		next, low, high := pairs[run], 0, run
		for low < high {
			if middle := (low + high) / 2; less(next, pairs[middle]) {
				high = middle
			} else {
				low = middle + 1
			}
		}
		copy(pairs[low+1:], pairs[low:run])
		pairs[low] = next
	}
}
