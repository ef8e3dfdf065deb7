package compile

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// Environment is what programs can name without defining it. It is safe for concurrent use.
type Environment struct {
	Version   object.Version
	Builtins  map[string]object.Value
	Libraries map[string]*object.Library
	// MissingBuiltins and MissingModules say what to write in the place of what CPython has.
	MissingBuiltins, MissingModules map[string]string
	// AlwaysImportable has dotted names that the subset lacks, and that CPython imports without fail or effect.
	AlwaysImportable map[string]bool

	sources sync.Map // from a *object.Library to a func() *Module
}

// NewThread returns the state for a run of programs compiled here.
func (env *Environment) NewThread(limits object.Limits) *object.Thread {
	t := object.NewThread(limits)
	t.Version, t.Libraries = env.Version, env.Libraries
	t.Importer = func(t *object.Thread, module *object.Module) { env.source(module.Library).Run(t, module) }
	return t
}

// PublicNames lists a library's names in order, without its submodules.
func (env *Environment) PublicNames(library *object.Library) []string {
	names := slices.Collect(maps.Keys(library.Native()))
	if library.Source != "" {
		shared := env.source(library).globals
		for name := range shared.slots {
			if env.Libraries[shared.imported[name]] == nil {
				names = append(names, name)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "_") })
	slices.Sort(names)
	return slices.Compact(names)
}

// checkMember refuses a name that a library lacks. It trusts libraries, whose sources may import each other.
func (c *compiler) checkMember(at syntax.Node, library *object.Library, name string) {
	_, native := library.Native()[name]
	switch {
	case c.library != nil || name == "__name__" || c.env.Libraries[library.Name+"."+name] != nil:
	case object.IsPublic(name) && (native || library.Source != "" && c.env.source(library).Defines(name)):
	default:
		panic(unsupported(at, "%s", library.Refusal(name, c.env.PublicNames(library))))
	}
}

func (env *Environment) findLibrary(at syntax.Node, name string) *object.Library {
	if library := env.Libraries[name]; library != nil {
		return library
	}
	top, rest, _ := strings.Cut(name, ".")
	instead, ok := env.MissingModules[top]
	if parent := env.Libraries[top]; parent != nil {
		instead, ok = parent.Instead[rest]
	}
	if !ok {
		instead = "programs can import " + strings.Join(slices.Sorted(maps.Keys(env.Libraries)), ", ")
	}
	panic(unsupported(at, "the module %s is not supported; %s", name, instead))
}

func (c *compiler) importModules(n *syntax.Import) stmt {
	steps := make([]stmt, len(n.Names))
	for i, alias := range n.Names {
		if c.onlyMainUses(alias, alias.Name) {
			steps[i] = nothing
			continue
		}
		c.env.findLibrary(alias, alias.Name)
		name, assign := boundModule(alias), c.storeName(boundName(alias))
		steps[i] = func(f *frame) signal {
			assign(f, f.T.Import(name))
			return proceed
		}
	}
	return sequence(steps)
}

func (c *compiler) importNames(n *syntax.ImportFrom) stmt {
	if n.Module == "__future__" {
		return nothing
	}
	steps := make([]stmt, len(n.Names))
	for i, alias := range n.Names {
		if c.onlyMainUses(alias, n.Module+"."+alias.Name) {
			steps[i] = nothing
			continue
		}
		library := c.env.findLibrary(n, n.Module)
		c.checkMember(alias, library, alias.Name)
		name, assign, place := c.intern(alias.Name), c.storeName(boundName(alias)), placeOf(alias)
		steps[i] = func(f *frame) signal {
			f.Place = place
			assign(f, f.T.Attr(f.T.Import(library.Name), name))
			return proceed
		}
	}
	return sequence(steps)
}

// importedName returns the dotted name of what an expression always is, if that is a library or a member of one.
func (c *compiler) importedName(e syntax.Expr) string {
	switch n := e.(type) {
	case *syntax.Name:
		if v := c.variable(n.ID); v != nil {
			return v.imported
		}
	case *syntax.Attribute:
		if owner := c.importedName(n.Value); c.env.Libraries[owner] != nil {
			return owner + "." + n.Attr
		}
	}
	return ""
}

// libraryMember checks an attribute of a library. For a member written in Go, it returns what gives the member
// without a lookup, and otherwise nil.
func (c *compiler) libraryMember(n *syntax.Attribute) expr {
	library := c.env.Libraries[c.importedName(n.Value)]
	if library == nil {
		return nil
	}
	c.checkMember(n, library, n.Attr)
	member, native := library.Native()[n.Attr]
	if !native || !object.IsPublic(n.Attr) {
		return nil
	}
	root := n.Value
	for outer, ok := root.(*syntax.Attribute); ok; outer, ok = root.(*syntax.Attribute) {
		root = outer.Value
	}
	imported := c.expr(root) // fails if the import has not run yet
	return func(f *frame) value {
		imported(f)
		return member
	}
}
