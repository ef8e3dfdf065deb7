package compile

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// workPerTurn is the cost of a loop's own step.
const workPerTurn = 2

// leave returns what a loop gives when its body ends with a signal other than proceed or continued.
func leave(s signal) signal {
	if s == broke {
		return proceed
	}
	return s
}

func (c *compiler) while(n *syntax.While) stmt {
	var test cond
	prelude := stmt(nothing)
	weight := workPerTurn + c.weigh(func() {
		if c.yields[n.Test] {
			prelude = c.hoist(n.Test)
		}
		test = c.cond(n.Test)
	})
	body, orElse, place := c.weighedBlock(n.Body), c.block(n.OrElse), placeOf(n)
	weight += body.weight
	if c.yields[n] {
		check := func(f *frame) signal {
			f.Place = place
			f.T.Work(weight)
			if test(f) {
				return proceed
			}
			return exhausted
		}
		return c.resumableLoop(c.resumableSequence(prelude, check, body.run), orElse)
	}
	return func(f *frame) signal {
		t := f.T
		for mark := t.Mark(); ; t.Release(mark) {
			f.Place = place
			t.Work(weight)
			if !test(f) {
				return orElse(f)
			}
			if s := body.run(f); s != proceed && s != continued {
				return leave(s)
			}
		}
	}
}

// forStatement closes a generator that only the loop refers to when the loop is left, as CPython does.
func (c *compiler) forStatement(n *syntax.For) stmt {
	build := func(source expr) stmt {
		body := c.weighedBlock(n.Body)
		return c.forLoop(n.Iter, n.Target, source, body, c.block(n.OrElse), c.yields[n])
	}
	source := c.iterable(n.Iter)
	if _, isCall := n.Iter.(*syntax.Call); !isCall || !c.guardedYields || c.yields[n.Iter] {
		return build(source)
	}
	owned := c.temporary()
	loop := build(func(f *frame) value {
		f.Slots[owned] = value{}
		v := source(f)
		if g, ok := v.Object().(*object.Generator); ok && g.JustMade(f.T) {
			f.Slots[owned] = v
		}
		return v
	})
	return c.tryFinally(loop, func(f *frame) signal {
		if g, ok := f.Slots[owned].Object().(*object.Generator); ok {
			_ = f.T.Try(func() { g.Close(f.T) }) // CPython ignores what a discarded generator raises
		}
		return proceed
	}, false)
}

// loop is a for statement, or a for clause of a comprehension.
type loop struct {
	source   expr
	assign   store
	row      []int // the slots of a target that is a tuple of plain local variables
	slot     int   // of a target that is a plain local variable, or -1
	iterator int   // the slot that keeps the iterator measurable, and across a yield
	body     weighed
	place    object.Place
}

func (c *compiler) forLoop(at, target syntax.Expr, source expr, body weighed, orElse stmt, resumable bool) stmt {
	l := &loop{source: source, slot: c.localSlot(target), iterator: c.temporary(), body: body, place: placeOf(at)}
	l.body.weight += workPerTurn + c.weigh(func() { l.assign = c.target(target) })
	l.row = c.rowSlots(target)
	if orElse == nil {
		orElse = nothing
	}
	if resumable {
		return c.resumableSequence(l.start, c.resumableLoop(l.turn, orElse))
	}
	return func(f *frame) signal {
		s := l.run(f)
		f.Slots[l.iterator] = value{}
		if s == exhausted {
			return orElse(f)
		}
		return leave(s)
	}
}

func (l *loop) run(f *frame) signal {
	t, v := f.T, l.source(f)
	f.Slots[l.iterator], f.Place = v, l.place
	mark := t.Mark()
	switch o := v.Object().(type) {
	case *object.Range:
		for i := range o.Count {
			if s := l.step(f, object.Int(o.Start+i*o.Step), mark); s != proceed {
				return s
			}
		}
	case *object.List:
		for i := 0; i < len(o.Items); i++ {
			if s := l.step(f, o.Items[i], mark); s != proceed {
				return s
			}
		}
	case *object.Tuple:
		for _, item := range o.Items {
			if s := l.step(f, item, mark); s != proceed {
				return s
			}
		}
	default:
		it := t.Iter(v)
		f.Slots[l.iterator] = object.Of(it)
		if rows, ok := it.(object.Rows); ok && l.row != nil && rows.Width() == len(l.row) {
			return l.runRows(f, rows)
		}
		for item, ok := t.Next(it); ok; item, ok = t.Next(it) {
			if s := l.step(f, item, mark); s != proceed {
				return s
			}
		}
	}
	return exhausted
}

func (c *compiler) rowSlots(target syntax.Expr) (slots []int) {
	if tuple, ok := target.(*syntax.Tuple); ok {
		for _, item := range tuple.Elts {
			slots = append(slots, c.localSlot(item))
		}
	}
	if slices.Contains(slots, -1) {
		return nil
	}
	return slots
}

func (l *loop) runRows(f *frame, rows object.Rows) signal {
	defer f.T.Release(f.T.Mark())
	row := f.T.Reserve(len(l.row))
	for mark := f.T.Mark(); rows.Fill(f.T, row); {
		for i, slot := range l.row {
			f.Slots[slot] = row[i]
		}
		if s := l.step(f, value{}, mark); s != proceed {
			return s
		}
	}
	return exhausted
}

// step assigns an item, unless it is absent, and runs the body. It returns proceed if the loop goes on.
func (l *loop) step(f *frame, item value, mark int) signal {
	f.T.Work(l.body.weight)
	if l.slot >= 0 {
		f.Slots[l.slot] = item
	} else if !item.IsAbsent() {
		l.assign(f, item)
	}
	s := l.body.run(f)
	f.T.Release(mark)
	if s == proceed || s == continued {
		f.Place = l.place
		return proceed
	}
	return s
}

func (l *loop) start(f *frame) signal {
	v := l.source(f)
	f.Place = l.place
	f.Slots[l.iterator] = object.Of(f.T.Iter(v))
	return proceed
}

// turn is one turn of a resumable loop.
func (l *loop) turn(f *frame) signal {
	if !f.Generator.Resuming {
		f.Place = l.place
		f.T.Work(l.body.weight)
		item, ok := f.T.Next(f.Slots[l.iterator].Object().(object.Iterator))
		if !ok {
			return exhausted
		}
		l.assign(f, item)
	}
	return l.body.run(f)
}
