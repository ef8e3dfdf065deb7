package syntax

// MatchCase is case pattern if guard.
type MatchCase struct {
	Pattern Pattern
	Guard   Expr
	Body    []Stmt
}

// Pattern is what follows case.
type Pattern interface {
	Node
	pattern()
}

// The patterns.
type (
	// MatchValue compares with ==. Its value is a Constant, a negated number or an Attribute.
	MatchValue struct {
		Pos
		Value Expr
	}
	// MatchSingleton compares with is. Its value is nil (None) or a bool.
	MatchSingleton struct {
		Pos
		Value any
	}
	// MatchSequence has at most one MatchStar among its patterns.
	MatchSequence struct {
		Pos
		Patterns []Pattern
	}
	// MatchMapping is {key: pattern, **rest}.
	MatchMapping struct {
		Pos
		Keys     []Expr
		Patterns []Pattern
		Rest     string
	}
	// MatchClass is cls(patterns, attr=pattern).
	MatchClass struct {
		Pos
		Cls         Expr
		Patterns    []Pattern
		KwdAttrs    []string
		KwdPatterns []Pattern
	}
	// MatchStar is *name, or *_ where Name is "".
	MatchStar struct {
		Pos
		Name string
	}
	// MatchAs is pattern as name. A capture has no pattern, and the wildcard _ has no name either.
	MatchAs struct {
		Pos
		Pattern Pattern
		Name    string
	}
	// MatchOr is a | b. Every alternative binds the same names.
	MatchOr struct {
		Pos
		Patterns []Pattern
	}
)

func (*MatchValue) pattern()     {}
func (*MatchSingleton) pattern() {}
func (*MatchSequence) pattern()  {}
func (*MatchMapping) pattern()   {}
func (*MatchClass) pattern()     {}
func (*MatchStar) pattern()      {}
func (*MatchAs) pattern()        {}
func (*MatchOr) pattern()        {}
