package compile

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// display compiles the expressions that build a container.
func (c *compiler) display(e syntax.Expr) expr {
	switch n := e.(type) {
	case *syntax.List:
		items := c.items(n.Elts)
		return func(f *frame) value { return f.T.NewList(items(f)) }
	case *syntax.Tuple:
		return c.tuple(n)
	case *syntax.Set:
		return c.set(n)
	case *syntax.Dict:
		return c.dict(n)
	case *syntax.ListComp:
		return c.listComprehension(n)
	case *syntax.SetComp:
		return c.setComprehension(n)
	case *syntax.DictComp:
		return c.dictComprehension(n)
	case *syntax.GeneratorExp:
		return c.generatorExpression(n)
	}
	panic(invalid(e, "can't use starred expression here"))
}

func isStarred(e syntax.Expr) bool {
	_, ok := e.(*syntax.Starred)
	return ok
}

// element is an item of a display or an argument of a call, which may be starred.
type element struct {
	eval    expr
	starred bool
	place   object.Place
}

func (c *compiler) elements(list []syntax.Expr) []element {
	elements := make([]element, len(list))
	for i, e := range list {
		starred, ok := e.(*syntax.Starred)
		if !ok {
			elements[i] = element{eval: c.expr(e), place: placeOf(e)}
			continue
		}
		if c.memos != nil {
			panic(misplacedYield(e))
		}
		elements[i] = element{c.expr(starred.Value), true, placeOf(e)}
	}
	return elements
}

// spread returns the elements in a list that stays on the stack.
func spread(f *frame, elements []element) *object.List {
	list := &object.List{}
	f.T.Keep(object.Of(list))
	for _, e := range elements {
		v := e.eval(f)
		f.Place = e.place
		switch {
		case !e.starred:
			list.Append(f.T, v)
		case object.IsIterable(v):
			list.Extend(f.T, v)
		default:
			panic(f.T.TypeErrorf("Value after * must be an iterable, not %s", v.TypeName()))
		}
	}
	return list
}

// onStack evaluates expressions into slots that the caller must release.
func onStack(f *frame, list []expr) []value {
	values := f.T.Reserve(len(list))
	for i, e := range list {
		values[i] = e(f)
	}
	return values
}

// items gives the elements in a new slice.
func (c *compiler) items(list []syntax.Expr) func(f *frame) []value {
	if slices.ContainsFunc(list, isStarred) {
		elements := c.elements(list)
		return func(f *frame) []value {
			defer f.T.Release(f.T.Mark())
			return spread(f, elements).Items
		}
	}
	compiled := c.exprs(list)
	return func(f *frame) []value {
		mark := f.T.Mark()
		values := onStack(f, compiled)
		items := make([]value, len(values))
		copy(items, values)
		f.T.Release(mark)
		return items
	}
}

func (c *compiler) tuple(n *syntax.Tuple) expr {
	if slices.ContainsFunc(n.Elts, isStarred) {
		items := c.items(n.Elts)
		return func(f *frame) value { return f.T.NewTuple(items(f)...) }
	}
	compiled := c.exprs(n.Elts)
	return func(f *frame) value {
		mark := f.T.Mark()
		values := onStack(f, compiled)
		tuple := f.T.MakeTuple(len(values))
		copy(tuple.Items, values)
		f.T.Release(mark)
		return object.Of(tuple)
	}
}

func (c *compiler) set(n *syntax.Set) expr {
	const leastFolded = 3 // as in CPython
	elements := c.elements(n.Elts)
	if len(n.Elts) >= leastFolded {
		if folded := c.foldSet(n); !folded.IsAbsent() {
			elements = []element{{constant(folded), true, placeOf(n)}}
		}
	}
	return func(f *frame) value {
		defer f.T.Release(f.T.Mark())
		set := f.T.NewSet()
		f.T.Keep(object.Of(set))
		for _, e := range elements {
			v := e.eval(f)
			f.Place = e.place
			if e.starred {
				set.Update(f.T, v)
			} else {
				set.Add(f.T, v)
			}
		}
		return object.Of(set)
	}
}

func (c *compiler) dict(n *syntax.Dict) expr {
	keys, values := make([]expr, len(n.Keys)), make([]expr, len(n.Keys))
	for i, key := range n.Keys {
		if key != nil {
			keys[i] = c.expr(key)
		} else if c.memos != nil {
			panic(misplacedYield(n))
		}
		values[i] = c.expr(n.Values[i])
	}
	place := placeOf(n)
	c.weight += 4 * len(keys)
	return func(f *frame) value {
		t := f.T
		mark := t.Mark()
		dict := t.NewDict()
		dict.Reserve(t, len(keys))
		held := t.Reserve(2)
		held[0] = object.Of(dict)
		for i, key := range keys {
			if key != nil {
				held[1] = key(f)
			}
			v := values[i](f)
			f.Place = place
			if key != nil {
				dict.Set(t, held[1], v)
			} else if !t.EachEntry(v, func(key, v value) { dict.Set(t, key, v) }) {
				panic(t.TypeErrorf("'%s' object is not a mapping", v.TypeName()))
			}
		}
		t.Release(mark)
		return object.Of(dict)
	}
}
