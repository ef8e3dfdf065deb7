// Package syntax turns the text of a Python 3.12 module into a tree with the shape and the names of CPython's
// own ast module.
//
// Parse accepts only what CPython's compile() accepts, but for the errors that need scopes (global, nonlocal, and
// := inside a comprehension or a class), which are the compiler's to find. It refuses, with the place and what to
// write instead, the Python that programs cannot use: async, bytes, complex numbers, integers past 64 bits,
// except*, type parameters, and relative imports.
package syntax

import "fmt"

// Pos is where a node starts. Both numbers count from 1, and Col counts characters.
type Pos struct{ Line, Col int }

// Position lets every node that embeds a Pos be a Node.
func (p Pos) Position() Pos { return p }

// Node is a part of the tree. Nodes are always pointers.
type Node interface{ Position() Pos }

// Error is a refusal of the source text.
type Error struct {
	Pos
	Msg string
	// Unsupported says that the text may well be Python, but that it is outside the subset or past a limit.
	Unsupported bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Col, e.Msg) }

// Module is a whole source file.
type Module struct {
	Body []Stmt
	// Lines is the source without its BOM and line ends, for tracebacks: line n is Lines[n-1].
	Lines []string
}

// Stmt is a statement.
type Stmt interface {
	Node
	stmt()
}

// The statements. An optional part that is absent is nil or "".
type (
	// FunctionDef is placed at its def, after the decorators.
	FunctionDef struct {
		Pos
		Name       string
		Args       *Arguments
		Body       []Stmt
		Decorators []Expr
		Returns    Expr
	}
	// ClassDef is placed at its class, after the decorators.
	ClassDef struct {
		Pos
		Name       string
		Bases      []Expr
		Keywords   []*Keyword
		Body       []Stmt
		Decorators []Expr
	}
	// Return leaves a function.
	Return struct {
		Pos
		Value Expr
	}
	// Delete is del.
	Delete struct {
		Pos
		Targets []Expr
	}
	// Assign is a = b = value. A target is a Name, Attribute, Subscript, or a Tuple or List of targets of which
	// at most one is Starred.
	Assign struct {
		Pos
		Targets []Expr
		Value   Expr
	}
	// AugAssign is target op= value. The target is a Name, Attribute or Subscript.
	AugAssign struct {
		Pos
		Target Expr
		Op     Op
		Value  Expr
	}
	// AnnAssign is target: annotation = value. Simple says that the target is a Name outside parentheses.
	AnnAssign struct {
		Pos
		Target     Expr
		Annotation Expr
		Value      Expr
		Simple     bool
	}
	// For is a for loop.
	For struct {
		Pos
		Target Expr
		Iter   Expr
		Body   []Stmt
		OrElse []Stmt
	}
	// While is a while loop.
	While struct {
		Pos
		Test   Expr
		Body   []Stmt
		OrElse []Stmt
	}
	// If holds an elif as the only statement of OrElse.
	If struct {
		Pos
		Test   Expr
		Body   []Stmt
		OrElse []Stmt
	}
	// With is a with statement.
	With struct {
		Pos
		Items []*WithItem
		Body  []Stmt
	}
	// Match is a match statement.
	Match struct {
		Pos
		Subject Expr
		Cases   []*MatchCase
	}
	// Raise is raise exc from cause.
	Raise struct {
		Pos
		Exc   Expr
		Cause Expr
	}
	// Try is a try statement.
	Try struct {
		Pos
		Body      []Stmt
		Handlers  []*ExceptHandler
		OrElse    []Stmt
		FinalBody []Stmt
	}
	// Assert is assert test, msg.
	Assert struct {
		Pos
		Test Expr
		Msg  Expr
	}
	// Import is import a.b as c.
	Import struct {
		Pos
		Names []*Alias
	}
	// ImportFrom is from module import a as b. The module may be __future__.
	ImportFrom struct {
		Pos
		Module string
		Names  []*Alias
	}
	// Global is a global statement.
	Global struct {
		Pos
		Names []string
	}
	// Nonlocal is a nonlocal statement.
	Nonlocal struct {
		Pos
		Names []string
	}
	// ExprStmt is an expression whose value is dropped: CPython's Expr.
	ExprStmt struct {
		Pos
		Value Expr
	}
	// Pass does nothing.
	Pass struct{ Pos }
	// Break leaves a loop.
	Break struct{ Pos }
	// Continue starts a loop's next turn.
	Continue struct{ Pos }
)

// Arguments are the parameters of a def or lambda, in the order in which they are written.
type Arguments struct {
	PosOnly []*Arg
	Args    []*Arg
	VarArg  *Arg
	KwOnly  []*Arg
	KwArg   *Arg
}

// Arg is a parameter. Unlike CPython's, it holds its own default.
type Arg struct {
	Pos
	Name       string
	Annotation Expr
	Default    Expr
}

// Keyword is name=value in a call, or **value where Name is "".
type Keyword struct {
	Pos
	Name  string
	Value Expr
}

// Alias is one imported name, which may be dotted.
type Alias struct {
	Pos
	Name   string
	AsName string
}

// WithItem is context as target.
type WithItem struct {
	Context Expr
	Target  Expr
}

// ExceptHandler is except type as name.
type ExceptHandler struct {
	Pos
	Type Expr
	Name string
	Body []Stmt
}

func (*FunctionDef) stmt() {}
func (*ClassDef) stmt()    {}
func (*Return) stmt()      {}
func (*Delete) stmt()      {}
func (*Assign) stmt()      {}
func (*AugAssign) stmt()   {}
func (*AnnAssign) stmt()   {}
func (*For) stmt()         {}
func (*While) stmt()       {}
func (*If) stmt()          {}
func (*With) stmt()        {}
func (*Match) stmt()       {}
func (*Raise) stmt()       {}
func (*Try) stmt()         {}
func (*Assert) stmt()      {}
func (*Import) stmt()      {}
func (*ImportFrom) stmt()  {}
func (*Global) stmt()      {}
func (*Nonlocal) stmt()    {}
func (*ExprStmt) stmt()    {}
func (*Pass) stmt()        {}
func (*Break) stmt()       {}
func (*Continue) stmt()    {}
