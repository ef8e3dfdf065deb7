package syntax

// Expr is an expression. There is no load or store context: a node's place in its statement says which it is.
type Expr interface {
	Node
	expr()
}

// The expressions. An optional part that is absent is nil.
type (
	// BoolOp is a chain of And or of Or.
	BoolOp struct {
		Pos
		Op     Op
		Values []Expr
	}
	// NamedExpr is target := value.
	NamedExpr struct {
		Pos
		Target *Name
		Value  Expr
	}
	// BinOp has an Op from Add to BitAnd.
	BinOp struct {
		Pos
		Left  Expr
		Op    Op
		Right Expr
	}
	// UnaryOp has the Op Invert, Not, UAdd or USub.
	UnaryOp struct {
		Pos
		Op      Op
		Operand Expr
	}
	// Lambda is lambda args: body.
	Lambda struct {
		Pos
		Args *Arguments
		Body Expr
	}
	// IfExp is body if test else orelse.
	IfExp struct {
		Pos
		Test   Expr
		Body   Expr
		OrElse Expr
	}
	// Dict has a nil key for **value.
	Dict struct {
		Pos
		Keys   []Expr
		Values []Expr
	}
	// Set is {a, b}.
	Set struct {
		Pos
		Elts []Expr
	}
	// List is [a, b].
	List struct {
		Pos
		Elts []Expr
	}
	// Tuple is (a, b), with or without parentheses.
	Tuple struct {
		Pos
		Elts []Expr
	}
	// ListComp is [elt for ...].
	ListComp struct {
		Pos
		Elt        Expr
		Generators []*Comprehension
	}
	// SetComp is {elt for ...}.
	SetComp struct {
		Pos
		Elt        Expr
		Generators []*Comprehension
	}
	// DictComp is {key: value for ...}.
	DictComp struct {
		Pos
		Key        Expr
		Value      Expr
		Generators []*Comprehension
	}
	// GeneratorExp is (elt for ...).
	GeneratorExp struct {
		Pos
		Elt        Expr
		Generators []*Comprehension
	}
	// Yield is yield value.
	Yield struct {
		Pos
		Value Expr
	}
	// YieldFrom is yield from value.
	YieldFrom struct {
		Pos
		Value Expr
	}
	// Compare is a chain of Ops from Eq to NotIn.
	Compare struct {
		Pos
		Left        Expr
		Ops         []Op
		Comparators []Expr
	}
	// Call has Starred among its Args for *value.
	Call struct {
		Pos
		Func     Expr
		Args     []Expr
		Keywords []*Keyword
	}
	// JoinedStr is an f-string. Its values are string Constants and FormattedValues.
	JoinedStr struct {
		Pos
		Values []Expr
	}
	// FormattedValue is {value!conversion:spec}. Conversion is 0, 's', 'r' or 'a'.
	FormattedValue struct {
		Pos
		Value      Expr
		Conversion rune
		Spec       *JoinedStr
	}
	// Constant holds nil (None), Ellipsis, a bool, an int64, a float64 or a string of valid UTF-8.
	Constant struct {
		Pos
		Value any
	}
	// Attribute is value.attr.
	Attribute struct {
		Pos
		Value Expr
		Attr  string
	}
	// Subscript is value[index]. The index may be a Slice, or a Tuple with Slices in it.
	Subscript struct {
		Pos
		Value Expr
		Index Expr
	}
	// Starred is *value.
	Starred struct {
		Pos
		Value Expr
	}
	// Name is an identifier, in the form NFKC. Private names of classes are not mangled.
	Name struct {
		Pos
		ID string
	}
	// Slice is lower:upper:step.
	Slice struct {
		Pos
		Lower Expr
		Upper Expr
		Step  Expr
	}
)

// Ellipsis is the value of the Constant "...".
type Ellipsis struct{}

// Comprehension is one for clause with the if clauses that follow it.
type Comprehension struct {
	Target Expr
	Iter   Expr
	Ifs    []Expr
}

// Op is an operator.
type Op uint8

// The operators: binary, unary, Boolean, and comparisons.
const (
	Add Op = iota
	Sub
	Mult
	MatMult
	Div
	Mod
	Pow
	FloorDiv
	LShift
	RShift
	BitOr
	BitXor
	BitAnd

	Invert
	Not
	UAdd
	USub

	And
	Or

	Eq
	NotEq
	Lt
	LtE
	Gt
	GtE
	Is
	IsNot
	In
	NotIn
)

var opSymbols = [...]string{
	"+", "-", "*", "@", "/", "%", "**", "//", "<<", ">>", "|", "^", "&",
	"~", "not", "+", "-",
	"and", "or",
	"==", "!=", "<", "<=", ">", ">=", "is", "is not", "in", "not in",
}

// String returns the operator as it is written.
func (op Op) String() string { return opSymbols[op] }

func (*BoolOp) expr()         {}
func (*NamedExpr) expr()      {}
func (*BinOp) expr()          {}
func (*UnaryOp) expr()        {}
func (*Lambda) expr()         {}
func (*IfExp) expr()          {}
func (*Dict) expr()           {}
func (*Set) expr()            {}
func (*List) expr()           {}
func (*Tuple) expr()          {}
func (*ListComp) expr()       {}
func (*SetComp) expr()        {}
func (*DictComp) expr()       {}
func (*GeneratorExp) expr()   {}
func (*Yield) expr()          {}
func (*YieldFrom) expr()      {}
func (*Compare) expr()        {}
func (*Call) expr()           {}
func (*JoinedStr) expr()      {}
func (*FormattedValue) expr() {}
func (*Constant) expr()       {}
func (*Attribute) expr()      {}
func (*Subscript) expr()      {}
func (*Starred) expr()        {}
func (*Name) expr()           {}
func (*Slice) expr()          {}
