package compile

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// workPerTry is the cost of being ready to catch an exception.
const workPerTry = 6

func (c *compiler) try(n *syntax.Try) stmt {
	body := c.block(n.Body)
	if len(n.Handlers) > 0 {
		body = c.tryExcept(body, n.Handlers, c.block(n.OrElse))
	}
	if len(n.FinalBody) > 0 {
		return c.tryFinally(body, c.block(n.FinalBody), true)
	}
	return body
}

// attempt runs a statement, and returns its signal or its exception.
func attempt(f *frame, body stmt) (s signal, e *object.Exception) {
	e = f.T.Try(func() { s = body(f) })
	return s, e
}

// handling runs a statement while an exception, if there is one, is being handled.
func handling(f *frame, e *object.Exception, body stmt) signal {
	outer := f.T.Handling
	if e != nil {
		f.T.Handling = e
	}
	s := body(f)
	f.T.Handling = outer
	return s
}

func exceptionIn(f *frame, slot int) *object.Exception {
	e, _ := f.Slots[slot].Object().(*object.Exception)
	return e
}

func (c *compiler) tryExcept(body stmt, handlers []*syntax.ExceptHandler, orElse stmt) stmt {
	c.weight += workPerTry
	caught, bodyEnded := c.temporary(), c.temporary()
	dispatch := c.handlers(handlers, caught)
	catchesExit := catchesGeneratorExit(handlers)
	return func(f *frame) signal {
		if !resuming(f) || f.Slots[bodyEnded] == object.False {
			f.Slots[bodyEnded], f.Slots[caught] = object.False, value{}
			s, e := attempt(f, body)
			if e != nil {
				f.Slots[caught] = object.Of(e)
			} else if s != proceed {
				if s == yielded && catchesExit {
					f.Generator.NeedsClose = true
				}
				return s
			}
			f.Slots[bodyEnded] = object.True
		}
		if e := exceptionIn(f, caught); e != nil {
			return handling(f, e, dispatch)
		}
		return orElse(f)
	}
}

func catchesGeneratorExit(handlers []*syntax.ExceptHandler) (catches bool) {
	for _, handler := range handlers {
		if handler.Type == nil {
			return true
		}
		syntax.Inspect(handler.Type, func(node syntax.Node) bool {
			name, ok := node.(*syntax.Name)
			catches = catches || ok && (name.ID == "BaseException" || name.ID == "GeneratorExit")
			return true
		})
	}
	return catches
}

// handlers runs the first except clause that matches the exception in a slot, or raises it again.
func (c *compiler) handlers(handlers []*syntax.ExceptHandler, caught int) stmt {
	classes, branches := make([]expr, len(handlers)), make([]stmt, len(handlers))
	binds := make([]store, len(handlers))
	for i, handler := range handlers {
		classes[i] = constant(object.Of(object.BaseException))
		if handler.Type != nil {
			classes[i] = c.expr(handler.Type)
		}
		branches[i] = c.block(handler.Body)
		if handler.Name != "" {
			binds[i] = c.storeName(handler.Name)
			branches[i] = c.tryFinally(branches[i], func(f *frame) signal {
				binds[i](f, value{})
				return proceed
			}, false)
		}
	}
	return c.resumableChoice(branches, func(f *frame) int {
		e := exceptionIn(f, caught)
		for i, class := range classes {
			wanted := class(f)
			f.Place = placeOf(handlers[i])
			if !matchesException(f.T, e, wanted) {
				continue
			}
			if binds[i] != nil {
				binds[i](f, e.Self)
			}
			return i
		}
		panic(f.T.Reraise(e))
	})
}

func matchesException(t *object.Thread, e *object.Exception, wanted value) (matches bool) {
	classes := []value{wanted}
	if tuple, ok := wanted.Object().(*object.Tuple); ok {
		classes = tuple.Items
	}
	t.Work(4 * len(classes))
	for _, v := range classes {
		class, ok := v.Object().(*object.Type)
		if !ok || !class.IsSubtype(object.BaseException) {
			panic(t.TypeErrorf("catching classes that do not inherit from BaseException is not allowed"))
		}
		matches = matches || e.Is(class)
	}
	return matches
}

// tryFinally runs final after body, unless a limit or a refusal ends it. Visible says that a program could tell
// whether final ran.
func (c *compiler) tryFinally(body, final stmt, visible bool) stmt {
	c.weight += workPerTry
	// Once the body has ended, ending holds its signal and pending its exception or its result.
	ending, pending := c.temporary(), c.temporary()
	return func(f *frame) signal {
		if !resuming(f) || f.Slots[ending].IsAbsent() {
			f.Slots[ending] = value{}
			s, e := attempt(f, body)
			if s == yielded {
				f.Generator.NeedsClose = f.Generator.NeedsClose || visible
				return s
			}
			f.Slots[ending], f.Slots[pending] = object.Int(int64(s)), f.Result
			if e != nil {
				f.Slots[pending] = object.Of(e)
			}
		}
		e := exceptionIn(f, pending)
		if s := handling(f, e, final); s != proceed {
			return s
		}
		if e != nil {
			panic(f.T.Reraise(e))
		}
		f.Result = f.Slots[pending]
		return signal(f.Slots[ending].Int())
	}
}

var (
	nameEnter, nameExit = object.NewName("__enter__"), object.NewName("__exit__")

	tracebackType = object.NewType("traceback")
)

// traceback is what __exit__ gets for one. It has no attributes.
type traceback struct{ _ byte }

func (*traceback) Type() *object.Type { return tracebackType }

func (c *compiler) with(items []*syntax.WithItem, statements []syntax.Stmt) stmt {
	if len(items) == 0 {
		return c.block(statements)
	}
	c.weight += 4 * workPerTry
	source, place := c.expr(items[0].Context), placeOf(items[0].Context)
	assign := store(func(*frame, value) {})
	if items[0].Target != nil {
		assign = c.target(items[0].Target)
	}
	manager, body := c.temporary(), c.with(items[1:], statements)
	return func(f *frame) signal {
		t := f.T
		var entered value
		if !resuming(f) {
			v := source(f)
			f.Slots[manager], f.Place = v, place
			entered = enter(t, v)
		}
		s, e := attempt(f, func(f *frame) signal {
			if !entered.IsAbsent() {
				assign(f, entered)
			}
			return body(f)
		})
		if s == yielded {
			f.Generator.NeedsClose = true
			return s
		}
		f.Place = place
		if e == nil {
			t.CallSpecial(f.Slots[manager], nameExit, object.None, object.None, object.None)
			return s
		}
		return handling(f, e, func(f *frame) signal {
			verdict, _ := t.CallSpecial(f.Slots[manager], nameExit, object.Of(e.Type()), e.Self, object.Of(&traceback{}))
			if !t.Truth(verdict.Or(object.None)) {
				panic(t.Reraise(e))
			}
			return proceed
		})
	}
}

func enter(t *object.Thread, manager value) value {
	const complaint = "'%s' object does not support the context manager protocol"
	if manager.Type().Lookup(nameEnter).IsAbsent() {
		panic(t.TypeErrorf(complaint, manager.TypeName()))
	}
	if manager.Type().Lookup(nameExit).IsAbsent() {
		panic(t.TypeErrorf(complaint+" (missed __exit__ method)", manager.TypeName()))
	}
	entered, _ := t.CallSpecial(manager, nameEnter)
	return entered
}
