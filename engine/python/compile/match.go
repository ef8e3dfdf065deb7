package compile

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// pattern reports whether a subject matches, and leaves what it captures in slots.
type pattern func(f *frame, subject value) bool

// patternCompiler compiles the pattern of one case. Its names are bound only once all of it has matched.
type patternCompiler struct {
	*compiler
	captured []string
	slots    map[string]int
}

func (c *compiler) match(n *syntax.Match) stmt {
	source, subject := c.expr(n.Subject), c.temporary()
	var tests []cond
	var branches []stmt
	for _, matchCase := range n.Cases {
		tests = append(tests, c.matchCase(matchCase, subject))
		branches = append(branches, c.block(matchCase.Body))
	}
	return c.resumableChoice(append(branches, nothing), func(f *frame) int {
		v := source(f)
		f.Slots[subject] = v
		for i, test := range tests {
			if test(f) {
				return i
			}
		}
		return len(tests)
	})
}

func (c *compiler) matchCase(n *syntax.MatchCase, subject int) cond {
	p := &patternCompiler{compiler: c, slots: map[string]int{}}
	matches, place := p.pattern(n.Pattern), placeOf(n.Pattern)
	stores, slots := make([]store, len(p.captured)), make([]int, len(p.captured))
	for i, name := range p.captured {
		stores[i], slots[i] = c.storeName(name), p.slots[name]
	}
	guard := cond(func(*frame) bool { return true })
	if n.Guard != nil {
		guard = c.cond(n.Guard)
	}
	return func(f *frame) bool {
		f.Place = place
		if !matches(f, f.Slots[subject]) {
			return false
		}
		for i, assign := range stores {
			assign(f, f.Slots[slots[i]])
		}
		return guard(f)
	}
}

func (p *patternCompiler) patterns(list []syntax.Pattern) []pattern {
	compiled := make([]pattern, len(list))
	for i, n := range list {
		compiled[i] = p.pattern(n)
	}
	return compiled
}

func matchAll(f *frame, patterns []pattern, subjects []value) bool {
	for i, matches := range patterns {
		if !matches(f, subjects[i]) {
			return false
		}
	}
	return true
}

func (p *patternCompiler) pattern(node syntax.Pattern) pattern {
	p.weight += 2
	switch n := node.(type) {
	case *syntax.MatchValue:
		wanted := p.expr(n.Value)
		return func(f *frame, v value) bool { return f.T.Equal(v, wanted(f)) }
	case *syntax.MatchSingleton:
		wanted := p.literal(n.Value)
		return func(_ *frame, v value) bool { return v == wanted }
	case *syntax.MatchOr:
		alternatives := p.patterns(n.Patterns)
		return func(f *frame, v value) bool {
			return slices.ContainsFunc(alternatives, func(matches pattern) bool { return matches(f, v) })
		}
	case *syntax.MatchAs:
		if n.Pattern != nil {
			inner, capture := p.pattern(n.Pattern), p.capture(n.Name)
			return func(f *frame, v value) bool { return inner(f, v) && capture(f, v) }
		}
	case *syntax.MatchSequence:
		return p.sequence(n)
	case *syntax.MatchMapping:
		return p.mapping(n)
	case *syntax.MatchClass:
		return p.instance(n)
	}
	return p.capture(capturedName(node))
}

func (p *patternCompiler) capture(name string) pattern {
	if name == "" {
		return func(*frame, value) bool { return true }
	}
	if _, ok := p.slots[name]; !ok {
		p.captured, p.slots[name] = append(p.captured, name), p.temporary()
	}
	slot := p.slots[name]
	return func(f *frame, v value) bool {
		f.Slots[slot] = v
		return true
	}
}

// derivesFrom reports whether v's type is, or derives from, one with one of the full names.
func derivesFrom(v value, names ...string) bool {
	named := func(class *object.Type) bool {
		return slices.ContainsFunc(names, func(name string) bool { return class.HasFullName(name) })
	}
	return named(v.Type()) || slices.ContainsFunc(v.Type().Ancestors(), named)
}

func (p *patternCompiler) sequence(n *syntax.MatchSequence) pattern {
	patterns := p.patterns(n.Patterns)
	star := slices.IndexFunc(n.Patterns, func(n syntax.Pattern) bool {
		_, ok := n.(*syntax.MatchStar)
		return ok
	})
	return func(f *frame, v value) bool {
		t := f.T
		if !derivesFrom(v, "tuple", "list", "range", "collections.deque", "collections.abc.Sequence") {
			return false
		}
		defer t.Release(t.Mark())
		if star < 0 {
			return t.Len(v) == len(patterns) && matchAll(f, patterns, unpackExactly(t, v, len(patterns)))
		}
		return t.Len(v) >= len(patterns)-1 && matchAll(f, patterns, unpackAround(t, t.Collect(v), star, len(patterns)))
	}
}

func (p *patternCompiler) mapping(n *syntax.MatchMapping) pattern {
	keys, patterns, rest, hasRest := p.exprs(n.Keys), p.patterns(n.Patterns), p.capture(n.Rest), n.Rest != ""
	missing := object.NewHint("missing")
	return func(f *frame, v value) bool {
		t := f.T
		if !derivesFrom(v, "dict", "collections.abc.Mapping") || t.Len(v) < len(keys) {
			return false
		}
		defer t.Release(t.Mark())
		wanted, found := onStack(f, keys), t.Reserve(len(keys))
		for i, key := range wanted {
			if slices.ContainsFunc(wanted[:i], func(earlier value) bool { return t.Same(earlier, key) }) {
				panic(t.ValueErrorf("mapping pattern checks duplicate key (%s)", t.Repr(key)))
			}
			if found[i] = t.CallMethod(v, "get", key, missing); found[i] == missing {
				return false
			}
		}
		if !matchAll(f, patterns, found) {
			return false
		}
		if hasRest {
			others := t.NewDict()
			others.Update(t, v)
			for _, key := range wanted {
				others.Delete(t, key)
			}
			rest(f, object.Of(others))
		}
		return true
	}
}

func (p *patternCompiler) instance(n *syntax.MatchClass) pattern {
	class, patterns := p.expr(n.Cls), p.patterns(slices.Concat(n.Patterns, n.KwdPatterns))
	positional, keywords := len(n.Patterns), n.KwdAttrs
	return func(f *frame, v value) bool {
		t := f.T
		typ, ok := class(f).Object().(*object.Type)
		if !ok {
			panic(t.TypeErrorf("called match pattern must be a class"))
		}
		if !t.IsInstance(v, object.Of(typ)) {
			return false
		}
		defer t.Release(t.Mark())
		names, subjects := append(matchArgs(t, typ, positional), keywords...), t.Reserve(len(patterns))
		for i, name := range names {
			if slices.Contains(names[:i], name) {
				panic(t.TypeErrorf("%s() got multiple sub-patterns for attribute '%s'", typ.Name, name))
			}
			if name == "" {
				subjects[i] = v
			} else if subjects[i], ok = t.FindAttr(v, name); !ok {
				return false
			}
		}
		return matchAll(f, patterns, subjects)
	}
}

// selfMatching are the types whose one positional pattern matches the subject itself.
var selfMatching = []*object.Type{
	object.IntType, object.FloatType, object.StrType, object.ListType, object.TupleType, object.DictType,
	object.SetType, object.FrozenSetType,
}

var nameMatchArgs = object.NewName("__match_args__")

// matchArgs returns the attributes that n positional patterns stand for, where "" is the subject itself.
func matchArgs(t *object.Thread, class *object.Type, n int) []string {
	if n == 0 {
		return nil
	}
	var names []string
	if declared := class.Lookup(nameMatchArgs); !declared.IsAbsent() {
		if declared.Type() != object.TupleType {
			panic(t.TypeErrorf("%s.__match_args__ must be a tuple (got %s)", class.Name, declared.TypeName()))
		}
		for name := range t.Each(declared) {
			names = append(names, t.ToString(name))
		}
	} else if slices.ContainsFunc(selfMatching, class.IsSubtype) {
		names = []string{""}
	}
	if n > len(names) {
		noun := "sub-patterns"
		if len(names) == 1 {
			noun = "sub-pattern"
		}
		panic(t.TypeErrorf("%s() accepts %d positional %s (%d given)", class.Name, len(names), noun, n))
	}
	return names[:n]
}
