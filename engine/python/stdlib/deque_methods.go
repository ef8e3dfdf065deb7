package stdlib

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

func init() {
	dequeType.Generic, dequeType.Lacks = true, "-"
	dequeType.Constructor("deque(iterable=, maxlen=)", constructDeque)
	dequeType.Getter("maxlen", func(_ *thread, self value) value {
		if maxLen := self.Object().(*deque).maxLen; maxLen != unbounded {
			return object.Int(int64(maxLen))
		}
		return object.None
	})
	dequeChange("append(item, /)", func(t *thread, d *deque, args []value) { d.push(t, args[0]) })
	dequeChange("appendleft(item, /)", func(t *thread, d *deque, args []value) { d.pushLeft(t, args[0]) })
	dequeChange("extend(iterable, /)", func(t *thread, d *deque, args []value) { d.extend(t, args[0], d.push) })
	dequeChange("extendleft(iterable, /)", func(t *thread, d *deque, args []value) { d.extend(t, args[0], d.pushLeft) })
	dequeChange("clear()", func(t *thread, d *deque, _ []value) { d.reset(t, nil) })
	dequeChange("insert(index, item, /)", insertInDeque)
	dequeChange("rotate(n=, /)", func(t *thread, d *deque, args []value) {
		d.rotate(t, t.ToIndex(args[0].Or(object.Int(1))))
	})
	dequeChange("reverse()", func(t *thread, d *deque, _ []value) {
		items := d.items(t)
		slices.Reverse(items)
		d.reset(t, items)
	})
	dequeChange("remove(item, /)", func(t *thread, d *deque, args []value) {
		d.DelItem(t, indexInDeque(t, d, args))
	})
	dequeQuery("pop()", func(t *thread, d *deque, _ []value) value { return d.pop(t) })
	dequeQuery("popleft()", func(t *thread, d *deque, _ []value) value { return d.popLeft(t) })
	dequeQuery("index(item, start=, stop=, /)", indexInDeque)
	dequeQuery("copy()", func(t *thread, d *deque, _ []value) value {
		return object.Of(newDeque(t, d.maxLen, d.items(t)))
	})
	dequeQuery("count(item, /)", func(t *thread, d *deque, args []value) value {
		return t.CallMethod(d.list(t), "count", args[0])
	})
}

func dequeQuery(signature string, query func(t *thread, d *deque, args []value) value) {
	dequeType.Method(signature, func(t *thread, args []value) value {
		return query(t, args[0].Object().(*deque), args[1:])
	})
}

func dequeChange(signature string, change func(t *thread, d *deque, args []value)) {
	dequeType.Method(signature, func(t *thread, args []value) value {
		change(t, args[0].Object().(*deque), args[1:])
		return object.None
	})
}

func constructDeque(t *thread, args []value) value {
	d := newDeque(t, unbounded, nil)
	if maxLen := args[1].Plain(); maxLen.Given() {
		if !maxLen.IsInt() && !maxLen.IsBool() {
			panic(t.TypeErrorf("an integer is required"))
		}
		d.maxLen = int(nonNegative(t, maxLen, "maxlen must be non-negative"))
	}
	if !args[0].IsAbsent() {
		t.Keep(object.Of(d))
		d.extend(t, args[0], d.push)
	}
	return object.Of(d)
}

func insertInDeque(t *thread, d *deque, args []value) {
	if d.size == d.maxLen {
		panic(t.IndexErrorf("deque already at its maximum size"))
	}
	list := d.list(t)
	t.CallMethod(list, "insert", args...)
	d.reset(t, t.Collect(list))
}

func indexInDeque(t *thread, d *deque, args []value) (index value) {
	given := slices.DeleteFunc(slices.Clone(args), value.IsAbsent)
	if t.Catch(object.ValueError, func() { index = t.CallMethod(d.list(t), "index", given...) }) {
		panic(t.ValueErrorf("%s is not in deque", t.Repr(args[0])))
	}
	return index
}
