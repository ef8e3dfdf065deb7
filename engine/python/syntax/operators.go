package syntax

import "slices"

// The grammar lets any expression be the operand of any operator, ranks ^ above &, and attaches *, := and as to
// whatever is nearest. So a run of operators is flattened, and grouped again here by Python's precedence.

// allow says what may stand in a place, besides a plain expression.
type allow uint8

const (
	plain        allow = 0
	allowWalrus  allow = 1 << iota // name := value
	allowStar                      // *a | b, as in a list
	allowAnyStar                   // *a or b, as in a call
)

// flatten appends the operators and the operands of nodes to run.
func flatten(run []*node, nodes ...*node) []*node {
	for _, n := range nodes {
		switch n.kind {
		case "binary_operator", "unary_operator", "boolean_operator", "not_operator", "comparison_operator",
			"conditional_expression", "named_expression", "as_pattern", "list_splat", "list_splat_pattern",
			"dictionary_splat", "not in", "is not", "type", "union_type", "splat_type", "constrained_type",
			"as_pattern_target":
			run = flatten(run, n.children...)
		case "lambda":
			run = flatten(append(run, n), n.last())
		default:
			run = append(liftStars(run, n), n)
		}
	}
	return run
}

// liftStars moves to run the star of *f(x), which the grammar reads as (*f)(x).
func liftStars(run []*node, n *node) []*node {
	if n.kind != "call" && n.kind != "attribute" && n.kind != "subscript" {
		return run
	}
	if splat := n.first(); splat.kind == "list_splat" {
		run = append(run, splat.first())
		n.children[0] = splat.last()
	}
	run = liftStars(run, n.first())
	n.start = n.first().start
	return run
}

// operands reads a flattened run.
type operands struct {
	*parser
	run []*node
	end int // offset
}

func (p *parser) operands(nodes ...*node) *operands {
	return &operands{p, flatten(nil, nodes...), nodes[len(nodes)-1].end}
}

// expr converts a whole expression.
func (p *parser) expr(n *node, allowed allow) Expr {
	o := p.operands(n)
	return o.finish(o.element(allowed))
}

// finish returns e, if it has used up the run.
func (o *operands) finish(e Expr) Expr {
	if len(o.run) > 0 {
		if o.peek(0) == ":=" {
			reject(o.here(), ":= needs a name on its left, and parentheses around it here")
		}
		o.unexpected(o.run[0])
	}
	return e
}

// peek returns the sign or keyword that lies ahead, or "" for an operand or the end.
func (o *operands) peek(ahead int) string {
	if ahead >= len(o.run) || len(o.run[ahead].children) > 0 {
		return ""
	}
	return o.textOf(o.run[ahead])
}

func (o *operands) accept(token string) bool {
	if o.peek(0) != token {
		return false
	}
	o.run = o.run[1:]
	return true
}

func (o *operands) here() Pos {
	if len(o.run) == 0 {
		return o.pos(o.end)
	}
	return o.at(o.run[0])
}

func (o *operands) take() *node {
	if len(o.run) == 0 {
		reject(o.here(), "invalid syntax: an operand is missing")
	}
	n := o.run[0]
	o.run = o.run[1:]
	return n
}

func (o *operands) element(allowed allow) Expr {
	at := o.here()
	switch {
	case allowed&allowAnyStar != 0 && o.accept("*"):
		return &Starred{at, o.conditional()}
	case allowed&allowStar != 0 && o.accept("*"):
		return &Starred{at, o.binary(0)}
	case allowed&allowWalrus != 0 && o.peek(1) == ":=":
		if o.place.inAnnotation {
			refuse(at, ":= is not supported in an annotation")
		}
		target := &Name{at, o.name(o.take())}
		o.take()
		return &NamedExpr{at, target, o.conditional()}
	}
	return o.conditional()
}

func (o *operands) conditional() Expr {
	at := o.here()
	if len(o.run) > 0 && o.run[0].kind == "lambda" {
		return o.lambda(o.take())
	}
	body := o.disjunction()
	if !o.accept("if") {
		return body
	}
	test := o.disjunction()
	if !o.accept("else") {
		reject(o.here(), "expected 'else' after 'if' expression")
	}
	return &IfExp{at, test, body, o.conditional()}
}

func (o *operands) lambda(n *node) Expr {
	lambda := &Lambda{Pos: o.at(n), Args: &Arguments{}}
	if list := n.children[1]; list.kind == "lambda_parameters" {
		lambda.Args = o.parameters(list.children, false)
	}
	o.within(place{inFunction: true}, func() { lambda.Body = o.conditional() })
	return lambda
}

func (o *operands) disjunction() Expr {
	return o.chain(Or, func() Expr { return o.chain(And, o.inversion) })
}

func (o *operands) chain(op Op, operand func() Expr) Expr {
	at := o.here()
	values := []Expr{operand()}
	for o.accept(op.String()) {
		values = append(values, operand())
	}
	if len(values) == 1 {
		return values[0]
	}
	return &BoolOp{at, op, values}
}

func (o *operands) inversion() Expr {
	at := o.here()
	if o.accept("not") {
		return &UnaryOp{at, Not, o.inversion()}
	}
	compare := &Compare{Pos: at, Left: o.binary(0)}
	for {
		op, ok := o.comparison()
		if !ok {
			break
		}
		compare.Ops = append(compare.Ops, op)
		compare.Comparators = append(compare.Comparators, o.binary(0))
	}
	if len(compare.Ops) == 0 {
		return compare.Left
	}
	return compare
}

func (o *operands) comparison() (Op, bool) {
	for _, op := range [...]Op{IsNot, NotIn} {
		if o.peek(0)+" "+o.peek(1) == op.String() {
			o.run = o.run[2:]
			return op, true
		}
	}
	return o.acceptOp(Eq, NotEq, Lt, LtE, Gt, GtE, Is, In)
}

func (o *operands) acceptOp(ops ...Op) (Op, bool) {
	i := slices.IndexFunc(ops, func(op Op) bool { return o.accept(op.String()) })
	if i < 0 {
		return 0, false
	}
	return ops[i], true
}

// binaryLevels lists the operators that group to the left, from the loosest.
var binaryLevels = [...][]Op{
	{BitOr}, {BitXor}, {BitAnd}, {LShift, RShift}, {Add, Sub}, {Mult, MatMult, Div, Mod, FloorDiv},
}

func (o *operands) binary(level int) Expr {
	if level == len(binaryLevels) {
		return o.factor()
	}
	at := o.here()
	left := o.binary(level + 1)
	for {
		op, ok := o.acceptOp(binaryLevels[level]...)
		if !ok {
			return left
		}
		left = &BinOp{at, left, op, o.binary(level + 1)}
	}
}

func (o *operands) factor() Expr {
	at := o.here()
	if op, ok := o.acceptOp(UAdd, USub, Invert); ok {
		return &UnaryOp{at, op, o.factor()}
	}
	base := o.primary(o.take())
	if o.accept("**") {
		return &BinOp{at, base, Pow, o.factor()}
	}
	return base
}
