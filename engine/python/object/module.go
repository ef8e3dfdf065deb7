package object

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// MainModule is the __name__ of a program. It is not "__main__", since the host imports the program and calls it.
const MainModule = "program"

var moduleType = NewType("module")

// Library is a module that programs can import. It is shared by all runs.
type Library struct {
	// Name is dotted for a submodule.
	Name string
	// Members is called once a process. Its values must never change.
	Members func() map[string]Value
	// Source, if any, is Python in the subset, with Members as further globals. It runs once in each run that
	// uses one of its names. Names that start with an underscore are private.
	Source string
	// Incomplete applies to the Parameters of every function in Source.
	Incomplete bool
	// Instead says what to write in place of names that the library lacks.
	Instead map[string]string
	// AlsoInWildcard has what import * binds besides the library's names: submodules, and those of the names that
	// it lacks which would replace a builtin or another library's function.
	AlsoInWildcard string

	once    sync.Once
	members map[string]Value
}

// Native returns the members that are written in Go.
func (l *Library) Native() map[string]Value {
	l.once.Do(func() {
		if l.Members != nil {
			l.members = l.Members()
		}
	})
	return l.members
}

func (l *Library) member(name string) (Value, bool) {
	v, ok := l.Native()[name]
	return v, ok && IsPublic(name)
}

// IsPublic reports whether programs may use a library's name.
func IsPublic(name string) bool {
	return !strings.HasPrefix(name, "_") || strings.HasSuffix(name, "__")
}

// MostNamesInRefusal is how many of a library's names a refusal lists. The manual lists those of the larger ones.
const MostNamesInRefusal = 60

// Refusal says that the library lacks a name, and what to write instead. Public has the names that it has.
func (l *Library) Refusal(name string, public []string) string {
	message := l.Name + "." + name + " is not supported"
	if instead, ok := l.Instead[name]; ok {
		return message + "; " + instead
	}
	if len(public) > MostNamesInRefusal {
		return message + "; write it with the functions that docs/subset.txt lists"
	}
	return message + "; " + l.Name + " has " + strings.Join(public, ", ")
}

// Module is the globals of a program or a library in one run.
type Module struct {
	Name string
	// Library is nil for the program.
	Library *Library
	// Globals and Caches are indexed as the compiler decided. Index gives the slot of each global.
	Globals []Value
	Caches  []AttrCache
	Index   map[string]int
	// Define binds a global of a library, if the compiler has put that off.
	Define func(t *Thread, module *Module, name string)
}

// NewModule returns a module with no globals yet, which lives as long as the run.
func (t *Thread) NewModule(name string, library *Library) *Module {
	module := &Module{Name: name, Library: library}
	t.modules = append(t.modules, module)
	return module
}

// Import returns this run's module of a library.
func (t *Thread) Import(name string) Value {
	library := t.Libraries[name]
	if library == nil {
		panic(t.Refusef("the module %s is not supported", name))
	}
	t.Work(workPerBuiltin + len(t.modules))
	for _, module := range t.modules {
		if module.Library == library {
			return Of(module)
		}
	}
	return Of(t.NewModule(name, library))
}

// Type implements Object.
func (*Module) Type() *Type { return moduleType }

// Measure implements Measurable.
func (m *Module) Measure(meter *Meter) { meter.Values(m.Globals) }

// Global returns a global variable, or an absent value.
func (m *Module) Global(t *Thread, name string) Value {
	slot, ok := m.Index[name]
	if !ok {
		return Value{}
	}
	if m.Globals[slot].IsAbsent() {
		m.Define(t, m, name)
	}
	return m.Globals[slot]
}

func (m *Module) attr(t *Thread, name *Str) Value {
	if member, ok := m.Library.member(name.text); ok {
		return member
	}
	if name.text == "__name__" {
		return t.Str(m.Name)
	}
	if m.Index == nil && m.Library.Source != "" && t.Libraries[m.Name+"."+name.text] == nil {
		t.Importer(t, m)
	}
	if v := m.Global(t, name.text); !v.IsAbsent() && IsPublic(name.text) {
		return v
	}
	if submodule := m.Name + "." + name.text; t.Libraries[submodule] != nil {
		return t.Import(submodule)
	}
	public := slices.AppendSeq(slices.Collect(maps.Keys(m.Library.Native())), maps.Keys(m.Index))
	public = slices.DeleteFunc(public, func(name string) bool { return strings.HasPrefix(name, "_") })
	slices.Sort(public)
	panic(t.Refusef("%s", m.Library.Refusal(name.text, public)))
}
