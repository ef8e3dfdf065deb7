// Package python runs a subset of Python 3.12, safely and deterministically.
//
// A program that it accepts means what it means under CPython. Anything else is refused with the line, the column and
// what to write instead: by Compile where that can be seen, and otherwise when it is reached. A program has no files,
// network, clock or addresses, and its work, memory, recursion and printed text are limited.
//
// The language is part of the log's format, so it has versions (object.Version), and it gains no new modules.
// engine/program/testdata has a snapshot of each version, which a test holds it to.
//
// The packages below this one:
//
//	syntax   source text to a tree
//	compile  the tree to Go closures
//	object   values, operators, calls and limits, and how a host adds its own types
//	builtin  the builtin functions and the methods of the builtin types
//	format   numbers and strings as text
//	stdlib   the standard modules
//	numpy    the numpy module, over ndarray
//	portable elementary functions with the same bits on every CPU
//	pytest   runs test scripts here and under CPython
package python

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine/python/builtin"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/compile"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/syntax"
)

// Entry is the function that a program defines for its host.
const Entry = "run"

// DefaultLimits stop an endless loop within seconds. A host that simulates should Grant more work for each step.
var DefaultLimits = object.Limits{Work: 1_000_000_000, MemoryBytes: 128 << 20, Recursion: 900, PrintedBytes: 8 << 20}

// largeRuns lets two runs in the process hold more than a quarter of their memory limit. With Go's collector and the
// measuring, a run at the limit can take three or four times as much.
var largeRuns = make(object.Gate, 2)

// Error is the type of every error from this package. Its text is a traceback.
type Error = object.Stop

// Language is the subset with a choice of libraries. It is safe for concurrent use.
type Language struct{ Env *compile.Environment }

var versions = [object.Latest + 1]func() *Language{
	1: sync.OnceValue(func() *Language { return New(1) }),
	2: sync.OnceValue(func() *Language { return New(2) }),
}

// At returns a version of the language.
func At(version object.Version) *Language { return versions[version]() }

// New returns a version of the language with more libraries, which replace any of the same name.
func New(version object.Version, extra ...*object.Library) *Language {
	env := &compile.Environment{
		Version:  version,
		Builtins: builtin.Names(), MissingBuiltins: builtin.Missing(),
		Libraries: map[string]*object.Library{}, MissingModules: missingModules(),
		AlwaysImportable: alwaysImportable(),
	}
	for _, library := range slices.Concat(libraries(), extra) {
		env.Libraries[library.Name] = library
	}
	return &Language{env}
}

// Program is a compiled module. It never changes, and any number of goroutines may run it at once.
type Program struct {
	env    *compile.Environment
	module *compile.Module
	lines  []string
}

// Compile compiles a module. With Entry for entry it must define run(sim, params), and with "" it need not define anything.
func (l *Language) Compile(source, entry string) (program *Program, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = &Error{Cause: object.Internal, Name: "InternalError", Message: fmt.Sprint("a fault in the compiler: ", fault)}
		}
	}()
	tree, err := syntax.Parse(source)
	if err != nil {
		return nil, refusal(err, source)
	}
	module, err := l.Env.Compile(tree, entry)
	if err == nil && entry != "" {
		err = checkEntry(module)
	}
	if err != nil {
		return nil, refusal(err, source)
	}
	return &Program{l.Env, module, tree.Lines}, nil
}

func refusal(err error, source string) error {
	var fault *syntax.Error
	if !errors.As(err, &fault) {
		return err
	}
	stop := &Error{Cause: object.Refused, Name: "SyntaxError", Message: fault.Msg}
	if fault.Unsupported {
		stop = object.Refusal(fault.Msg)
	}
	if fault.Line > 0 {
		stop.Trace = []object.TraceEntry{{Place: object.Place{Line: int32(fault.Line), Column: int32(fault.Col)}}}
		text := strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(source)
		stop.Lines = strings.SplitN(strings.ToValidUTF8(text, "\ufffd"), "\n", fault.Line+1)
	}
	return stop
}

// checkEntry refuses a module whose run the host could not call, as far as that can be seen.
func checkEntry(module *compile.Module) error {
	const arguments = 2
	if !module.Defines(Entry) {
		return &syntax.Error{Msg: "the program defines no run; add def run(sim, params): at the top level", Unsupported: true}
	}
	def := module.Entry
	if def == nil {
		return nil
	}
	positional := slices.Concat(def.Args.PosOnly, def.Args.Args)
	required := func(arg *syntax.Arg) bool { return arg.Default == nil }
	others := slices.Concat(positional[min(arguments, len(positional)):], def.Args.KwOnly)
	if len(positional) < arguments && def.Args.VarArg == nil || slices.ContainsFunc(others, required) {
		return &syntax.Error{Pos: def.Pos, Msg: "run must take two arguments; write def run(sim, params):", Unsupported: true}
	}
	return nil
}

// Options are the settings of one run.
type Options struct {
	// Limits are DefaultLimits if zero.
	Limits object.Limits
	// Cancelled, if set, is polled many times a second. An error from it stops the run, and the run's error wraps it.
	// A context's Err method will do.
	Cancelled func() error
}

// Run runs the module with fresh globals, and then host, if there is one, with the module's run function. Host may
// use the thread as a builtin would, panics included. Run returns what was printed, also with an error.
func (p *Program) Run(options Options, host func(t *object.Thread, run object.Value)) (printed string, err error) {
	if options.Limits == (object.Limits{}) {
		options.Limits = DefaultLimits
	}
	t := p.env.NewThread(options.Limits)
	t.Cancelled = options.Cancelled
	t.UseGate(largeRuns)
	defer t.LeaveGate()
	stop := t.Guard(func() {
		module := t.NewModule(object.MainModule, nil)
		p.module.Run(t, module)
		if host != nil {
			run := module.Global(t, Entry)
			if run.IsAbsent() {
				panic(t.Errorf(object.NameError, "name '%s' is not defined", Entry))
			}
			host(t, run)
		}
		t.CheckGenerators()
	})
	if stop == nil {
		return t.Printed(), nil
	}
	stop.Lines = p.lines
	return t.Printed(), stop
}
