package compile

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// versionTest is the name by which a library's source asks for the version of the language.
const versionTest = "_IN_VERSION_1"

// keepVersion replaces each "if _IN_VERSION_1:" and "if not _IN_VERSION_1:" in a library by the branch that the version
// takes. Every node of a function adds to its cost, so the other branch must be gone before it is compiled.
func keepVersion(tree *syntax.Module, version object.Version) {
	tree.Body = chooseBranches(tree.Body, version)
	inspectModule(tree, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.FunctionDef:
			n.Body = chooseBranches(n.Body, version)
		case *syntax.ClassDef:
			n.Body = chooseBranches(n.Body, version)
		case *syntax.If:
			n.Body = chooseBranches(n.Body, version)
		}
		return true
	})
}

func chooseBranches(body []syntax.Stmt, version object.Version) (kept []syntax.Stmt) {
	for _, statement := range body {
		branch, isIf := statement.(*syntax.If)
		if !isIf {
			kept = append(kept, statement)
			continue
		}
		test, holds := branch.Test, version == object.Version1
		if negation, ok := test.(*syntax.UnaryOp); ok && negation.Op == syntax.Not {
			test, holds = negation.Operand, !holds
		}
		switch name, isName := test.(*syntax.Name); {
		case !isName || name.ID != versionTest:
			kept = append(kept, statement)
		case holds:
			kept = append(kept, branch.Body...)
		default:
			kept = append(kept, branch.OrElse...)
		}
	}
	return kept
}
