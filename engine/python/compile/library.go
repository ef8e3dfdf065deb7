package compile

import (
	"fmt"
	"strings"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// source compiles a library's source once.
//
// A program uses little of a library. So after version 1, each def and class at the top level is set aside as text.
// It is compiled when the process first needs its name, and run when a run does. It must do no more than bind that name.
func (env *Environment) source(library *object.Library) *Module {
	compiled, ok := env.sources.Load(library)
	if !ok {
		compiled, _ = env.sources.LoadOrStore(library, sync.OnceValue(func() *Module {
			shared, rest := newGlobals(), library.Source
			if env.Version > object.Version1 {
				rest = cutDefinitions(rest, func(name, text string) {
					shared.slots[name] = len(shared.slots)
					shared.deferred[name] = sync.OnceValue(func() *Module { return env.compileLibrary(text, library, shared) })
				})
			}
			return env.compileLibrary(rest, library, shared)
		}))
	}
	return compiled.(func() *Module)()
}

// compileLibrary panics at a fault, which is ours.
func (env *Environment) compileLibrary(text string, library *object.Library, shared globals) (module *Module) {
	tree, err := syntax.Parse(text)
	if err == nil {
		keepVersion(tree, env.Version)
		module, err = env.compile(tree, "", library, shared)
	}
	if err != nil {
		panic(fmt.Sprintf("the library %s, in %.40q: %v", library.Name, text, err))
	}
	return module
}

// cutDefinitions hands over each def and class at the top level, and returns the rest. It goes by indentation alone,
// so none may have a decorator, or a string with a line that is not indented.
func cutDefinitions(source string, found func(name, text string)) string {
	var rest strings.Builder
	for source != "" {
		end := 0
		for line := range strings.Lines(source) {
			if end > 0 && !strings.Contains(" )\n", line[:1]) {
				break
			}
			end += len(line)
		}
		if keyword, header, _ := strings.Cut(source[:end], " "); keyword == "def" || keyword == "class" {
			found(header[:strings.IndexAny(header, "(:")], source[:end])
		} else {
			rest.WriteString(source[:end])
		}
		source = source[end:]
	}
	return rest.String()
}

// define runs the definition that was set aside for a name, if there is one, with caches of its own.
func (g globals) define(t *object.Thread, instance *object.Module, name string) {
	if compiled := g.deferred[name]; compiled != nil {
		part := t.NewModule(instance.Name, instance.Library)
		part.Globals = instance.Globals
		compiled().Run(t, part)
	}
}
