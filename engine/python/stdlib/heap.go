package stdlib

import "github.com/mujoco-mcp/mujoco-mcp/engine/python/object"

// heapMembers are heapq's functions after version 1 of the language. They compare items in CPython's order.
func heapMembers() map[string]value {
	members := map[string]value{}
	add := func(name, parameters string, do func(t *thread, h heap, args []value) value) {
		members["_"+name] = object.Of(object.NewBuiltin(name+parameters, func(t *thread, args []value) value {
			list, isList := args[0].Plain().Object().(*object.List)
			if !isList {
				panic(t.TypeErrorf("%s() argument must be list, not %s", name, args[0].TypeName()))
			}
			return do(t, heap{list}, args)
		}))
	}
	add("heapify", "(heap, /)", func(t *thread, h heap, _ []value) value {
		for top := len(h.Items)/2 - 1; top >= 0; top-- {
			h.settle(t, top)
		}
		return object.None
	})
	add("heappush", "(heap, item, /)", func(t *thread, h heap, args []value) value {
		h.Append(t, args[1])
		h.raise(t, len(h.Items)-1, 0)
		return object.None
	})
	add("heappop", "(heap, /)", func(t *thread, h heap, _ []value) value {
		h.needItem(t)
		last := h.Items[len(h.Items)-1]
		if h.Truncate(len(h.Items) - 1); len(h.Items) == 0 {
			return last
		}
		return h.replace(t, last)
	})
	add("heapreplace", "(heap, item, /)", func(t *thread, h heap, args []value) value { return h.replace(t, args[1]) })
	add("heappushpop", "(heap, item, /)", func(t *thread, h heap, args []value) value {
		if len(h.Items) == 0 || !t.Less(h.Items[0], args[1]) {
			return args[1]
		}
		return h.replace(t, args[1])
	})
	return members
}

type heap struct{ *object.List }

func (h heap) needItem(t *thread) {
	if len(h.Items) == 0 {
		panic(t.Errorf(object.IndexError, "index out of range"))
	}
}

// replace returns the least item, and puts another in the heap.
func (h heap) replace(t *thread, item value) value {
	h.needItem(t)
	least := h.Items[0]
	t.Keep(least)
	h.Items[0] = item
	h.settle(t, 0)
	return least
}

// settle sinks an item to a leaf along the smaller children, and then raises it to its place.
func (h heap) settle(t *thread, top int) {
	at := top
	for child := 2*at + 1; child < len(h.Items); at, child = child, 2*child+1 {
		if child+1 < len(h.Items) && !h.less(t, child, child+1) {
			child++
		}
		h.Items[at], h.Items[child] = h.Items[child], h.Items[at]
	}
	h.raise(t, at, top)
}

func (h heap) raise(t *thread, at, top int) {
	for parent := (at - 1) / 2; at > top && h.less(t, at, parent); at, parent = parent, (parent-1)/2 {
		h.Items[at], h.Items[parent] = h.Items[parent], h.Items[at]
	}
}

// less may run the program's own __lt__, which may change the list.
func (h heap) less(t *thread, i, j int) bool {
	t.Work(4)
	size := len(h.Items)
	isLess := t.Less(h.Items[i], h.Items[j])
	if len(h.Items) != size {
		panic(t.Errorf(object.RuntimeError, "list changed size during iteration"))
	}
	return isLess
}
