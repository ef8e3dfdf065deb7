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
)

// Limits on what a program records, besides those of the language.
const (
	MaxMarks   = 10_000
	MaxMetrics = 100
	// MaxTextBytes bounds an outcome, a label and a metric's name.
	MaxTextBytes = 200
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

// Program is the text of a Python module that defines run(sim, params). It is an engine.Runner.
type Program struct {
	Source string      `json:"program" required:"true" doc:"The Python source."`
	Params args.Object `json:"params" doc:"Merged over the config's params."`
}

// Check implements engine.Runner.
func (p *Program) Check(rules engine.Rules) error {
	_, err := compiled(p.Source, rules)
	return err
}

// Run implements engine.Runner.
func (p *Program) Run(driver *engine.Driver) error {
	module, err := compiled(p.Source, driver.Sim.Rules())
	if err != nil {
		return err
	}
	params, _ := configs.MergeObjects(driver.Sim.Config().Params, p.Params).MarshalJSON() // it cannot fail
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
	return &engine.ScriptFailure{Message: explain(stop, driver), Cause: stop.Err}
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
