package compile

import (
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// expandWildcards turns each from m import * into an import of those of m's names that the module mentions.
// Only imports may come before one, since it could otherwise replace a variable with a name that the subset lacks.
func (env *Environment) expandWildcards(tree *syntax.Module) {
	onlyImports := true
	for _, statement := range tree.Body {
		switch n := statement.(type) {
		case *syntax.Import, *syntax.ExprStmt:
		case *syntax.ImportFrom:
			if onlyImports && isWildcard(n) {
				n.Names = env.wildcardNames(tree, n)
			}
		default:
			onlyImports = false
		}
	}
	inspectModule(tree, func(node syntax.Node) bool {
		if n, ok := node.(*syntax.ImportFrom); ok && isWildcard(n) {
			panic(unsupported(n, "import * is supported only among the imports at the top; move it, or list the names"))
		}
		return true
	})
}

func inspectModule(tree *syntax.Module, visit func(syntax.Node) bool) {
	for _, statement := range tree.Body {
		syntax.Inspect(statement, visit)
	}
}

func isWildcard(n *syntax.ImportFrom) bool { return len(n.Names) == 1 && n.Names[0].Name == "*" }

// wildcardNames places each name at its first mention, where a refusal of it belongs.
func (env *Environment) wildcardNames(tree *syntax.Module, from *syntax.ImportFrom) (aliases []*syntax.Alias) {
	library := env.findLibrary(from, from.Module)
	names := slices.Concat(env.PublicNames(library), strings.Fields(library.AlsoInWildcard))
	inspectModule(tree, func(node syntax.Node) bool {
		mentioned, isName := node.(*syntax.Name)
		if !isName {
			return true
		}
		if i := slices.Index(names, mentioned.ID); i >= 0 {
			names = slices.Delete(names, i, i+1)
			aliases = append(aliases, &syntax.Alias{Pos: mentioned.Pos, Name: mentioned.ID})
		}
		return true
	})
	return aliases
}
