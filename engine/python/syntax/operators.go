package syntax

import "slices"

// The functions here follow Python's precedence, from the loosest operator to the tightest.

// namedExpression parses an expression, or name := expression.
func (p *parser) namedExpression() Expr {
	if !p.seesSecond(":=") {
		return p.expression()
	}
	at := p.here()
	if p.place.inAnnotation {
		refuse(at, ":= is not supported in an annotation")
	}
	target := &Name{at, p.name()}
	p.expect(":=")
	return &NamedExpr{at, target, p.expression()}
}

func (p *parser) expression() Expr {
	at := p.here()
	if p.accept("lambda") {
		lambda := &Lambda{Pos: at, Args: p.parameters(":")}
		p.within(place{inFunction: true}, func() { lambda.Body = p.expression() })
		return lambda
	}
	body := p.disjunction()
	if !p.accept("if") {
		return body
	}
	test := p.disjunction()
	if !p.accept("else") {
		reject(p.here(), "expected 'else' after 'if' expression")
	}
	return &IfExp{at, test, body, p.expression()}
}

func (p *parser) disjunction() Expr { return p.chain(Or, p.conjunction) }
func (p *parser) conjunction() Expr { return p.chain(And, p.inversion) }

func (p *parser) chain(op Op, operand func() Expr) Expr {
	at := p.here()
	first := operand()
	if !p.sees(op.String()) {
		return first
	}
	values := []Expr{first}
	for p.accept(op.String()) {
		values = append(values, operand())
	}
	return &BoolOp{at, op, values}
}

func (p *parser) inversion() Expr {
	if at := p.here(); p.accept("not") {
		return &UnaryOp{at, Not, p.inversion()}
	}
	return p.comparison()
}

func (p *parser) comparison() Expr {
	compare := &Compare{Pos: p.here(), Left: p.bitwiseOr()}
	for op, ok := p.acceptComparison(); ok; op, ok = p.acceptComparison() {
		compare.Ops = append(compare.Ops, op)
		compare.Comparators = append(compare.Comparators, p.bitwiseOr())
	}
	if len(compare.Ops) == 0 {
		return compare.Left
	}
	return compare
}

func (p *parser) acceptComparison() (Op, bool) {
	switch {
	case p.sees("is") && p.seesSecond("not"):
		p.tokens = p.tokens[2:]
		return IsNot, true
	case p.sees("not") && p.seesSecond("in"):
		p.tokens = p.tokens[2:]
		return NotIn, true
	}
	return p.acceptOp(Eq, NotEq, Lt, LtE, Gt, GtE, Is, In)
}

func (p *parser) acceptOp(ops ...Op) (Op, bool) {
	i := slices.IndexFunc(ops, func(op Op) bool { return p.sees(op.String()) })
	if i < 0 {
		return 0, false
	}
	p.take()
	return ops[i], true
}

// binaryLevels lists the operators that group to the left, from the loosest.
var binaryLevels = [...][]Op{
	{BitOr}, {BitXor}, {BitAnd}, {LShift, RShift}, {Add, Sub}, {Mult, MatMult, Div, Mod, FloorDiv},
}

func (p *parser) bitwiseOr() Expr { return p.binary(0) }

func (p *parser) binary(level int) Expr {
	if level == len(binaryLevels) {
		return p.factor()
	}
	at := p.here()
	left := p.binary(level + 1)
	for {
		op, ok := p.acceptOp(binaryLevels[level]...)
		if !ok {
			return left
		}
		left = &BinOp{at, left, op, p.binary(level + 1)}
	}
}

func (p *parser) factor() Expr {
	at := p.here()
	if op, ok := p.acceptOp(UAdd, USub, Invert); ok {
		return &UnaryOp{at, op, p.factor()}
	}
	base := p.primary()
	if p.accept("**") {
		return &BinOp{at, base, Pow, p.factor()}
	}
	return base
}
