package compile

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// A generator has no stack of its own. At a yield, every statement around it returns yielded, and has noted in a slot
// which of its parts was running. To resume, each goes straight to that part, until the yield is reached again.

func resuming(f *frame) bool { return f.Generator != nil && f.Generator.Resuming }

func (c *compiler) resumableSequence(steps ...stmt) stmt {
	if len(steps) == 1 {
		return steps[0]
	}
	position := c.temporary()
	return func(f *frame) signal {
		i := 0
		if f.Generator.Resuming {
			i = int(f.Slots[position].Int())
		}
		for ; i < len(steps); i++ {
			if s := steps[i](f); s != proceed {
				f.Slots[position] = object.Int(int64(i))
				return s
			}
		}
		return proceed
	}
}

// resumableChoice runs the branch that choose picks. It serves outside generators too.
func (c *compiler) resumableChoice(branches []stmt, choose func(f *frame) int) stmt {
	chosen := c.temporary()
	return func(f *frame) signal {
		if !resuming(f) {
			f.Slots[chosen] = object.Int(int64(choose(f)))
		}
		return branches[f.Slots[chosen].Int()](f)
	}
}

// resumableLoop repeats turn until it is exhausted, and then runs orElse.
func (c *compiler) resumableLoop(turn, orElse stmt) stmt {
	ended := c.temporary()
	return func(f *frame) signal {
		if !f.Generator.Resuming {
			f.Slots[ended] = object.False
		}
		for mark := f.T.Mark(); f.Slots[ended] == object.False; f.T.Release(mark) {
			switch s := turn(f); s {
			case proceed, continued:
			case exhausted:
				f.Slots[ended] = object.True
			default:
				return leave(s)
			}
		}
		return orElse(f)
	}
}

// yieldingStatement moves the expression that a statement starts with into a statement of its own, if it yields.
func (c *compiler) yieldingStatement(s syntax.Stmt) stmt {
	var head syntax.Expr
	var steps []stmt
	switch n := s.(type) {
	case *syntax.ExprStmt:
		return c.suspendable(n.Value, -1)
	case *syntax.Assign:
		head = n.Value
	case *syntax.AnnAssign:
		head = n.Value
	case *syntax.AugAssign:
		head, steps = n.Value, c.hoistTarget(n.Target)
	case *syntax.Return:
		head = n.Value
	case *syntax.If:
		head = n.Test
	case *syntax.For:
		head = n.Iter
	case *syntax.Match:
		head = n.Subject
	case *syntax.Assert:
		head = n.Test
	case *syntax.Raise:
		head = n.Exc
	case *syntax.With:
		head = n.Items[0].Context
	}
	if c.yields[head] {
		steps = append(steps, c.hoist(head))
	}
	return c.resumableSequence(append(steps, c.plainStatement(s))...)
}

// hoistTarget reads the target of target op= yield, which comes before the yield.
func (c *compiler) hoistTarget(target syntax.Expr) []stmt {
	switch n := target.(type) {
	case *syntax.Attribute:
		return []stmt{c.hoist(n.Value), c.hoist(n)}
	case *syntax.Subscript:
		return []stmt{c.hoist(n.Value), c.hoist(n.Index), c.hoist(n)}
	}
	return []stmt{c.hoist(target)}
}

// hoist returns a statement that computes e, and makes e a read of the result from then on.
func (c *compiler) hoist(e syntax.Expr) stmt {
	slot := c.temporary()
	compute := c.suspendable(e, slot)
	c.hoisted[e] = slot
	return compute
}

// suspension is the panic with which a yield inside a larger expression leaves it.
type suspension struct{}

// suspendable compiles an expression that may yield as a statement, which leaves the value in a slot unless that is -1.
//
// A yield inside a larger expression is rare. There every part is memoized, and the whole is evaluated anew on
// resuming, which finds the parts before the yield done already.
func (c *compiler) suspendable(e syntax.Expr, result int) stmt {
	switch n := e.(type) {
	case *syntax.Yield:
		if !c.yields[n.Value] {
			return c.yield(n, c.optional(n.Value), result)
		}
	case *syntax.YieldFrom:
		if !c.yields[n.Value] {
			return c.yieldFrom(n, c.expr(n.Value), result)
		}
	}
	var memos []int
	c.memos = &memos
	compute := c.expr(e)
	c.memos = nil
	return func(f *frame) (s signal) {
		if !f.Generator.Resuming {
			for _, slot := range memos {
				f.Slots[slot] = value{}
			}
		}
		var v value
		if f.T.Interrupted(suspension{}, func() { v = compute(f) }) {
			return yielded
		}
		setResult(f, result, v)
		return proceed
	}
}

func setResult(f *frame, slot int, v value) {
	if slot >= 0 {
		f.Slots[slot] = v
	}
}

func (c *compiler) memoized(e syntax.Expr) expr {
	memos := c.memos
	if !c.yields[e] {
		c.memos = nil
	}
	compute := c.compute(e)
	c.memos = memos
	return c.memo(compute)
}

func (c *compiler) memo(compute expr) expr {
	slot := c.temporary()
	*c.memos = append(*c.memos, slot)
	return func(f *frame) value {
		if f.Slots[slot].IsAbsent() {
			v := compute(f)
			f.Slots[slot] = v
		}
		return f.Slots[slot]
	}
}

func (c *compiler) memoizedTruth(e expr, place object.Place) cond {
	test := truthOf(e, place)
	return truthOf(c.memo(func(f *frame) value { return object.Bool(test(f)) }), place)
}

func misplacedYield(at syntax.Node) *syntax.Error {
	return unsupported(at, "a yield is not supported in this place; assign it to a variable on the line before")
}

func (c *compiler) nestedYield(e syntax.Expr) expr {
	if c.memos == nil {
		panic(misplacedYield(e))
	}
	result := c.temporary()
	var operand expr
	var step stmt
	switch n := e.(type) {
	case *syntax.Yield:
		operand = c.optional(n.Value)
		step = c.yield(n, operand, result)
	case *syntax.YieldFrom:
		operand = c.expr(n.Value)
		step = c.yieldFrom(n, operand, result)
	}
	return func(f *frame) value {
		operand(f) // memoized, and may hold the yield that is being resumed
		if step(f) == yielded {
			panic(suspension{})
		}
		return f.Slots[result]
	}
}

func (c *compiler) yield(at syntax.Node, item expr, result int) stmt {
	place := placeOf(at)
	return func(f *frame) signal {
		g := f.Generator
		if !g.Resuming {
			f.Result = item(f)
			f.Place = place
			return yielded
		}
		g.Resuming = false
		if g.Thrown != nil {
			panic(f.T.Raise(g.Thrown))
		}
		setResult(f, result, g.Sent)
		return proceed
	}
}

func (c *compiler) yieldFrom(at syntax.Node, source expr, result int) stmt {
	place, delegate := placeOf(at), c.temporary()
	return func(f *frame) signal {
		g, sent := f.Generator, object.None
		var thrown *object.Exception
		if g.Resuming {
			g.Resuming, sent, thrown = false, g.Sent, g.Thrown
		} else {
			v := source(f)
			f.Place = place
			f.Slots[delegate] = f.T.IterValue(v)
		}
		v, more := forward(f.T, f.Slots[delegate], sent, thrown)
		if !more {
			f.Slots[delegate] = value{}
			setResult(f, result, v)
			return proceed
		}
		if needsClose(f.T, f.Slots[delegate]) {
			g.NeedsClose = true
		}
		f.Result = v
		return yielded
	}
}

var nameClose = object.NewName("close")

// needsClose reports whether closing a generator would run code of the iterator that it yields from.
func needsClose(t *object.Thread, delegate value) bool {
	switch inner := delegate.Object().(type) {
	case *object.Generator:
		return inner.NeedsClose
	case *object.Instance:
		return !t.InVersion1() && !inner.Class.Lookup(nameClose).IsAbsent()
	}
	return false
}

// forward passes a step of a generator on to the iterator that it yields from.
func forward(t *object.Thread, delegate, sent value, thrown *object.Exception) (value, bool) {
	inner, isGenerator := delegate.Object().(*object.Generator)
	_, isInstance := delegate.Object().(*object.Instance)
	switch {
	case isGenerator && thrown != nil && thrown.Is(object.GeneratorExit):
		inner.Close(t)
	case isGenerator:
		return inner.Resume(t, sent, thrown)
	case isInstance && (thrown != nil || sent != object.None):
		panic(t.Refusef("sending, throwing or closing through yield from into a class's iterator is not supported; " +
			"use a generator"))
	case isInstance:
		return nextOfInstance(t, delegate)
	case sent != object.None:
		return t.CallMethod(delegate, "send", sent), true
	case thrown == nil:
		item, ok := t.Next(t.AsIterator(delegate))
		if !ok {
			return object.None, false
		}
		return item, true
	}
	panic(t.Raise(thrown))
}

func nextOfInstance(t *object.Thread, iterator value) (item value, ok bool) {
	e := t.Try(func() { item = t.NextOrRaise(iterator) })
	if e == nil {
		return item, true
	}
	if !e.Is(object.StopIteration) {
		panic(t.Reraise(e))
	}
	return t.GetAttr(e.Self, "value"), false
}
