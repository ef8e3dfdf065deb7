package cpython

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// ErrMachine marks an error that is no result of the program, such as a full disk.
var ErrMachine = errors.New("this machine could not run the program")

// Program is code that is ready to run, until its pool is closed. It is safe for concurrent use.
type Program struct {
	pool *Pool
	// root is the folder of its copy, and path its own file there.
	root, path string

	mu       sync.Mutex
	version  string
	packages map[string]string
}

// place is the part of an order that says where the program is.
type place struct {
	Path string `json:"path"`
	Root string `json:"root"`
}

func (p *Program) place() place { return place{p.path, p.root} }

// noteVersions does nothing on nil.
func (p *Program) noteVersions(r *report) {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.version = r.Python
		maps.Copy(p.packages, r.Packages)
	}
}

// Python describes the interpreter, with every package that the program has imported so far, in any trial.
func (p *Program) Python() *content.Python {
	p.mu.Lock()
	defer p.mu.Unlock()
	python := &content.Python{Version: p.version}
	for _, name := range slices.Sorted(maps.Keys(p.packages)) {
		python.Packages = append(python.Packages, content.Package{Name: name, Version: p.packages[name]})
	}
	return python
}

// Run calls the program's run function on a worker. Its errors are those of an engine.Runner.
func (p *Program) Run(driver *engine.Driver, params args.Object) error {
	w, err := p.pool.take(p, driver.Pause)
	if err != nil {
		return cmp.Or(driver.Pause(), fmt.Errorf("%w: %w", ErrMachine, err)) // Load has shown that the program can be imported
	}
	defer p.pool.release(w)
	runningPrograms.Add(1)
	defer runningPrograms.Add(-1)
	order := struct {
		place
		Params args.Object `json:"params"`
		Seed   int64       `json:"seed"`
	}{p.place(), params, driver.Sim.Config().Seed}
	w.order(runOrder, order, 1, driver.Sim.Time(), driver.Sim.Timestep())
	sim := newSimServer(w, driver)
	result, printed, err := w.finish(p.root, sim)
	driver.Result.Printed = printed
	failure, failed := errors.AsType[*programError](err)
	switch {
	case err != nil && !failed:
		return err
	case sim.stopped != nil && (!failed || !sim.isToldBy(failure.message)):
		return program.Failed(driver, sim.stopped.Error(), sim.stopped) // the program caught it, or ended before it heard
	case failed:
		return program.Failed(driver, failure.message, sim.stopped)
	}
	if driver.Result.Outcome, err = outcomeOf(result); err != nil {
		return program.Failed(driver, err.Error(), nil)
	}
	return nil
}

func outcomeOf(r *report) (string, error) {
	if r.ReturnedType != "" {
		return "", program.NoOutcome(r.ReturnedType)
	}
	var returned any
	_ = json.Unmarshal(r.Returned, &returned) // it has been parsed once
	switch returned := returned.(type) {
	case string:
		return returned, program.CheckOutcome(returned)
	case bool:
		return program.OutcomeOf(returned), nil
	}
	return "", nil
}
