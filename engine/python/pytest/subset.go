package pytest

import (
	"maps"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/builtin"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

// Group is a part of the subset: a module's names, or a type's attributes.
type Group struct {
	Name  string
	Names []string
}

// Subset lists what programs can use, for the manual. Everything in it is sorted.
type Subset struct {
	// Builtins has the functions, types and constants, and Exceptions the exception classes.
	Builtins, Exceptions []string
	Types, Modules       []Group
}

// SubsetOf reads the list from the code. It compiles every library.
func SubsetOf(l *python.Language) Subset {
	var subset Subset
	for _, name := range slices.Sorted(maps.Keys(l.Env.Builtins)) {
		if class, ok := l.Env.Builtins[name].Object().(*object.Type); ok && class.IsSubtype(object.BaseException) {
			subset.Exceptions = append(subset.Exceptions, name)
		} else if !strings.HasPrefix(name, "_") {
			subset.Builtins = append(subset.Builtins, name)
		}
	}
	types := map[string]*object.Type{}
	for _, typ := range append(slices.Clone(builtin.Types), object.GeneratorType) {
		types[typ.FullName()] = typ
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env.Libraries)) {
		library := l.Env.Libraries[name]
		subset.Modules = append(subset.Modules, Group{name, l.Env.PublicNames(library)})
		for member, v := range library.Native() {
			if typ, ok := v.Object().(*object.Type); ok && !strings.HasPrefix(member, "_") {
				types[typ.FullName()] = typ
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		if attrs := types[name].PublicAttrs(); len(attrs) > 0 {
			subset.Types = append(subset.Types, Group{name, attrs})
		}
	}
	return subset
}
