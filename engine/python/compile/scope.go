package compile

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

type scopeKind uint8

const (
	moduleScope scopeKind = iota
	classScope
	functionScope
	generatorScope     // a generator expression
	comprehensionScope // runs in the frame of the scope around it
)

// classCell names the variable through which methods find their class.
const classCell = "__class__"

// scope is a region in which a name means one variable.
type scope struct {
	kind     scopeKind
	parent   *scope
	unit     *scope // the scope whose frame this one runs in
	class    string // the innermost class, which mangles private names
	qualName string
	// inReduction says that CPython would run this scope in a generator, and we do not.
	inReduction bool

	variables   map[string]*variable
	ordered     []*variable
	declared    map[string]syntax.Stmt // by global or nonlocal
	used, bound map[string]bool        // so far
	self        string                 // a function's first parameter
	classCell   *variable              // a class's

	// Of a scope that is its own unit:
	free      []*variable // the cells that it takes from the units around it
	freeIndex map[*variable]int
	slots     int
	generator bool
}

// variable is what a name is bound to in one scope.
type variable struct {
	name      string
	owner     *scope
	slot      int
	parameter bool
	captured  bool // by another unit, and so held in a cell
	bindings  int
	// usedLive and usedDead say that code which may run, and code which never does, use it.
	usedLive, usedDead bool
	// imported is the dotted name of what every binding imports, or "".
	imported string
}

func newScope(kind scopeKind, parent *scope, name string) *scope {
	s := &scope{
		kind: kind, parent: parent, qualName: name,
		variables: map[string]*variable{}, declared: map[string]syntax.Stmt{},
		used: map[string]bool{}, bound: map[string]bool{}, freeIndex: map[*variable]int{},
	}
	s.unit = s
	if parent == nil {
		return s
	}
	s.class = parent.class
	switch {
	case parent.unit.kind == moduleScope || parent.isGlobal(parent.mangle(name)):
	case parent.unit.kind == functionScope:
		s.qualName = parent.unit.qualName + ".<locals>." + name
	default:
		s.qualName = parent.unit.qualName + "." + name
	}
	switch kind {
	case comprehensionScope:
		s.unit, s.inReduction = parent.unit, parent.inReduction
	case classScope:
		s.class, s.classCell = name, &variable{name: classCell, owner: s}
	}
	return s
}

func (s *scope) mangle(name string) string { return object.Mangle(s.class, name) }

func (s *scope) isGlobal(name string) bool {
	_, ok := s.declared[name].(*syntax.Global)
	return ok
}

func (s *scope) isComprehension() bool {
	return s.kind == generatorScope || s.kind == comprehensionScope
}

func (s *scope) define(name string) *variable {
	if s.variables[name] == nil {
		s.variables[name] = &variable{name: name, owner: s}
		s.ordered = append(s.ordered, s.variables[name])
	}
	return s.variables[name]
}

func (s *scope) module() *scope {
	for s.parent != nil {
		s = s.parent
	}
	return s
}

// lookup returns the variable that a mangled name means in s, or nil if nothing binds it.
func (s *scope) lookup(name string) *variable {
	for outer := s; outer != nil; outer = outer.parent {
		switch {
		case outer.kind == classScope && outer != s:
			if name == classCell {
				return outer.classCell
			}
		case outer.isGlobal(name):
			return s.module().variables[name]
		case outer.variables[name] != nil:
			return outer.variables[name]
		}
	}
	return nil
}

// capture passes a variable of an enclosing unit down to s.
func (s *scope) capture(v *variable) {
	if v.owner.kind == moduleScope {
		return
	}
	for unit := s.unit; unit != v.owner.unit; unit = unit.parent.unit {
		v.captured = true
		if _, ok := unit.freeIndex[v]; !ok {
			unit.freeIndex[v] = len(unit.free)
			unit.free = append(unit.free, v)
		}
	}
}
