// Package plan has the rules of trials: what a call asks each one to do, and when one stops.
// It runs and records nothing.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cpython"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// Plan is the same calls under many conditions.
type Plan struct {
	Study eventlog.Study
	// Indexes lists the trials to run, ascending.
	Indexes []int
	// Calls may start with a reset. No other starts a run.
	Calls []TrialCall
	// Setup gives a trial's conditions. An error fails that trial alone. It may be called on many goroutines.
	Setup func(index int) (Setup, error)
	// NewCode is what a rerun has made for real Python, and no log may have yet.
	NewCode []*cpython.Code
	// Warnings say what a reader of the results must know.
	Warnings []string
	// UsesAllGiven says that the trials would be others without engine.Rules.BatchesUseAllGiven.
	UsesAllGiven bool

	// checked lists the trials whose conditions Check looks at.
	checked []int
	// conditions is nil for a rerun.
	conditions *conditions
}

// Setup is what one trial starts from.
type Setup struct {
	Config configs.Config
	Drawn  []configs.Drawn
	// Group is its point of the grid, if there is one.
	Group []configs.Drawn
	// Rules, if not nil, are those of the run that it Reruns.
	Rules  *engine.Rules
	Reruns uint64
	// Fork, if not nil, takes the place of the config's own start.
	Fork *Fork
}

// Fork starts a trial where the run that it repeats started.
type Fork struct {
	State *engine.State
	// Arguments are those with which mujoco_fork would do the same.
	Arguments string
}

// TrialCall is one of the calls that every trial makes, decoded and ready to apply.
type TrialCall struct {
	Tool      string
	Arguments []byte
	Command   engine.Command
	// UnknownOrders are those in which the call's vectors would be misread, since it was written for another model.
	UnknownOrders lookup.Orders
	// despiteLatch is set for a program that an old run began after a trip, which it may acknowledge itself.
	despiteLatch bool
}

// CallsJSON writes the calls as mujoco_run_trials takes them.
func (p *Plan) CallsJSON() []byte {
	t := reply.New(0).Raw("[")
	for _, call := range p.Calls {
		t.Raw("{").Key("tool").Quote(call.Tool).Key("arguments").Raw(cmp.Or(string(call.Arguments), "{}")).End('}')
	}
	return t.End(']').Bytes()
}

func isProgram(call TrialCall) bool { return call.Tool == calls.RunProgram.Name }

func programOf(call TrialCall) *program.Program {
	return call.Command.(*engine.Script).Runner.(*program.Program)
}

func (p *Plan) setCalls(all []TrialCall) {
	p.Calls, p.Study.Program = all, slices.ContainsFunc(all, isProgram)
}

// Next returns the place of the first call from a place on that a trial makes, or len(Calls) if it stops.
// A trip stops it, unless the calls acknowledge one before they step again, as an ordinary session's may.
func (p *Plan) Next(place int, latched bool) int {
	for i := place; i < len(p.Calls); i++ {
		switch p.Calls[i].Command.(type) {
		case *engine.Acknowledge:
			if latched {
				return place
			}
			place = i + 1 // there is nothing to acknowledge this time
		case *engine.SetState, *engine.SetCtrl:
			if !latched {
				return place
			}
		default:
			if latched && !p.Calls[i].despiteLatch {
				return len(p.Calls)
			}
			return place
		}
	}
	return len(p.Calls)
}

// Sampled is the number of trials that stand for the others in checks and warnings.
const Sampled = 20

// Check refuses, before anything runs, a config, call or include that is wrong whatever the trials draw.
func (p *Plan) Check(model *engine.Model, include []string) error {
	if err := p.checkConditions(model); err != nil {
		return err
	}
	sim, err := engine.NewSim(model, configs.Config{})
	if err != nil {
		return err
	}
	defer sim.Close()
	for i, call := range p.Calls {
		_, err := sim.Apply(call.Command, &engine.Watch{DryRun: true})
		if err != nil && !engine.IsFailure(err) && !errors.Is(err, engine.ErrNotTripped) {
			return fmt.Errorf("calls[%d]: %w", i, err)
		}
	}
	return calls.CheckInclude(sim, include)
}

// CheckRequire refuses, before anything runs, criteria that the trials cannot give a value for.
func (p *Plan) CheckRequire(model *engine.Model, text []byte, isRerun bool) error {
	require, err := stats.ParseRequire(text)
	if len(require) == 0 {
		return err
	}
	sim, err := engine.NewSim(model, configs.Config{})
	if err != nil {
		return err
	}
	defer sim.Close()
	for _, statistic := range require.Statistics() {
		if statistic.NeedsRerun() && !isRerun {
			return fmt.Errorf("require: only a rerun has %s", statistic)
		}
		if err := p.checkQuantity(sim, statistic.Quantity()); err != nil {
			return fmt.Errorf("require: %s: %w", args.Clip(string(statistic)), err)
		}
	}
	return nil
}

// checkQuantity lets pass whatever may be the name of a metric.
func (p *Plan) checkQuantity(sim *engine.Sim, name string) error {
	kind, _, hasKind := strings.Cut(name, ":")
	if name == "" || name == stats.Peak || p.Study.Program && (!hasKind || kind == "metric") {
		return nil
	}
	signal, err := sim.Signal(name)
	if err == nil && len(signal.Columns()) != 1 {
		return fmt.Errorf("that signal has several numbers; name one, as in %s[0]", name)
	}
	return err
}

// checkConditions refuses an invalid config that was written out in full. One that was drawn, or taken from an old run,
// fails only its own trial, unless every trial that is checked has an invalid config.
func (p *Plan) checkConditions(model *engine.Model) error {
	var first error
	allWrong := true
	for _, index := range p.checked {
		setup, err := p.Setup(index)
		mayBeChance := err != nil || len(setup.Drawn) > 0 || setup.Reruns != 0
		if err == nil {
			err = model.Under(*cmp.Or(setup.Rules, &engine.CurrentRules)).CheckConfig(setup.Config)
		}
		if err == nil {
			allWrong = false
			continue
		}
		if err = fmt.Errorf("trial %d: %w", index, err); !mayBeChance {
			return err
		}
		first = cmp.Or(first, err)
	}
	if allWrong {
		return first
	}
	return nil
}
