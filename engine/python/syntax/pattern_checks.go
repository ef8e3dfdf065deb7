package syntax

import (
	"maps"
	"slices"
)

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
