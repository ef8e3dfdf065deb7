package python

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// Expression is arithmetic over some variables, with the functions of math. It has no loops and no effects.
// Any number of goroutines may evaluate it at once.
type Expression struct {
	// Names lists every name that it uses, which are the arguments of its program's run.
	Names   []string
	program *Program
}

// expressionLimits are far above what a formula needs, and stop any other within milliseconds.
var expressionLimits = object.Limits{Work: 5_000_000, MemoryBytes: 32 << 20, Recursion: 100}

var expressionBuiltins = []string{"abs", "float", "int", "len", "max", "min", "round", "sum"}

// CompileExpression refuses a text that is not one expression of that kind.
func (l *Language) CompileExpression(source string) (*Expression, error) {
	tree, err := syntax.Parse(strings.TrimSpace(source))
	if err != nil {
		return nil, err
	}
	var statement *syntax.ExprStmt
	if len(tree.Body) == 1 {
		statement, _ = tree.Body[0].(*syntax.ExprStmt)
	}
	if statement == nil {
		return nil, errors.New("must be one expression, as in r * cos(a)")
	}
	e := &Expression{}
	if err := e.admit(&statement.Value); err != nil {
		return nil, err
	}
	function := &syntax.FunctionDef{Pos: statement.Pos, Name: Entry, Args: &syntax.Arguments{}}
	function.Body = []syntax.Stmt{&syntax.Return{Pos: statement.Pos, Value: statement.Value}}
	for _, name := range e.Names {
		function.Args.Args = append(function.Args.Args, &syntax.Arg{Pos: statement.Pos, Name: name})
	}
	tree.Body = []syntax.Stmt{function}
	module, err := l.Env.Compile(tree, "")
	e.program = &Program{l.Env, module, tree.Lines}
	return e, err
}

// admit collects the names under a node, and refuses what is not arithmetic.
// It reads a.b as a["b"], which reaches into JSON and into math, and leaves no way to a method.
func (e *Expression) admit(node *syntax.Expr) error {
	var parts []*syntax.Expr
	addAll := func(list []syntax.Expr) {
		for i := range list {
			parts = append(parts, &list[i])
		}
	}
	switch n := (*node).(type) {
	case *syntax.Constant:
	case *syntax.Name:
		if !slices.Contains(e.Names, n.ID) {
			e.Names = append(e.Names, n.ID)
		}
	case *syntax.Attribute:
		*node = &syntax.Subscript{Pos: n.Pos, Value: n.Value, Index: &syntax.Constant{Pos: n.Pos, Value: n.Attr}}
		parts = append(parts, node)
	case *syntax.Subscript:
		parts = append(parts, &n.Value, &n.Index)
	case *syntax.UnaryOp:
		parts = append(parts, &n.Operand)
	case *syntax.BinOp:
		if n.Op == syntax.BitXor {
			return errors.New("^ is no power in Python; write **")
		}
		parts = append(parts, &n.Left, &n.Right)
	case *syntax.IfExp:
		parts = append(parts, &n.Test, &n.Body, &n.OrElse)
	case *syntax.BoolOp:
		addAll(n.Values)
	case *syntax.List:
		addAll(n.Elts)
	case *syntax.Tuple:
		addAll(n.Elts)
	case *syntax.Compare:
		parts = append(parts, &n.Left)
		addAll(n.Comparators)
	case *syntax.Call:
		parts = append(parts, &n.Func)
		addAll(n.Args)
		for _, keyword := range n.Keywords {
			parts = append(parts, &keyword.Value)
		}
	default:
		return errors.New("may have only numbers, names, operators, indexes, calls and x if c else y; anything more belongs in the program")
	}
	for _, part := range parts {
		if err := e.admit(part); err != nil {
			return err
		}
	}
	return nil
}

// UnknownName is the error for a name that is neither a variable nor a function.
type UnknownName struct {
	Name string
	// Functions lists the names that an expression always has.
	Functions []string
}

func (e *UnknownName) Error() string { return fmt.Sprintf("the name %q is not defined", e.Name) }

// Evaluate returns a finite number, as JSON. variable gives the JSON of a name, or nil. A variable hides a function of its name.
func (e *Expression) Evaluate(variable func(name string) []byte) (number []byte, err error) {
	env := e.program.env
	functions := maps.Clone(env.Libraries["math"].Native())
	maps.DeleteFunc(functions, func(name string, _ object.Value) bool { return strings.HasPrefix(name, "_") })
	_, failure := e.program.Run(Options{Limits: expressionLimits}, func(t *object.Thread, run object.Value) {
		arguments := make([]object.Value, len(e.Names))
		for i, name := range e.Names {
			switch text := variable(name); {
			case text != nil:
				arguments[i] = FromJSON(t, text)
			case name == "math":
				arguments[i] = dictOf(t, functions)
			case slices.Contains(expressionBuiltins, name):
				arguments[i] = env.Builtins[name]
			case functions[name].IsAbsent():
				err = &UnknownName{name, append(slices.Sorted(maps.Keys(functions)), expressionBuiltins...)}
				return
			default:
				arguments[i] = functions[name]
			}
		}
		result := t.Call(run, arguments...)
		if !result.IsInt() && !result.IsFloat() {
			panic(t.TypeErrorf("the value must be a number, not %s", result.TypeName()))
		}
		number = ToJSON(t, result)
	})
	if stop, stopped := errors.AsType[*Error](failure); stopped {
		return nil, errors.New(stop.Summary())
	}
	return number, err
}

func dictOf(t *object.Thread, members map[string]object.Value) object.Value {
	dict := t.NewDict()
	for _, name := range slices.Sorted(maps.Keys(members)) {
		dict.SetText(t, name, members[name])
	}
	return object.Of(dict)
}
