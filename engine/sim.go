// Package engine is the deterministic state machine. A Sim changes only by Apply, and its next
// state depends only on its state and the Command: the package has no clock, no log and no MCP.
// Live calls, recovery, replay, traces, trials and playback all run through it.
//
// What needs no simulation is in packages of its own, which docs/architecture.md lists.
package engine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Model is a compiled model with its identity.
type Model struct {
	*variant.Model
	// Hash is the content hash of the model's sources.
	Hash content.Hash
}

// Sim is one simulation. It belongs to one goroutine at a time.
type Sim struct {
	Model *Model
	mj    *mujoco.Sim
	// edited is the variant of Model that the config has made, or nil. The simulation owns it.
	edited *variant.Model
	// copied is the model that withEdits last gave out, if it had to make one. The simulation owns it.
	copied Model

	rules      Rules
	conditions *configs.Conditions
	steps      int64
	latch      *Latch
	// watched is the bodies that have been guarded in this run.
	watched []int

	// usedOrders are the orders of the whole vectors that the present command has read or written.
	// The command fails if one is in unknownOrders: see RefuseVectors.
	unknownOrders, usedOrders lookup.Orders

	// current is the state after the last command that succeeded. A failed command returns to it.
	current *Savepoint
	groups  bodyGroups
	// signals has those that were found, with records and as in the first version of programs if signalsInVersion1.
	signals           map[string]*signals.Signal
	signalsInVersion1 bool
	records           signals.Records
	scratch           scratch
	// components is nil until layout has been called.
	components []Component
	// onFalseReach is nil, except after OnFalseReach.
	onFalseReach func()
}

// Savepoint is all of a simulation between two commands.
type Savepoint struct {
	state      State
	rules      Rules
	conditions *configs.Conditions
	hash       content.Hash
	// kept says that Sim.Savepoint has handed it out, so commit must make a new one and not overwrite it.
	kept bool
}

// scratch is memory that commands reuse.
type scratch struct {
	hashed  []byte
	stepper stepper
	reading mujoco.Instrument
}

// NewSim returns a simulation at the start that config gives it. The model must outlive it.
func NewSim(model *Model, config configs.Config) (*Sim, error) {
	mj, err := mujoco.NewSim(model.Compiled())
	if err != nil {
		return nil, err
	}
	s := &Sim{Model: model, mj: mj, rules: CurrentRules, conditions: &configs.Conditions{}, current: &Savepoint{}}
	if _, err = (&Configure{Config: config.Template()}).apply(s, nil); err == nil {
		err = mj.Check()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.commit()
	return s, nil
}

// Close frees the simulation. It is safe to call twice.
func (s *Sim) Close() {
	s.mj.Close()
	s.edited.Close()
	s.copied.Close()
}

// Outcome is what a stepping command did. It is zero for other commands.
type Outcome struct {
	Taken int
	// Peak is the highest load that the command's own guard saw.
	Guarded, Tripped bool
	Peak             float64
	// WatchedPeak is the highest load on the other bodies that the run has guarded, if it is Watching any.
	Watching    bool
	WatchedPeak float64
	// StoppedBy names the condition that ended the command.
	StoppedBy string
	// Result is what a Script concluded.
	Result *Result
	// Midway is set if Watch.StopAfter ended the command early.
	Midway *Midway
}

// Failure is the error for physics that cannot go on, as opposed to a refused command.
type Failure = mujoco.Failure

// IsFailure reports whether a command was accepted and then failed, as it will each time that it is replayed.
func IsFailure(err error) bool {
	_, physical := errors.AsType[*Failure](err)
	_, scripted := errors.AsType[*ScriptFailure](err)
	return physical || scripted
}

// Apply runs a command, whole or not at all: after an error the state is as before, and the
// outcome has only the steps that were taken back, or all that a failed Script did. watch may be nil.
func (s *Sim) Apply(command Command, watch *Watch) (Outcome, error) {
	applied := false
	defer func() {
		if !applied {
			s.load(s.current)
		}
	}()
	if watch == nil {
		watch = &Watch{}
	}
	outcome, err := s.attempt(command, watch)
	//nolint:errorlint // a script says itself where its physics failed
	if _, physical := err.(*Failure); physical && outcome.Taken > 0 {
		err = fmt.Errorf("at step %d of the call, %w", outcome.Taken, err)
	}
	if outcome.Result != nil && IsFailure(err) {
		return outcome, err
	}
	if err != nil {
		return Outcome{Taken: outcome.Taken}, err
	}
	s.commit()
	applied = true
	return outcome, nil
}

func (s *Sim) attempt(command Command, watch *Watch) (Outcome, error) {
	if StartsRun(command) {
		s.rules, s.watched = *cmp.Or(watch.Rules, &CurrentRules), s.watched[:0]
		if err := s.followRules(command); err != nil {
			return Outcome{}, err
		}
	}
	s.usedOrders = 0
	outcome, err := command.apply(s, watch)
	if err == nil && s.rules.SetKeepsDelays && !keepsGivenState(command) {
		err = s.CheckDelays()
	}
	if misused := s.usedOrders & s.unknownOrders; misused != 0 {
		return Outcome{}, errOrder(misused)
	}
	// Load, Branch and a stop midway skip the check: the recorded call made no forward pass at such a state, so one may fail.
	if err == nil && outcome.Midway == nil && !keepsGivenState(command) {
		err = s.mj.Check()
	}
	return outcome, err
}

// Savepoint returns the present point, for RollBack.
func (s *Sim) Savepoint() *Savepoint {
	s.current.kept = true
	return s.current
}

// RollBack takes back every command since the savepoint.
func (s *Sim) RollBack(to *Savepoint) {
	s.current = to
	s.load(to)
}

func (s *Sim) commit() {
	if s.current.kept {
		s.current = &Savepoint{}
	}
	s.save(&s.current.state)
	s.current.rules, s.current.conditions = s.rules, s.conditions
	s.current.hash = s.current.state.hash(&s.scratch.hashed)
}

// load returns to a state that this simulation has had, which MuJoCo has no cause to refuse.
func (s *Sim) load(known *Savepoint) {
	s.rules = known.rules
	if err := cmp.Or(s.impose(known.conditions), s.setState(&known.state)); err != nil {
		panic(fmt.Sprintf("engine: returning to a known state: %v", err))
	}
}

// Rules are those that the present run follows.
func (s *Sim) Rules() Rules { return s.rules }

// State is the current state. It is valid until the next Apply and must not be changed.
func (s *Sim) State() *State { return &s.current.state }

// Hash is the state hash.
func (s *Sim) Hash() content.Hash { return s.current.hash }

// Config is the experiment's configuration. It must not be changed.
func (s *Sim) Config() *configs.Config { return &s.conditions.Config }
