// Package stdlib has the modules of Python's standard library that programs can import.
//
// What a controller uses at every step is written in Go. The rest is in lib/, in the subset itself, where the
// interpreter charges its work and memory like the program's own.
package stdlib

import (
	"embed"
	"maps"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
)

//go:embed lib/*.py
var sources embed.FS

type (
	thread = object.Thread
	value  = object.Value
)

// Libraries returns the modules. Nothing in them is built or compiled until a program imports it.
func Libraries() []*object.Library {
	return []*object.Library{
		library("abc", nil, nil),
		library("bisect", nil, nil),
		library("collections", collectionsMembers, map[string]string{
			"ChainMap": "merge the dicts, as in {**defaults, **overrides}",
			"UserDict": "derive from dict",
			"UserList": "derive from list",
		}),
		library("collections.abc", nil, nil),
		library("contextlib", nil, nil),
		library("copy", copyMembers, nil),
		library("dataclasses", dataclassMembers, map[string]string{"make_dataclass": "write a class with @dataclass"}),
		library("enum", nil, nil),
		library("functools", nil, map[string]string{
			"partialmethod":  "write a method that calls the other",
			"singledispatch": "choose with isinstance",
		}),
		library("heapq", heapMembers, nil),
		library("itertools", nil, nil),
		library("json", jsonMembers, map[string]string{
			"dump": "a program has no files: print json.dumps(value)",
			"load": "a program has no files: pass the data in params",
		}),
		library("logging", loggingMembers, map[string]string{"FileHandler": "a program has no files: use StreamHandler"}),
		library("math", mathMembers, nil),
		library("numbers", nil, nil),
		library("operator", operatorMembers, nil),
		library("pprint", nil, nil),
		library("random", randomMembers, map[string]string{"SystemRandom": "write random.Random(seed)"}),
		library("statistics", statisticsMembers, nil),
		library("string", nil, nil),
		library("sys", nil, map[string]string{"argv": "pass settings in params", "path": "a program is one file"}),
		library("textwrap", nil, nil),
		library("types", nil, map[string]string{"MappingProxyType": "use a dict"}),
		library("typing", typingMembers, nil),
		library("warnings", nil, nil),
	}
}

func loggingMembers() map[string]value {
	return object.Functions(object.NewBuiltin("_handled_exception()", func(t *thread, _ []value) value {
		if t.Handling == nil {
			return object.None
		}
		return t.Handling.Self
	}))
}

func library(name string, members func() map[string]value, instead map[string]string) *object.Library {
	source, _ := sources.ReadFile("lib/" + name + ".py") // a module that is all Go has none
	withIntrospection := func() map[string]value {
		all := introspection()
		if members != nil {
			maps.Copy(all, members())
		}
		return all
	}
	return &object.Library{Name: name, Members: withIntrospection, Source: string(source), Instead: instead}
}

// callable is a function in Go that closes over values.
type callable struct {
	typ   *object.Type
	call  object.RawFunc
	holds []value
}

// newCallable needs in holds every value that call keeps, so that the memory limit sees them.
func newCallable(t *thread, typ *object.Type, call object.RawFunc, holds ...value) value {
	t.Alloc(2*object.ObjectBytes + len(holds)*object.ValueBytes)
	return object.Of(&callable{typ, call, holds})
}

func (c *callable) Type() *object.Type      { return c.typ }
func (c *callable) Measure(m *object.Meter) { m.Values(c.holds) }

func (c *callable) Call(t *thread, args []value, names []string) value { return c.call(t, args, names) }

func tooLarge(t *thread) *object.Stop {
	return t.Refusef("integers past 64 bits are not supported; use a float")
}
