package compile

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// accumulator is what a comprehension gathers its items in. Its state is in consecutive slots.
type accumulator struct {
	slots int
	// start, if set, is given the first loop's iterable.
	start func(f *frame, state []value, source value)
	// add compiles what adds one item to the state that starts at a slot.
	add func(state int) stmt
	// finish gives the result, which is the first slot if finish is nil.
	finish func(f *frame, state []value) value
}

func (c *compiler) listOf(n, element syntax.Expr, loops []*syntax.Comprehension) expr {
	const usualRoom, mostRoom = 4, 256
	oneForOne := len(loops) == 1 && len(loops[0].Ifs) == 0
	return c.comprehension(n, loops, accumulator{
		slots: 1,
		start: func(f *frame, state []value, source value) {
			room := usualRoom
			if sized, ok := source.Object().(*object.Range); ok && oneForOne {
				room = int(sized.Count)
			} else if items, ok := object.SequenceItems(source); ok && oneForOne {
				room = len(items)
			}
			state[0] = object.Of(f.T.ListWithRoom(min(room, mostRoom)))
		},
		add: func(state int) stmt {
			item := c.expr(element)
			return func(f *frame) signal {
				v := item(f)
				f.Slots[state].Object().(*object.List).Append(f.T, v)
				return proceed
			}
		},
	})
}

func (c *compiler) setComprehension(n *syntax.SetComp) expr {
	c.allowAnyOrder(n)
	place := placeOf(n.Elt)
	build := c.comprehension(n, n.Generators, accumulator{
		slots: 1,
		start: func(f *frame, state []value, _ value) { state[0] = object.Of(f.T.NewSet()) },
		add: func(state int) stmt {
			item := c.expr(n.Elt)
			return func(f *frame) signal {
				v := item(f)
				f.Place = place
				f.Slots[state].Object().(*object.Set).Add(f.T, v)
				return proceed
			}
		},
	})
	return func(f *frame) value {
		before := f.T.UnorderedReads
		set := build(f)
		if f.T.UnorderedReads != before {
			set.Object().(*object.Set).Disorder()
		}
		return set
	}
}

func (c *compiler) dictComprehension(n *syntax.DictComp) expr {
	place := placeOf(n.Key)
	return c.comprehension(n, n.Generators, accumulator{
		slots: 1,
		start: func(f *frame, state []value, _ value) { state[0] = object.Of(f.T.NewDict()) },
		add: func(state int) stmt {
			key, item := c.expr(n.Key), c.operand(n.Value)
			return func(f *frame) signal {
				k := key(f)
				v := item.after(f, k)
				f.Place = place
				f.Slots[state].Object().(*object.Dict).Set(f.T, k, v)
				return proceed
			}
		},
	})
}

// comprehension runs in the enclosing frame, in slots that it leaves absent.
func (c *compiler) comprehension(n syntax.Expr, loops []*syntax.Comprehension, gather accumulator) expr {
	iterable := c.iterable(loops[0].Iter)
	outer, memos := c.scope, c.memos
	c.scope, c.memos = c.scopes[n], nil
	source := c.temporary()
	for range gather.slots {
		c.temporary()
	}
	makeCells := c.allocate(c.scope.ordered)
	end := c.scope.unit.slots
	run := c.clauses(loops, readSlot(source), func() stmt { return gather.add(source + 1) })
	if _, ok := n.(*syntax.GeneratorExp); ok {
		run = asGenerator(run)
	}
	c.scope, c.memos = outer, memos
	return func(f *frame) value {
		own := f.Slots[source:end]
		if !own[0].IsAbsent() { // an exception ended the last run
			clear(own)
		}
		own[0] = iterable(f)
		if makeCells != nil {
			makeCells(f)
		}
		if gather.start != nil {
			gather.start(f, own[1:], own[0])
		}
		run(f)
		result := own[1]
		if gather.finish != nil {
			result = gather.finish(f, own[1:])
		}
		clear(own)
		return result
	}
}

// clauses compiles the for and if clauses of a comprehension around its innermost statement. Source is the first
// loop's iterable.
func (c *compiler) clauses(loops []*syntax.Comprehension, source expr, innermost func() stmt) stmt {
	loop, resumable := loops[0], c.scope.kind == generatorScope
	var body stmt
	weight := c.weigh(func() {
		tests := make([]cond, len(loop.Ifs))
		for i, test := range loop.Ifs {
			tests[i] = c.cond(test)
		}
		if len(loops) == 1 {
			body = innermost()
		} else {
			body = c.clauses(loops[1:], c.iterable(loops[1].Iter), innermost)
		}
		body = filtered(tests, body)
	})
	return c.forLoop(loop.Iter, loop.Target, source, weighed{body, weight}, nil, resumable)
}

func filtered(tests []cond, body stmt) stmt {
	if len(tests) == 0 {
		return body
	}
	return func(f *frame) signal {
		if !resuming(f) {
			for _, test := range tests {
				if !test(f) {
					return proceed
				}
			}
		}
		return body(f)
	}
}

func (c *compiler) generatorExpression(n *syntax.GeneratorExp) expr {
	first := n.Generators[0].Iter
	source, place := c.iterable(first), placeOf(first)
	s := c.scopes[n]
	s.slots = 1 // the first loop's iterator
	code := c.code(s, "<genexpr>", nil, func() stmt {
		return c.clauses(n.Generators, readSlot(0), func() stmt { return c.yield(n.Elt, c.expr(n.Elt), -1) })
	})
	closure := c.closure(s, code)
	return func(f *frame) value {
		t := f.T
		v := source(f)
		f.Place = place
		iterator := object.Of(t.Iter(v))
		mark := t.Mark()
		slots := t.Reserve(code.Slots)
		slots[0] = iterator
		generator := t.Run(closure(f), slots)
		t.Release(mark)
		return generator
	}
}

// orderFreeBuiltins give the same answer whatever the order of their one argument's items.
var orderFreeBuiltins = []string{"sorted", "any", "all", "min", "max", "len"}

// allowAnyOrder lets a comprehension whose order does not matter to its user iterate over a set of strings, as long
// as nothing in it is likely to have an effect.
func (c *compiler) allowAnyOrder(e syntax.Expr) {
	var loops []*syntax.Comprehension
	switch n := e.(type) {
	case *syntax.ListComp:
		loops = n.Generators
	case *syntax.SetComp:
		loops = n.Generators
	case *syntax.GeneratorExp:
		loops = n.Generators
	default:
		return
	}
	pure := true
	syntax.Inspect(e, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Call:
			pure = pure && (node == loops[0].Iter || c.isBuiltin(n.Func, "len") || c.isBuiltin(n.Func, "abs"))
		case *syntax.NamedExpr:
			pure = false
		}
		return pure && node != loops[0].Iter
	})
	c.orderFree[loops[0].Iter] = pure
}

// iterable compiles what a loop runs over.
func (c *compiler) iterable(e syntax.Expr) expr {
	c.foldReadOnly(e)
	source := c.expr(e)
	if !c.orderFree[e] {
		return source
	}
	return func(f *frame) value {
		v := source(f)
		if set, ok := v.Object().(*object.Set); ok && !set.Ordered() {
			f.T.UnorderedReads++
			return f.T.NewList(set.Keys(f.T))
		}
		return v
	}
}
