package compile

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

func (c *compiler) assignment(targets []syntax.Expr, source syntax.Expr) stmt {
	if tuple, generator := unpacked(targets, source); c.runsAsLoop(generator) {
		return c.assignTo(tuple, c.enough(generator, len(tuple.Elts)))
	}
	if len(targets) == 1 {
		if swap := c.parallelAssignment(targets[0], source); swap != nil {
			return swap
		}
		return c.assignTo(targets[0], c.expr(source))
	}
	compute, stores := c.expr(source), c.targets(targets)
	return func(f *frame) signal {
		v, mark := compute(f), f.T.Mark()
		f.T.Keep(v)
		for _, assign := range stores {
			assign(f, v)
		}
		f.T.Release(mark)
		return proceed
	}
}

func (c *compiler) assignTo(target syntax.Expr, compute expr) stmt {
	if slot := c.localSlot(target); slot >= 0 {
		return func(f *frame) signal {
			v := compute(f)
			f.Slots[slot] = v
			return proceed
		}
	}
	if n, ok := target.(*syntax.Attribute); ok && c.localSlot(n.Value) >= 0 && !c.yields[n] {
		owner, set := c.operand(n.Value), c.attributeSetter(n)
		c.weight++
		return func(f *frame) signal {
			v := compute(f)
			set.apply(f, owner.get(f), v)
			return proceed
		}
	}
	assign := c.target(target)
	return func(f *frame) signal {
		assign(f, compute(f))
		return proceed
	}
}

// parallelAssignment compiles a, b = x, y without the tuple, or returns nil.
func (c *compiler) parallelAssignment(target, source syntax.Expr) stmt {
	left, isTuple := target.(*syntax.Tuple)
	right, alsoTuple := source.(*syntax.Tuple)
	if !isTuple || !alsoTuple || len(left.Elts) != len(right.Elts) || c.yields[source] ||
		slices.ContainsFunc(slices.Concat(left.Elts, right.Elts), isStarred) {
		return nil
	}
	sources, stores := c.exprs(right.Elts), c.targets(left.Elts)
	return func(f *frame) signal {
		mark := f.T.Mark()
		for i, v := range onStack(f, sources) {
			stores[i](f, v)
		}
		f.T.Release(mark)
		return proceed
	}
}

func (c *compiler) targets(list []syntax.Expr) []store {
	stores := make([]store, len(list))
	for i, target := range list {
		stores[i] = c.target(target)
	}
	return stores
}

func (c *compiler) target(e syntax.Expr) store {
	c.weight++
	switch n := e.(type) {
	case *syntax.Attribute:
		owner, set := c.operand(n.Value), c.attributeSetter(n)
		return func(f *frame, v value) {
			o := owner.peek(f)
			if o.IsAbsent() {
				o = owner.after(f, v)
			}
			set.apply(f, o, v)
		}
	case *syntax.Subscript:
		container, index, place := c.operand(n.Value), c.operand(n.Index), placeOf(n)
		return func(f *frame, v value) {
			o := container.peek(f)
			if o.IsAbsent() {
				o = container.after(f, v)
			}
			key := index.peek(f)
			if key.IsAbsent() {
				key = index.afterAll(f, o, v)
			}
			f.Place = place
			setItem(f.T, o, key, v)
		}
	case *syntax.Tuple:
		return c.unpacking(n, n.Elts)
	case *syntax.List:
		return c.unpacking(n, n.Elts)
	case *syntax.Starred:
		return c.target(n.Value)
	}
	return c.storeName(e.(*syntax.Name).ID)
}

func setItem(t *object.Thread, container, key, v value) {
	if list, ok := container.Object().(*object.List); ok && key.IsInt() && uint64(key.Int()) < uint64(len(list.Items)) {
		list.Items[key.Int()] = v
		return
	}
	t.SetItem(container, key, v)
}

type attributeSetter struct {
	name  *object.Str
	cache int
	place object.Place
}

func (c *compiler) attributeSetter(n *syntax.Attribute) *attributeSetter {
	if c.env.Libraries[c.importedName(n.Value)] != nil {
		panic(unsupported(n, "a module cannot be changed; keep the value in a variable of your own"))
	}
	return &attributeSetter{c.intern(c.scope.mangle(n.Attr)), c.newCache(), placeOf(n)}
}

func (s *attributeSetter) apply(f *frame, owner, v value) {
	f.Place = s.place
	f.T.CachedStore(owner, s.name, v, &f.Module.Caches[s.cache])
}

func (c *compiler) unpacking(at syntax.Node, targets []syntax.Expr) store {
	stores, star, place := c.targets(targets), slices.IndexFunc(targets, isStarred), placeOf(at)
	row := c.rowSlots(&syntax.Tuple{Elts: targets})
	return func(f *frame, v value) {
		t := f.T
		mark := t.Mark()
		f.Place = place
		var items []value
		if tuple, ok := v.Object().(*object.Tuple); ok && star < 0 && len(tuple.Items) == len(stores) {
			items = tuple.Items
			t.Keep(v)
		} else if !object.IsIterable(v) {
			panic(t.TypeErrorf("cannot unpack non-iterable %s object", v.TypeName()))
		} else if star < 0 {
			items = unpackExactly(t, v, len(stores))
		} else {
			items = unpackAround(t, t.Collect(v), star, len(stores))
		}
		for i, assign := range stores {
			if row != nil {
				f.Slots[row[i]] = items[i]
			} else {
				assign(f, items[i])
			}
		}
		t.Release(mark)
	}
}

func unpackExactly(t *object.Thread, v value, n int) []value {
	items := t.Reserve(n)
	if held, ok := object.SequenceItems(v); ok && len(held) == n {
		copy(items, held)
		return items
	}
	got := 0
	for item := range t.Each(v) {
		if got == n {
			panic(t.ValueErrorf("too many values to unpack (expected %d)", n))
		}
		items[got] = item
		got++
	}
	if got < n {
		panic(t.ValueErrorf("not enough values to unpack (expected %d, got %d)", n, got))
	}
	return items
}

// unpackAround returns n values, of which the one at star is a list of the items that the others leave.
func unpackAround(t *object.Thread, all []value, star, n int) []value {
	if len(all) < n-1 {
		panic(t.ValueErrorf("not enough values to unpack (expected at least %d, got %d)", n-1, len(all)))
	}
	end := len(all) - (n - 1 - star)
	items := t.Reserve(n)
	copy(items, all[:star])
	items[star] = t.NewList(slices.Clone(all[star:end]))
	copy(items[star+1:], all[end:])
	return items
}

func (c *compiler) augmentedAssignment(n *syntax.AugAssign) stmt {
	update := &operation{binaryOps[n.Op], true, placeOf(n)}
	if _, hoisted := c.hoisted[n.Target]; !hoisted {
		switch target := n.Target.(type) {
		case *syntax.Attribute:
			return c.updateAttribute(target, update, n.Value)
		case *syntax.Subscript:
			return c.updateItem(target, update, n.Value)
		}
	}
	return c.assignTo(n.Target, c.arithmetic(n, update.op, c.operand(n.Target), c.operand(n.Value), true))
}

func (c *compiler) updateAttribute(n *syntax.Attribute, update *operation, source syntax.Expr) stmt {
	owner, set, cache, right := c.operand(n.Value), c.attributeSetter(n), c.newCache(), c.operand(source)
	c.weight += 4
	return func(f *frame) signal {
		o := owner.get(f)
		f.Place = set.place
		old := f.T.CachedAttr(o, set.name, &f.Module.Caches[cache])
		set.apply(f, o, update.apply(f, old, right.afterAll(f, o, old)))
		return proceed
	}
}

func (c *compiler) updateItem(n *syntax.Subscript, update *operation, source syntax.Expr) stmt {
	container, index, right, place := c.operand(n.Value), c.operand(n.Index), c.operand(source), placeOf(n)
	return func(f *frame) signal {
		o := container.get(f)
		key := index.after(f, o)
		f.Place = place
		old := f.T.GetItem(o, key)
		v := update.apply(f, old, right.afterAll(f, o, key, old))
		setItem(f.T, o, key, v)
		return proceed
	}
}

func (c *compiler) deletion(targets []syntax.Expr) stmt {
	steps := make([]stmt, len(targets))
	for i, target := range targets {
		place := placeOf(target)
		switch n := target.(type) {
		case *syntax.Name:
			steps[i] = c.deleteName(n)
		case *syntax.Tuple:
			steps[i] = c.deletion(n.Elts)
		case *syntax.List:
			steps[i] = c.deletion(n.Elts)
		case *syntax.Attribute:
			owner, name := c.expr(n.Value), c.intern(c.scope.mangle(n.Attr))
			steps[i] = func(f *frame) signal {
				o := owner(f)
				f.Place = place
				f.T.StoreAttr(o, name, value{})
				return proceed
			}
		case *syntax.Subscript:
			container, index := c.expr(n.Value), c.operand(n.Index)
			steps[i] = func(f *frame) signal {
				o := container(f)
				key := index.after(f, o)
				f.Place = place
				f.T.DelItem(o, key)
				return proceed
			}
		}
	}
	c.weight += 4 * len(steps)
	return sequence(steps)
}
