package compile

import "github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"

// A program is never __main__. So its main block never runs, nor do the functions that only that block calls, and
// they may use what the subset lacks.

// isMainTest recognises __name__ == "__main__", alone or at the start of an and.
func isMainTest(test syntax.Expr) bool {
	if both, ok := test.(*syntax.BoolOp); ok && both.Op == syntax.And {
		test = both.Values[0]
	}
	compare, ok := test.(*syntax.Compare)
	if !ok || len(compare.Ops) != 1 || compare.Ops[0] != syntax.Eq {
		return false
	}
	matches := func(a, b syntax.Expr) bool {
		name, isName := a.(*syntax.Name)
		text, isConstant := b.(*syntax.Constant)
		return isName && isConstant && name.ID == "__name__" && text.Value == "__main__"
	}
	return matches(compare.Left, compare.Comparators[0]) || matches(compare.Comparators[0], compare.Left)
}

// findUnreachable finds the top-level functions that neither the module's statements nor the entry can reach.
func (r *resolver) findUnreachable(entry string) {
	uses := map[string][]string{} // by the name of the function that has them, or ""
	for _, m := range r.mentions {
		user := ""
		if m.within != nil {
			user = m.within.Name
		}
		if !m.binds && !m.dead {
			uses[user] = append(uses[user], m.name)
		}
	}
	reached := map[string]bool{}
	for pending := []string{"", entry}; len(pending) > 0; pending = pending[1:] {
		if name := pending[0]; !reached[name] {
			reached[name] = true
			pending = append(pending, uses[name]...)
		}
	}
	for _, m := range r.mentions {
		if m.within != nil && !reached[m.within.Name] {
			r.unreachable[m.within] = true
		}
	}
}

// onlyMainUses reports whether an import is of a module that any CPython has, for the sake of code that never runs.
func (c *compiler) onlyMainUses(alias *syntax.Alias, imported string) bool {
	v := c.variable(boundName(alias))
	return c.env.AlwaysImportable[imported] && v.usedDead && !v.usedLive
}
