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
		return c.sequence(n.Elts, newList)
	case *syntax.Tuple:
		return c.sequence(n.Elts, newTuple)
	case *syntax.Set:
		return c.set(n)
	case *syntax.Dict:
		return c.dict(n)
	case *syntax.ListComp:
		return c.listOf(n, n.Elt, n.Generators)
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

// sequence compiles a list or a tuple. Create makes it from items that it must copy.
func (c *compiler) sequence(list []syntax.Expr, create func(t *object.Thread, items []value) value) expr {
	if slices.ContainsFunc(list, isStarred) {
		elements := c.elements(list)
		return func(f *frame) value {
			defer f.T.Release(f.T.Mark())
			return create(f.T, spread(f, elements).Items)
		}
	}
	compiled := c.exprs(list)
	return func(f *frame) value {
		mark := f.T.Mark()
		v := create(f.T, onStack(f, compiled))
		f.T.Release(mark)
		return v
	}
}

func newList(t *object.Thread, items []value) value {
	list := t.ListWithRoom(len(items))
	list.Items = list.Items[:len(items)]
	object.Copy(list.Items, items)
	return object.Of(list)
}

func newTuple(t *object.Thread, items []value) value {
	tuple := t.MakeTuple(len(items))
	object.Copy(tuple.Items, items)
	return object.Of(tuple)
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

// literalKeys returns the keys of a dict display if they are distinct strings, and otherwise nil.
func (c *compiler) literalKeys(n *syntax.Dict) []*object.Str {
	names, seen := make([]*object.Str, len(n.Keys)), map[*object.Str]bool{}
	for i, key := range n.Keys {
		name, ok := c.fold(key).Object().(*object.Str)
		if !ok || seen[name] {
			return nil
		}
		names[i], seen[name] = name, true
	}
	return names
}

func (c *compiler) dict(n *syntax.Dict) expr {
	if names := c.literalKeys(n); names != nil {
		return c.sequence(n.Values, func(t *object.Thread, values []value) value {
			return object.Of(t.Record(names, values))
		})
	}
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
		dict := t.DictWithRoom(len(keys))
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
