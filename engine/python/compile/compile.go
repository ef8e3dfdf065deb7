// Package compile turns a syntax tree into Go closures.
//
// It works in two passes. The first (resolve.go) finds each name's variable, and the errors of scope. The second gives
// each variable a slot and each node a closure, and refuses what can be seen to be outside the subset. The closures
// hold nothing that changes, so one compiled module serves any number of runs at once.
package compile

import (
	"fmt"
	"math/big"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

type (
	value = object.Value
	frame = object.Frame

	// expr gives an expression's value, and cond its truth.
	expr func(f *frame) value
	cond func(f *frame) bool
	// store assigns to a target.
	store func(f *frame, v value)
	// stmt runs a statement.
	stmt func(f *frame) signal
)

// signal says where control goes after a statement.
type signal uint8

const (
	proceed signal = iota
	broke
	continued
	returned  // with the value in the frame's Result
	yielded   // likewise
	exhausted // a resumable loop has no more turns
)

// Module is a compiled program or library.
type Module struct {
	// Entry is the definition of the entry function, if a plain def is all that binds its name.
	Entry *syntax.FunctionDef

	code    *object.Code
	globals globals
	caches  int
}

// globals describes a module's variables. The parts of a library share one, to which only the first part adds.
type globals struct {
	slots    map[string]int
	imported map[string]string         // as in variable
	deferred map[string]func() *Module // the definitions that were set aside
}

func newGlobals() globals {
	return globals{map[string]int{}, map[string]string{}, map[string]func() *Module{}}
}

// Defines reports whether the module assigns to a global name.
func (m *Module) Defines(name string) bool {
	_, ok := m.globals.slots[name]
	return ok
}

// Run runs the module's statements in a fresh instance, which may come with its globals.
func (m *Module) Run(t *object.Thread, instance *object.Module) {
	t.Work(len(m.globals.slots) + m.caches)
	if instance.Globals == nil {
		instance.Globals = make([]value, len(m.globals.slots))
	}
	instance.Caches = make([]object.AttrCache, m.caches)
	instance.Index, instance.Define = m.globals.slots, m.globals.define
	t.Call(object.Of(t.NewFunction(m.code, instance)))
}

// compiler is the state of the second pass.
type compiler struct {
	*resolution
	env     *Environment
	library *object.Library // nil for a program
	module  *Module
	scope   *scope
	weight  int // the work of the nodes compiled so far in the current block

	names     map[string]*object.Str
	folder    *object.Thread // works out constant expressions
	folded    map[syntax.Expr]value
	exacts    map[syntax.Expr]*big.Int
	sets      map[string]value
	hoisted   map[syntax.Expr]int // expressions whose value an earlier statement leaves in a slot
	memos     *[]int              // set while compiling an expression that a yield may interrupt
	orderFree map[syntax.Expr]bool
}

// Compile compiles a program whose host will call the function named entry. Its error is a *syntax.Error.
func (env *Environment) Compile(tree *syntax.Module, entry string) (*Module, error) {
	return env.compile(tree, entry, nil, newGlobals())
}

func (env *Environment) compile(tree *syntax.Module, entry string, library *object.Library, shared globals) (m *Module, err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case *syntax.Error:
			m, err = nil, caught
		default:
			panic(caught)
		}
	}()
	if library == nil {
		env.expandWildcards(tree)
	}
	rebound := map[string]bool{}
	if library != nil {
		for name := range library.Native() {
			rebound[name] = true
		}
	}
	c := &compiler{
		resolution: resolve(tree, entry, rebound, shared),
		env:        env,
		library:    library,
		module:     &Module{globals: shared},
		names:      map[string]*object.Str{},
		folder:     env.NewThread(foldingLimits),
		folded:     map[syntax.Expr]value{},
		exacts:     map[syntax.Expr]*big.Int{},
		sets:       map[string]value{},
		hoisted:    map[syntax.Expr]int{},
		orderFree:  map[syntax.Expr]bool{},
	}
	for _, v := range c.root.ordered {
		if !c.module.Defines(v.name) {
			shared.slots[v.name], shared.imported[v.name] = len(shared.slots), v.imported
		}
		v.slot = shared.slots[v.name]
	}
	for _, statement := range tree.Body {
		def, ok := statement.(*syntax.FunctionDef)
		if ok && def.Name == entry && len(def.Decorators) == 0 && c.root.variables[entry].bindings == 1 {
			c.module.Entry = def
		}
	}
	c.doc = docstring(tree.Body)
	c.module.code = c.code(c.root, "<module>", nil, func() stmt { return c.block(tree.Body) })
	// Closures keep the compiler and its scopes alive, and the collector would go through these tables at every cycle.
	c.folded, c.exacts, c.sets, c.names, c.hoisted, c.orderFree = nil, nil, nil, nil, nil, nil
	c.scopes, c.yields, c.unreachable = nil, nil, nil
	return c.module, nil
}

// invalid returns the error for what CPython rejects too.
func invalid(at syntax.Node, format string, args ...any) *syntax.Error {
	return &syntax.Error{Pos: at.Position(), Msg: fmt.Sprintf(format, args...)}
}

// unsupported returns the refusal of what the subset lacks.
func unsupported(at syntax.Node, format string, args ...any) *syntax.Error {
	err := invalid(at, format, args...)
	err.Unsupported = true
	return err
}

func placeOf(node syntax.Node) object.Place {
	pos := node.Position()
	return object.Place{Line: int32(pos.Line), Column: int32(pos.Col)}
}

// intern returns the module's one str with a text, so that names mostly compare by their pointers.
func (c *compiler) intern(text string) *object.Str {
	if c.names[text] == nil {
		c.names[text] = object.NewName(text)
	}
	return c.names[text]
}

// temporary returns a new slot in the current frame.
func (c *compiler) temporary() int {
	unit := c.scope.unit
	unit.slots++
	return unit.slots - 1
}

func (c *compiler) newCache() int {
	c.module.caches++
	return c.module.caches - 1
}

// weigh returns the work of the nodes that build compiles, and keeps it out of the enclosing block's.
func (c *compiler) weigh(build func()) int {
	outer := c.weight
	c.weight = 0
	build()
	weight := c.weight
	c.weight = outer
	return weight
}
