package syntax

import "slices"

func (p *parser) matchStatement(depth int) Stmt {
	match := &Match{Pos: p.here()}
	p.expect("match")
	match.Subject = p.tupleOrOne(p.here(), p.element)
	p.expect(":")
	p.expectEnd()
	for p.continues(depth + 1) {
		if p.beginLine(); !p.accept("case") {
			reject(p.here(), "expected 'case'")
		}
		matchCase := &MatchCase{Pattern: p.sequenceOrOne(p.here(), ":", "if")}
		if p.accept("if") {
			matchCase.Guard = p.namedExpression()
		}
		if n := len(match.Cases); n > 0 && match.Cases[n-1].Guard == nil && p.sees(":") {
			checkRefutable(match.Cases[n-1].Pattern)
		}
		bindNames(matchCase.Pattern, map[string]bool{})
		matchCase.Body = p.body(depth + 1)
		match.Cases = append(match.Cases, matchCase)
	}
	return match
}

// sequenceOrOne parses patterns between commas, up to one of the closers. One without a comma is not a sequence.
func (p *parser) sequenceOrOne(at Pos, closers ...string) Pattern {
	patterns := []Pattern{p.sequenceItem()}
	if _, starred := patterns[0].(*MatchStar); !starred && !p.sees(",") {
		return patterns[0]
	}
	p.expect(",")
	for !p.sees(closers...) {
		patterns = append(patterns, p.sequenceItem())
		if !p.accept(",") {
			break
		}
	}
	return sequencePattern(at, patterns)
}

func (p *parser) sequenceItem() Pattern {
	if at := p.here(); p.accept("*") {
		return &MatchStar{at, p.captureName()}
	}
	return p.pattern()
}

func sequencePattern(at Pos, patterns []Pattern) Pattern {
	starred := false
	for i, pattern := range patterns {
		if star, ok := pattern.(*MatchStar); ok {
			if starred || i > maxBeforeStar {
				reject(star.Pos, "a sequence pattern cannot have this starred name")
			}
			starred = true
		}
	}
	return &MatchSequence{at, patterns}
}

func (p *parser) pattern() Pattern {
	at := p.here()
	pattern := p.closedPattern()
	if p.sees("|") {
		alternatives := []Pattern{pattern}
		for p.accept("|") {
			checkRefutable(alternatives[len(alternatives)-1])
			alternatives = append(alternatives, p.closedPattern())
		}
		pattern = &MatchOr{at, alternatives}
	}
	if p.accept("as") {
		return &MatchAs{at, pattern, p.boundName()}
	}
	return pattern
}

// captureName returns "" for the wildcard.
func (p *parser) captureName() string {
	if p.accept("_") {
		return ""
	}
	return p.name()
}

// boundName parses the name after as or **, which cannot be the wildcard.
func (p *parser) boundName() string {
	if p.sees("_") {
		reject(p.here(), "invalid pattern target")
	}
	return p.name()
}

// closedPattern parses a pattern that has no | or as outside its brackets.
func (p *parser) closedPattern() Pattern {
	switch at := p.here(); {
	case p.sees("None", "True", "False"):
		return &MatchSingleton{at, p.atom().(*Constant).Value}
	case p.accept("("):
		if p.accept(")") {
			return &MatchSequence{Pos: at}
		}
		pattern := p.sequenceOrOne(at, ")")
		p.expect(")")
		return pattern
	case p.accept("["):
		var patterns []Pattern
		p.commaList("]", func() { patterns = append(patterns, p.sequenceItem()) })
		return sequencePattern(at, patterns)
	case p.accept("{"):
		return p.mappingPattern(at)
	case p.next().kind != nameToken:
		return &MatchValue{at, p.patternLiteral()}
	case !p.seesSecond(".") && !p.seesSecond("("):
		return &MatchAs{Pos: at, Name: p.captureName()}
	default:
		value := p.dottedValue()
		if p.accept("(") {
			return p.classPattern(value)
		}
		return &MatchValue{at, value}
	}
}

// patternLiteral parses a constant, or a negated number.
func (p *parser) patternLiteral() Expr {
	at := p.here()
	if p.accept("-") {
		if p.next().kind != numberToken {
			p.unexpected()
		}
		return &UnaryOp{at, USub, p.number()}
	}
	if kind := p.next().kind; kind != numberToken && kind != stringToken && !p.sees("None", "True", "False") {
		p.unexpected()
	}
	constant, ok := p.atom().(*Constant)
	if !ok {
		reject(at, "patterns may only match literals and attribute lookups")
	}
	return constant
}

func (p *parser) dottedValue() Expr {
	at := p.here()
	if p.sees("_") {
		p.unexpected()
	}
	var value Expr = &Name{at, p.name()}
	for p.accept(".") {
		value = &Attribute{at, value, p.name()}
	}
	return value
}

// mappingPattern parses what follows the opening brace.
func (p *parser) mappingPattern(at Pos) Pattern {
	mapping := &MatchMapping{Pos: at}
	seen := map[any]bool{}
	p.commaList("}", func() {
		if mapping.Rest != "" {
			p.unexpected()
		}
		if p.accept("**") {
			mapping.Rest = p.boundName()
			return
		}
		key := p.mappingKey()
		if seen[keyIdentity(key)] {
			reject(key.Position(), "mapping pattern checks duplicate key")
		}
		seen[keyIdentity(key)] = true
		p.expect(":")
		mapping.Keys = append(mapping.Keys, key)
		mapping.Patterns = append(mapping.Patterns, p.pattern())
	})
	return mapping
}

func (p *parser) mappingKey() Expr {
	if p.next().kind == nameToken && p.seesSecond(".") {
		return p.dottedValue()
	}
	return p.patternLiteral()
}

// classPattern parses what follows the opening parenthesis.
func (p *parser) classPattern(cls Expr) Pattern {
	class := &MatchClass{Pos: cls.Position(), Cls: cls}
	p.commaList(")", func() {
		switch at := p.here(); {
		case p.seesSecond("="):
			name := p.name()
			if slices.Contains(class.KwdAttrs, name) {
				reject(at, "attribute name repeated in class pattern: %s", name)
			}
			p.expect("=")
			class.KwdAttrs = append(class.KwdAttrs, name)
			class.KwdPatterns = append(class.KwdPatterns, p.pattern())
		case class.KwdAttrs != nil:
			reject(at, "positional patterns follow keyword patterns")
		default:
			class.Patterns = append(class.Patterns, p.pattern())
		}
	})
	return class
}
