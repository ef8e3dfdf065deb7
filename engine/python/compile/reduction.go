package compile

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// A generator expression that is used up on the spot runs as a plain loop, with no generator to allocate.

// reductions are the builtins for which that holds, in a program that does not bind their names.
var reductions = []string{"sum", "any", "all", "min", "max", "next", "list", "tuple"}

// reduced returns the name and the generator expression of a call such as sum(x for x in xs), or nil.
func reduced(call *syntax.Call) (string, *syntax.GeneratorExp) {
	name, ok := call.Func.(*syntax.Name)
	if !ok || !slices.Contains(reductions, name.ID) || len(call.Args) == 0 || len(call.Keywords) != 0 {
		return "", nil
	}
	_, endsInConstant := call.Args[len(call.Args)-1].(*syntax.Constant)
	if len(call.Args) > 1 && (name.ID != "next" || len(call.Args) > 2 || !endsInConstant) {
		return "", nil
	}
	generator, _ := call.Args[0].(*syntax.GeneratorExp)
	return name.ID, generator
}

// unpacked returns the targets and the generator expression of a, b = (x for x in xs), or nil.
func unpacked(targets []syntax.Expr, source syntax.Expr) (*syntax.Tuple, *syntax.GeneratorExp) {
	tuple, ok := targets[0].(*syntax.Tuple)
	if !ok || len(targets) > 1 || slices.ContainsFunc(tuple.Elts, isStarred) {
		return nil, nil
	}
	generator, _ := source.(*syntax.GeneratorExp)
	return tuple, generator
}

// runsAsLoop reports whether the first pass chose to run a generator expression as a plain loop.
func (c *compiler) runsAsLoop(n *syntax.GeneratorExp) bool {
	return n != nil && c.scopes[n].kind == comprehensionScope
}

func (c *compiler) reduction(name string, call *syntax.Call, n *syntax.GeneratorExp) expr {
	switch name {
	case "sum":
		return c.sum(n)
	case "any", "all":
		return c.quantifier(n, name == "any")
	case "min":
		return c.best(n, name, object.Lt)
	case "max":
		return c.best(n, name, object.Gt)
	case "next":
		return c.first(n, call.Args[1:])
	}
	list := c.listOf(n, n.Elt, n.Generators)
	if name == "list" {
		return list
	}
	return func(f *frame) value { return newTuple(f.T, list(f).Object().(*object.List).Items) }
}

// reducer adds an item to an accumulator's state. It returns returned to end the loop early.
type reducer func(f *frame, state []value, item value) signal

func (c *compiler) reduce(n *syntax.GeneratorExp, gather accumulator, add reducer) expr {
	place := placeOf(n)
	gather.add = func(state int) stmt {
		item := c.expr(n.Elt)
		return func(f *frame) signal {
			v := item(f)
			f.Place = place
			return add(f, f.Slots[state:], v)
		}
	}
	return c.comprehension(n, n.Generators, gather)
}

// sum takes a set of strings only where the sum is of ints, and so the same in any order.
func (c *compiler) sum(n *syntax.GeneratorExp) expr {
	c.allowAnyOrder(n)
	sum := c.reduce(n, accumulator{
		slots:  object.SumSlots,
		start:  func(_ *frame, state []value, _ value) { object.Sum(state).Start(object.Int(0)) },
		finish: func(_ *frame, state []value) value { return object.Sum(state).Total() },
	}, func(f *frame, state []value, item value) signal {
		object.Sum(state).Add(f.T, item)
		return proceed
	})
	return func(f *frame) value {
		before := f.T.UnorderedReads
		total := sum(f)
		if f.T.UnorderedReads != before && !total.IsInt() {
			panic(f.T.RefuseOrder())
		}
		return total
	}
}

func (c *compiler) quantifier(n *syntax.GeneratorExp, decisive bool) expr {
	finish := func(_ *frame, state []value) value { return state[0].Or(object.Bool(!decisive)) }
	return c.reduce(n, accumulator{slots: 1, finish: finish}, func(f *frame, state []value, item value) signal {
		if f.T.Truth(item) != decisive {
			return proceed
		}
		state[0] = object.Bool(decisive)
		return returned
	})
}

func (c *compiler) best(n *syntax.GeneratorExp, name string, beats object.Op) expr {
	finish := func(f *frame, state []value) value {
		if state[0].IsAbsent() {
			panic(f.T.ValueErrorf("%s() iterable argument is empty", name))
		}
		return state[0]
	}
	return c.reduce(n, accumulator{slots: 1, finish: finish}, func(f *frame, state []value, item value) signal {
		if state[0].IsAbsent() || f.T.Truth(f.T.Compare(beats, item, state[0])) {
			state[0] = item
		}
		return proceed
	})
}

func (c *compiler) first(n *syntax.GeneratorExp, optional []syntax.Expr) expr {
	var fallback value
	if len(optional) > 0 {
		fallback = c.fold(optional[0])
	}
	finish := func(f *frame, state []value) value {
		v := state[0].Or(fallback)
		return f.T.YieldedOrRaise(v.Or(object.None), !v.IsAbsent())
	}
	return c.reduce(n, accumulator{slots: 1, finish: finish}, func(_ *frame, state []value, item value) signal {
		state[0] = item
		return returned
	})
}

// enough gives a tuple of as many items as unpacking would take: one more than it wants, if there is one.
func (c *compiler) enough(n *syntax.GeneratorExp, wanted int) expr {
	finish := func(f *frame, state []value) value { return newTuple(f.T, state[1:1+state[0].Int()]) }
	return c.reduce(n, accumulator{
		slots:  wanted + 2, // the count, and then the items
		start:  func(_ *frame, state []value, _ value) { state[0] = object.Int(0) },
		finish: finish,
	}, func(_ *frame, state []value, item value) signal {
		count := state[0].Int() + 1
		state[0], state[count] = object.Int(count), item
		if count > int64(wanted) {
			return returned
		}
		return proceed
	})
}

// asGenerator makes a loop fail as the generator that it stands for would.
func asGenerator(loop stmt) stmt {
	return func(f *frame) signal {
		if _, e := attempt(f, loop); e != nil {
			panic(f.T.LeavingGenerator(e))
		}
		return proceed
	}
}
