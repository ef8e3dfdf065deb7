package syntax

import (
	"slices"
	"strings"
)

// simpleStatements parses the rest of a line: statements between semicolons.
func (p *parser) simpleStatements() []Stmt {
	body := []Stmt{p.simpleStatement()}
	for p.accept(";") && p.next().kind != endToken {
		body = append(body, p.simpleStatement())
	}
	p.expectEnd()
	return body
}

func (p *parser) simpleStatement() Stmt {
	switch at := p.here(); {
	case p.accept("pass"):
		return &Pass{at}
	case p.sees("break", "continue") && !p.place.inLoop:
		reject(at, "'%s' outside loop", p.next().text)
	case p.accept("break"):
		return &Break{at}
	case p.accept("continue"):
		return &Continue{at}
	case p.accept("return"):
		return p.returnStatement(at)
	case p.accept("del"):
		return p.deleteStatement(at)
	case p.accept("raise"):
		return p.raiseStatement(at)
	case p.accept("assert"):
		return p.assertStatement(at)
	case p.accept("global"):
		return &Global{at, p.names(",")}
	case p.accept("nonlocal"):
		return &Nonlocal{at, p.names(",")}
	case p.accept("import"):
		return &Import{at, p.aliases(p.dottedName)}
	case p.accept("from"):
		return p.importFrom(at)
	case p.sees("type") && p.tokens[1].kind == nameToken && slices.ContainsFunc(p.tokens, isEquals):
		refuse(at, "type statements are not supported: write Name = ...")
	case p.sees("print") && slices.Contains([]tokenKind{nameToken, numberToken, stringToken}, p.tokens[1].kind):
		reject(at, "missing parentheses in call to 'print': write print(...)")
	}
	return p.expressionStatement()
}

func isEquals(t token) bool { return t.text == "=" }

// expressionStatement parses an expression, or an assignment of any kind.
func (p *parser) expressionStatement() Stmt {
	at := p.here()
	startsWithGroup := false // as in (a).b
	if p.sees("(") {
		_, after := p.lookInside()
		startsWithGroup = after.text != ":"
	}
	isLoneName := p.next().kind == nameToken && p.seesSecond(":")
	first := p.value()
	if op, ok := augmentedOp(p.next().text); ok {
		return &AugAssign{at, checkSingleTarget(first, p.take().text), op, p.value()}
	}
	if p.accept(":") {
		assign := &AnnAssign{Pos: at, Target: checkSingleTarget(first, "an annotation"), Simple: isLoneName}
		assign.Annotation = p.annotation()
		if startsWithGroup {
			refuse(at, "an annotated target cannot start with a parenthesis: drop the annotation")
		}
		if p.accept("=") {
			assign.Value = p.value()
		}
		return assign
	}
	if !p.sees("=") {
		return &ExprStmt{at, first}
	}
	assign := &Assign{Pos: at, Value: first}
	for p.accept("=") {
		assign.Targets = append(assign.Targets, checkTarget(assign.Value, "assign to"))
		assign.Value = p.value()
	}
	return assign
}

// augmentedOp returns the operator in a sign such as +=.
func augmentedOp(sign string) (Op, bool) {
	symbol, ok := strings.CutSuffix(sign, "=")
	i := slices.Index(opSymbols[:BitAnd+1], symbol)
	return Op(i), ok && i >= 0
}

func (p *parser) returnStatement(at Pos) Stmt {
	if !p.place.inFunction {
		reject(at, "'return' outside function")
	}
	if !p.startsExpression() {
		return &Return{Pos: at}
	}
	return &Return{at, p.expressionList()}
}

func (p *parser) deleteStatement(at Pos) Stmt {
	targets := []Expr{checkTarget(p.expression(), "delete")}
	for p.accept(",") && p.startsExpression() {
		targets = append(targets, checkTarget(p.expression(), "delete"))
	}
	return &Delete{at, targets}
}

func (p *parser) raiseStatement(at Pos) Stmt {
	raise := &Raise{Pos: at}
	if p.startsExpression() {
		raise.Exc = p.expression()
	}
	if p.sees(",") || p.sees("from") && raise.Exc == nil {
		reject(at, `invalid syntax: write raise SomeError("message")`)
	}
	if p.accept("from") {
		raise.Cause = p.expression()
	}
	return raise
}

func (p *parser) assertStatement(at Pos) Stmt {
	statement := &Assert{Pos: at, Test: p.expression()}
	if p.accept(",") {
		statement.Msg = p.expression()
	}
	if p.accept(",") {
		reject(p.here(), "assert takes a test and at most one message")
	}
	return statement
}

func (p *parser) names(separator string) []string {
	names := []string{p.name()}
	for p.accept(separator) {
		names = append(names, p.name())
	}
	return names
}

func (p *parser) dottedName() string { return strings.Join(p.names("."), ".") }

// aliases parses imported names that are not in parentheses.
func (p *parser) aliases(name func() string) []*Alias {
	aliases := []*Alias{p.alias(name)}
	for comma := p.here(); p.accept(","); comma = p.here() {
		if p.next().kind == endToken {
			reject(comma, "trailing comma not allowed without surrounding parentheses")
		}
		aliases = append(aliases, p.alias(name))
	}
	return aliases
}

func (p *parser) alias(name func() string) *Alias {
	alias := &Alias{Pos: p.here(), Name: name()}
	if p.accept("as") {
		alias.AsName = p.name()
	}
	return alias
}

// futureFeatures are those that Python 3.12 knows, but for the joke that changes its syntax.
var futureFeatures = wordSet(`annotations absolute_import division generator_stop generators nested_scopes
	print_function unicode_literals with_statement`)

func (p *parser) importFrom(at Pos) Stmt {
	if p.sees(".", "...") {
		refuse(p.here(), "relative imports are not supported: a program is one file")
	}
	from := &ImportFrom{Pos: at, Module: p.dottedName()}
	p.expect("import")
	switch start := p.here(); {
	case p.accept("*"):
		from.Names = []*Alias{{Pos: start, Name: "*"}}
	case p.sees("(") && !p.seesSecond(")"):
		p.take()
		p.commaList(")", func() { from.Names = append(from.Names, p.alias(p.name)) })
	default:
		from.Names = p.aliases(p.name)
	}
	for _, alias := range from.Names {
		if isFutureImport(from) && !futureFeatures[alias.Name] {
			reject(alias.Pos, "future feature %s is not defined", alias.Name)
		}
	}
	return from
}
