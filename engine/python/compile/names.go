package compile

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// namespaceSlot holds the dict that a class body fills.
const namespaceSlot = 0

// variable returns what a name means here, or nil if nothing binds it.
func (c *compiler) variable(name string) *variable { return c.scope.lookup(c.scope.mangle(name)) }

// inClassBody reports whether v lives in the namespace of the class being compiled.
func inClassBody(v *variable) bool { return v.owner.kind == classScope && v != v.owner.classCell }

// localSlot returns the slot of an expression that is a plain local variable, or -1.
func (c *compiler) localSlot(e syntax.Expr) int {
	name, ok := e.(*syntax.Name)
	if !ok {
		return -1
	}
	v := c.variable(name.ID)
	if v == nil || v.captured || v.owner.kind == moduleScope || v.owner.kind == classScope {
		return -1
	}
	return v.slot
}

// predefined returns the constant that a name means where nothing has bound it, or an absent value.
func (c *compiler) predefined(name string) value {
	if c.library != nil {
		if member, ok := c.library.Native()[name]; ok {
			return member
		}
		if name == refuse.Name {
			return object.Of(refuse)
		}
	}
	switch name {
	case "__name__":
		return object.Of(c.intern(c.moduleName()))
	case "__doc__":
		return c.doc.Or(object.None)
	}
	return c.env.Builtins[name]
}

// refuse lets a library's source refuse what it lacks.
var refuse = object.NewBuiltin("_refuse(message)", func(t *object.Thread, args []value) value {
	panic(t.Refusef("%s", t.ToString(args[0])))
})

func (c *compiler) moduleName() string {
	if c.library != nil {
		return c.library.Name
	}
	return object.MainModule
}

// isBuiltin reports whether an expression is the builtin with a name.
func (c *compiler) isBuiltin(e syntax.Expr, name string) bool {
	n, ok := e.(*syntax.Name)
	return ok && n.ID == name && c.variable(name) == nil && c.predefined(name) == c.env.Builtins[name]
}

func (c *compiler) load(n *syntax.Name) expr {
	v := c.variable(n.ID)
	if v == nil {
		predefined := c.predefined(n.ID)
		if predefined.IsAbsent() {
			panic(c.unknownName(n))
		}
		return constant(predefined)
	}
	return c.loadVariable(v, placeOf(n))
}

func (c *compiler) unknownName(n *syntax.Name) *syntax.Error {
	if instead, ok := c.env.MissingBuiltins[n.ID]; ok {
		return unsupported(n, "%s is not supported; %s", n.ID, instead)
	}
	return unsupported(n, "name '%s' is not defined anywhere in the program; define or import it", n.ID)
}

func (c *compiler) loadVariable(v *variable, place object.Place) expr {
	slot, unbound := v.slot, c.unbound(v, place)
	switch {
	case v.owner.kind == moduleScope:
		return func(f *frame) value {
			if held := f.Module.Globals[slot]; !held.IsAbsent() {
				return held
			}
			return unbound(f)
		}
	case inClassBody(v):
		name := c.intern(v.name)
		return func(f *frame) value {
			if held := namespace(f).Named(name); !held.IsAbsent() {
				return held
			}
			return unbound(f)
		}
	case v.captured:
		cell := c.cell(v)
		return func(f *frame) value {
			if held := cell.in(f).Value; !held.IsAbsent() {
				return held
			}
			return unbound(f)
		}
	}
	return func(f *frame) value {
		if held := f.Slots[slot]; !held.IsAbsent() {
			return held
		}
		return unbound(f)
	}
}

// unbound returns what reading a variable gives while it has no value.
func (c *compiler) unbound(v *variable, place object.Place) expr {
	if v.owner.kind != moduleScope && !inClassBody(v) {
		return c.unboundError(v, place)
	}
	if global := c.root.variables[v.name]; global != nil && global != v {
		return c.loadVariable(global, place)
	}
	if c.module.globals.deferred[v.name] != nil {
		return func(f *frame) value { return f.Module.Global(f.T, v.name) }
	}
	if predefined := c.predefined(v.name); !predefined.IsAbsent() {
		return constant(predefined)
	}
	if instead, ok := c.env.MissingBuiltins[v.name]; ok {
		return func(f *frame) value {
			f.Place = place
			panic(f.T.Refusef("%s is not supported; %s", v.name, instead))
		}
	}
	return c.unboundError(v, place)
}

func (c *compiler) unboundError(v *variable, place object.Place) expr {
	class, message := object.NameError, "name '%s' is not defined"
	switch {
	case v.owner.kind == moduleScope || inClassBody(v):
	case v.owner.unit == c.scope.unit:
		class, message = object.UnboundLocalError, "cannot access local variable '%s' where it is not associated with a value"
	default:
		message = "cannot access free variable '%s' where it is not associated with a value in enclosing scope"
	}
	name := v.name
	return func(f *frame) value {
		f.Place = place
		panic(f.T.Errorf(class, message, name))
	}
}

func namespace(f *frame) *object.Dict { return f.Slots[namespaceSlot].Object().(*object.Dict) }

// cellAddress says where a frame finds a captured variable.
type cellAddress struct {
	index int
	free  bool
}

func (c *compiler) cell(v *variable) cellAddress {
	if v.owner.unit == c.scope.unit {
		return cellAddress{index: v.slot}
	}
	return cellAddress{c.scope.unit.freeIndex[v], true}
}

func (a cellAddress) in(f *frame) *object.Cell {
	if a.free {
		return f.Function.Cells[a.index]
	}
	return f.Slots[a.index].Object().(*object.Cell)
}

// storeName assigns to a name, or unbinds it if the value is absent.
func (c *compiler) storeName(name string) store {
	v := c.variable(name)
	slot := v.slot
	switch {
	case v.owner.kind == moduleScope:
		return func(f *frame, held value) { f.Module.Globals[slot] = held }
	case inClassBody(v):
		key := object.Of(c.intern(v.name))
		return func(f *frame, held value) {
			if held.IsAbsent() {
				namespace(f).Delete(f.T, key)
			} else {
				namespace(f).Set(f.T, key, held)
			}
		}
	case v.captured:
		cell := c.cell(v)
		return func(f *frame, held value) { cell.in(f).Value = held }
	}
	return func(f *frame, held value) { f.Slots[slot] = held }
}

func (c *compiler) deleteName(n *syntax.Name) stmt {
	v := c.variable(n.ID)
	if v == nil {
		panic(c.unknownName(n))
	}
	load, unbind, fail := c.loadVariable(v, placeOf(n)), c.storeName(n.ID), c.unboundError(v, placeOf(n))
	name, slot, global, inClass := c.intern(v.name), v.slot, v.owner.kind == moduleScope, inClassBody(v)
	return func(f *frame) signal {
		if global && f.Module.Globals[slot].IsAbsent() || inClass && namespace(f).Named(name).IsAbsent() {
			fail(f)
		}
		load(f)
		unbind(f, value{})
		return proceed
	}
}

// allocate gives slots to a scope's variables, and returns what makes fresh cells for the captured ones, or nil.
func (c *compiler) allocate(variables []*variable) func(f *frame) {
	var cells []int
	for _, v := range variables {
		v.slot = c.temporary()
		if v.captured {
			cells = append(cells, v.slot)
		}
	}
	if len(cells) == 0 {
		return nil
	}
	return func(f *frame) {
		f.T.Alloc(len(cells) * object.ObjectBytes)
		for _, slot := range cells {
			f.Slots[slot] = object.Of(&object.Cell{Value: f.Slots[slot]})
		}
	}
}
