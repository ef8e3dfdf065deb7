package syntax

import (
	"maps"
	"slices"
)

func (p *parser) matchStatement(header *node, depth int) Stmt {
	subject, _, _ := cut(header.children[1:], ":")
	match := &Match{Pos: p.at(header), Subject: p.tupleOrOne(p.at(subject[0]), subject, allowWalrus)}
	for p.continues(depth + 1) {
		clause := p.clause(depth+1, "case")
		if clause == nil {
			reject(p.pos(p.lines[p.next].start), "expected 'case'")
		}
		if n := len(match.Cases); n > 0 && match.Cases[n-1].Guard == nil {
			checkRefutable(match.Cases[n-1].Pattern)
		}
		match.Cases = append(match.Cases, p.matchCase(clause, depth+1))
	}
	if match.Cases == nil {
		reject(match.Pos, "expected an indented 'case'")
	}
	return match
}

func (p *parser) matchCase(clause *node, depth int) *MatchCase {
	matchCase := &MatchCase{}
	nodes, _, _ := cut(clause.children[1:], ":")
	if last := nodes[len(nodes)-1]; last.kind == "if_clause" {
		matchCase.Guard = p.expr(last.last(), allowWalrus)
		nodes = nodes[:len(nodes)-1]
	}
	matchCase.Pattern = p.sequenceOrOne(p.at(nodes[0]), nodes)
	bindNames(matchCase.Pattern, map[string]bool{})
	matchCase.Body = p.body(clause, depth)
	return matchCase
}

// flattenPattern undoes the grammar's grouping of |, as and name=, which is not Python's.
func flattenPattern(run []*node, nodes ...*node) []*node {
	for _, n := range nodes {
		switch n.kind {
		case "case_pattern", "as_pattern", "union_pattern", "keyword_pattern":
			run = flattenPattern(run, n.children...)
		default:
			run = append(run, n)
		}
	}
	return run
}

func (p *parser) pattern(nodes []*node) Pattern {
	nodes = flattenPattern(nil, nodes...)
	at := p.at(nodes[0])
	if inner, name, found := cut(nodes, "as"); found {
		if len(name) > 1 || p.captureName(name[0]) == "" {
			reject(p.at(name[0]), "invalid pattern target")
		}
		return &MatchAs{at, p.pattern(inner), p.name(name[0])}
	}
	alternatives := split(nodes, "|")
	if len(alternatives) == 1 {
		return p.closedPattern(nodes)
	}
	or := &MatchOr{Pos: at}
	for i, alternative := range alternatives {
		or.Patterns = append(or.Patterns, p.closedPattern(alternative))
		if i > 0 {
			checkRefutable(or.Patterns[i-1])
		}
	}
	return or
}

// captureName returns "" for the wildcard.
func (p *parser) captureName(n *node) string {
	if p.textOf(n) == "_" {
		return ""
	}
	return p.name(n)
}

func (p *parser) closedPattern(nodes []*node) Pattern {
	n, at := nodes[0], p.at(nodes[0])
	if len(nodes) > 1 {
		return &MatchValue{at, p.patternValue(nodes)}
	}
	switch {
	case n.kind == "_" || n.kind == "dotted_name" && len(n.children) == 1:
		if n.kind == "dotted_name" {
			n = n.first()
		}
		return &MatchAs{Pos: at, Name: p.captureName(n)}
	case n.kind == "true" || n.kind == "false" || n.kind == "none":
		return &MatchSingleton{at, p.primary(n).(*Constant).Value}
	case n.kind == "tuple_pattern":
		return p.sequenceOrOne(at, n.inner())
	case n.kind == "list_pattern":
		return p.sequencePattern(at, n.inner())
	case n.kind == "dict_pattern":
		return p.mappingPattern(n)
	case n.kind == "class_pattern":
		return p.classPattern(n)
	}
	return &MatchValue{at, p.patternValue(nodes)}
}

// patternValue converts a literal, a negated number or a dotted name.
func (p *parser) patternValue(nodes []*node) Expr {
	n := nodes[0]
	switch {
	case len(nodes) == 2 && n.kind == "-":
		return &UnaryOp{p.at(n), USub, p.primary(nodes[1])}
	case len(nodes) > 1:
		p.unexpected(nodes[1])
	case n.kind == "dotted_name" && len(n.children) > 1:
		return p.dottedValue(n)
	case n.kind == "tuple_pattern" || n.kind == "list_pattern":
		p.unexpected(n)
	}
	constant, ok := p.primary(n).(*Constant)
	if !ok {
		reject(p.at(n), "patterns may only match literals and attribute lookups")
	}
	return constant
}

func (p *parser) dottedValue(n *node) Expr {
	names := p.names(n.children, ".")
	if names[0] == "_" {
		p.unexpected(n)
	}
	var value Expr = &Name{p.at(n), names[0]}
	for _, name := range names[1:] {
		value = &Attribute{p.at(n), value, name}
	}
	return value
}

func (p *parser) sequenceOrOne(at Pos, nodes []*node) Pattern {
	if len(nodes) == 1 {
		return p.pattern(nodes)
	}
	return p.sequencePattern(at, nodes)
}

func (p *parser) sequencePattern(at Pos, nodes []*node) Pattern {
	sequence := &MatchSequence{Pos: at}
	starred := false
	for _, run := range split(nodes, ",") {
		run = flattenPattern(nil, run...)
		if n := run[0]; len(run) == 1 && n.kind == "splat_pattern" && n.first().kind == "*" {
			if starred || len(sequence.Patterns) > maxBeforeStar {
				reject(p.at(n), "a sequence pattern cannot have this starred name")
			}
			starred = true
			sequence.Patterns = append(sequence.Patterns, &MatchStar{p.at(n), p.captureName(n.last())})
		} else {
			sequence.Patterns = append(sequence.Patterns, p.pattern(run))
		}
	}
	return sequence
}

func (p *parser) mappingPattern(n *node) Pattern {
	mapping := &MatchMapping{Pos: p.at(n)}
	seen := map[any]bool{}
	for _, run := range split(n.inner(), ",") {
		key, value, isPair := cut(run, ":")
		switch {
		case mapping.Rest != "":
			p.unexpected(run[0])
		case isPair:
			keyExpr := p.patternValue(key)
			if seen[keyIdentity(keyExpr)] {
				reject(keyExpr.Position(), "mapping pattern checks duplicate key")
			}
			seen[keyIdentity(keyExpr)] = true
			mapping.Keys = append(mapping.Keys, keyExpr)
			mapping.Patterns = append(mapping.Patterns, p.pattern(value))
		case run[0].first().kind != "**" || p.captureName(run[0].last()) == "":
			p.unexpected(run[0])
		default:
			mapping.Rest = p.name(run[0].last())
		}
	}
	return mapping
}

// keyIdentity is the same for literals that are equal, such as 1, 1.0 and True.
func keyIdentity(key Expr) any {
	switch key := key.(type) {
	case *UnaryOp:
		return -keyIdentity(key.Operand).(float64)
	case *Constant:
		switch value := key.Value.(type) {
		case int64:
			return float64(value)
		case bool:
			if value {
				return 1.0
			}
			return 0.0
		}
		return key.Value
	}
	return key
}

func (p *parser) classPattern(n *node) Pattern {
	class := &MatchClass{Pos: p.at(n), Cls: p.dottedValue(n.first())}
	for _, run := range split(n.children[2:len(n.children)-1], ",") {
		name, value, isKeyword := cut(flattenPattern(nil, run...), "=")
		switch {
		case isKeyword && slices.Contains(class.KwdAttrs, p.name(name[0])):
			reject(p.at(name[0]), "attribute name repeated in class pattern: %s", p.name(name[0]))
		case isKeyword:
			class.KwdAttrs = append(class.KwdAttrs, p.name(name[0]))
			class.KwdPatterns = append(class.KwdPatterns, p.pattern(value))
		case class.KwdAttrs != nil:
			reject(p.at(run[0]), "positional patterns follow keyword patterns")
		default:
			class.Patterns = append(class.Patterns, p.pattern(run))
		}
	}
	return class
}

// checkRefutable rejects a pattern that matches everything, where others follow it.
func checkRefutable(pattern Pattern) {
	switch pattern := pattern.(type) {
	case *MatchOr:
		checkRefutable(pattern.Patterns[len(pattern.Patterns)-1])
	case *MatchAs:
		switch {
		case pattern.Pattern != nil:
			checkRefutable(pattern.Pattern)
		case pattern.Name == "":
			reject(pattern.Pos, "wildcard makes remaining patterns unreachable")
		default:
			reject(pattern.Pos, "name capture '%s' makes remaining patterns unreachable: "+
				"to compare with a constant, use a dotted name such as Phase.SEARCH", pattern.Name)
		}
	}
}

// bindNames adds to bound the names that a pattern binds, each of which it may bind only once.
func bindNames(pattern Pattern, bound map[string]bool) {
	Inspect(pattern, func(n Node) bool {
		var names []string
		switch n := n.(type) {
		case *MatchAs:
			names = []string{n.Name}
		case *MatchStar:
			names = []string{n.Name}
		case *MatchMapping:
			names = []string{n.Rest}
		case *MatchOr:
			names = namesOfAlternatives(n)
		}
		for _, name := range names {
			if bound[name] {
				reject(n.Position(), "multiple assignments to name '%s' in pattern", name)
			}
			if name != "" {
				bound[name] = true
			}
		}
		_, isOr := n.(*MatchOr)
		return !isOr
	})
}

func namesOfAlternatives(or *MatchOr) []string {
	var first map[string]bool
	for _, alternative := range or.Patterns {
		bound := map[string]bool{}
		bindNames(alternative, bound)
		if first == nil {
			first = bound
		}
		if !maps.Equal(first, bound) {
			reject(alternative.Position(), "alternative patterns bind different names")
		}
	}
	return slices.Sorted(maps.Keys(first))
}
