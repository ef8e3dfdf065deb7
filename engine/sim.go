// Package engine is the deterministic state machine. A Sim changes only by Apply, and its next
// state depends only on its state and the Command: the package has no clock, no log and no MCP.
// Live calls, recovery, replay, traces, trials and playback all run through it.
package engine

import (
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Model is a compiled model with its identity.
type Model struct {
	*mujoco.Model
	// Hash is the content hash of the model's sources.
	Hash content.Hash
}

// Sim is one simulation. It belongs to one goroutine at a time.
type Sim struct {
	Model *Model
	mj    *mujoco.Sim

	rules      Rules
	conditions *conditions
	steps      int64
	latch      *Latch

	// current mirrors the fields above between commands; previous is what Undo returns to.
	current, previous saved
	scratch           scratch
}

type saved struct {
	state      State
	conditions *conditions
	hash       content.Hash
}

// scratch is memory that commands reuse.
type scratch struct {
	hashed    []byte
	controls  []float64
	touchable map[int]bool
}

// NewSim returns a simulation at the start that config gives it. The model must outlive it.
func NewSim(model *Model, config Config) (*Sim, error) {
	mj, err := mujoco.NewSim(model.Model)
	if err != nil {
		return nil, err
	}
	s := &Sim{Model: model, mj: mj, rules: CurrentRules, conditions: &conditions{}}
	if _, err = (&Configure{Config: config.Recipe()}).apply(s, nil); err == nil {
		err = mj.Check()
	}
	if err != nil {
		mj.Close()
		return nil, err
	}
	s.commit()
	return s, nil
}

// Close frees the simulation. It is safe to call twice.
func (s *Sim) Close() { s.mj.Close() }

// Outcome is what a stepping command did. It is zero for other commands.
type Outcome struct {
	Taken   int
	Guarded bool
	Tripped bool
	Peak    float64
	// Stopped means that Watch.StopAfter ended the command early.
	Stopped bool
}

// Failure is the error for physics that cannot go on, as opposed to a refused command.
type Failure = mujoco.Failure

// Apply runs a command, whole or not at all: after an error the state is as before. watch may be nil.
func (s *Sim) Apply(command Command, watch *Watch) (outcome Outcome, err error) {
	applied := false
	defer func() {
		if !applied {
			s.load(&s.current)
		}
	}()
	if outcome, err = command.apply(s, watch); err == nil && !outcome.Stopped {
		err = s.mj.Check()
	}
	if err != nil {
		return Outcome{}, err
	}
	s.commit()
	applied = true
	return outcome, nil
}

// Undo takes back the last successful Apply.
func (s *Sim) Undo() {
	s.current, s.previous = s.previous, s.current
	s.load(&s.current)
}

func (s *Sim) commit() {
	s.current, s.previous = s.previous, s.current
	s.save(&s.current.state)
	s.current.conditions = s.conditions
	s.scratch.hashed = s.current.state.appendHashed(s.scratch.hashed[:0])
	s.current.hash = content.Sum(s.scratch.hashed)
}

func (s *Sim) save(state *State) {
	s.mj.Save(&state.Physics)
	state.Command = append(state.Command[:0], s.mj.Command()...)
	state.Steps, state.Latch = s.steps, s.latch
}

// load returns to a state that this simulation has had, which MuJoCo has no cause to refuse.
func (s *Sim) load(known *saved) {
	s.impose(known.conditions)
	if err := s.setState(&known.state); err != nil {
		panic(fmt.Sprintf("engine: returning to a known state: %v", err))
	}
}

func (s *Sim) setState(state *State) error {
	s.steps, s.latch = state.Steps, state.Latch
	return s.mj.Load(&state.Physics, state.Command)
}

// State is the current state. It is valid until the next Apply and must not be changed.
func (s *Sim) State() *State { return &s.current.state }

// Hash is the state hash.
func (s *Sim) Hash() content.Hash { return s.current.hash }

// Config is the experiment's configuration. It must not be changed.
func (s *Sim) Config() *Config { return &s.conditions.config }

// find looks a name up, and explains a miss.
func find[T any](table *mujoco.Table[T], name string) (int, error) {
	id, found := table.ID(name)
	if !found {
		return 0, fmt.Errorf("unknown %s %q%s", table.Kind, args.Clip(name), args.Suggest(name, table.Names))
	}
	return id, nil
}
