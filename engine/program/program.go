// Package program runs users' Python controllers on a simulation. Package python is the language,
// and this one gives it sim, whose methods are the engine's own commands.
package program

import (
	"errors"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python/object"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// What sim's methods cost and earn, in the language's units of work. A program that failed at the
// limit must fail there again when it is replayed, so these are part of the log's format.
const (
	workForEachStepInVersion1 = 300_000
	workForEachRead           = 30
	workForEachArgumentByte   = 8
)

// forwardPassWork is charged for a command that takes no step, which could otherwise be repeated for ever at little cost.
func forwardPassWork(model *engine.Model) int {
	return 2000 + 500*(model.NV+len(model.Geoms.Items))
}

// Program is a Python module that defines run(sim, params), with the params for it. It is an engine.Runner.
type Program struct {
	Source string      `json:"program,omitzero"`
	Params args.Object `json:"params" doc:"Merged over the config's params."`

	// Python asks for a real one. The rest goes with that, and package replay/programs says how.
	Python   bool     `json:"python,omitzero" doc:"Real Python with any library, if the server has --python."`
	FilePath string   `json:"file_path,omitzero" doc:"With python, in place of program."`
	Files    []string `json:"files,omitzero" most:"1000" doc:"Globs for its data."`
	Hash     string   `json:"program_sha256,omitzero" doc:"Of a logged program."`

	real RealPython
}

// RealPython is a program's code, ready to run under an interpreter that the user has named.
type RealPython interface {
	// Run is that of an engine.Runner. params has the config's merged in.
	Run(driver *engine.Driver, params args.Object) error
	// Python describes the interpreter, with the packages that the code has imported so far.
	Python() *content.Python
}

// ErrNeedsPython refuses a program for real Python that has been given none.
var ErrNeedsPython = errors.New("the program needs a real Python, which can run any code on this machine, so it is off unless asked for. " +
	"To allow it, start mujoco-mcp with --python PATH")

// Code is the hash that names the files of a program for real Python.
func (p *Program) Code() (hash content.Hash, err error) {
	err = hash.UnmarshalText([]byte(p.Hash))
	return hash, args.At("program_sha256", err)
}

// RunUnder lets a program for real Python run. It must not be running.
func (p *Program) RunUnder(python RealPython) { p.real = python }

// Interpreter describes what was given to RunUnder.
func (p *Program) Interpreter() *content.Python { return p.real.Python() }

// Check implements engine.Runner.
func (p *Program) Check(rules engine.Rules) error {
	switch {
	case p.Python && p.real == nil:
		return ErrNeedsPython
	case p.Python:
		return nil
	case p.FilePath != "" || p.Files != nil:
		return errors.New("file_path and files go with python: true; the built-in Python takes the text, as program")
	case p.Hash != "" && p.Hash != content.Sum([]byte(p.Source)).String():
		return errors.New("program_sha256: is not that of program; give one of them")
	case p.Source == "":
		return errors.New("program: is required, and must define run(sim, params)")
	}
	_, err := compiled(p.Source, rules)
	return err
}

// ParamsOn gives the params that the program gets, and what was drawn for its own: the same as in a trial of that seed.
func (p *Program) ParamsOn(sim *engine.Sim) (args.Object, []configs.Drawn, error) {
	if sim.Rules().CallsDrawParams {
		return sim.Config().DrawParams(p.Params)
	}
	return configs.MergeObjects(sim.Config().Params, p.Params), nil, nil
}

// Run implements engine.Runner.
func (p *Program) Run(driver *engine.Driver) error {
	merged, _, err := p.ParamsOn(driver.Sim)
	if err != nil {
		return err
	}
	params, _ := merged.MarshalJSON() // it cannot fail
	if p.Python {
		return p.real.Run(driver, params)
	}
	module, err := compiled(p.Source, driver.Sim.Rules())
	if err != nil {
		return err
	}
	options := python.Options{Cancelled: driver.Pause}
	driver.Result.Printed, err = module.Run(options, func(t *thread, run value) {
		returned := t.Call(run, newSim(t, driver), python.FromJSON(t, params))
		driver.Result.Outcome = outcome(t, returned)
	})
	stop, stopped := errors.AsType[*python.Error](err)
	if !stopped {
		return err
	}
	if stop.Err != nil && !engine.IsFailure(stop.Err) {
		return stop.Err // a cancellation, which is no verdict on the program
	}
	return Failed(driver, stop.Error(), stop.Err)
}

// cache has the programs that were compiled last, since every trial of a batch runs the same one.
var cache struct {
	sync.Mutex
	programs map[cacheKey]func() (*python.Program, error)
}

type cacheKey struct {
	source  string
	version object.Version
}

func compiled(source string, rules engine.Rules) (*python.Program, error) {
	const mostCached = 16
	key := cacheKey{source, object.Version(rules.Language())}
	cache.Lock()
	compile := cache.programs[key]
	if compile == nil {
		if cache.programs == nil || len(cache.programs) >= mostCached {
			cache.programs = map[cacheKey]func() (*python.Program, error){}
		}
		compile = sync.OnceValues(func() (*python.Program, error) { return python.At(key.version).Compile(source, python.Entry) })
		cache.programs[key] = compile
	}
	cache.Unlock()
	return compile()
}
