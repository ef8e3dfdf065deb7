package recorder

import (
	"cmp"
	"errors"
	"regexp"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

// trialID matches the ids that eventlog.TrialSession gives.
var trialID = regexp.MustCompile(`^trial-\d+\.\d+$`)

// trial is one trial's events, which reach the log together or not at all.
type trial struct {
	index  int
	events []*eventlog.Event
	// heldBytes counts the checkpoints that are still in memory: those of the events from firstHeld on.
	firstHeld, heldBytes int
	// described is its included cells, if they were wanted.
	described []byte
	// configNotes and guardNotes say what cannot take effect.
	configNotes, guardNotes []string
}

// runTrial simulates one trial on a worker's sim. An error is not the trial's own, and stops the batch.
func (b *batchRun) runTrial(sim *engine.Sim, index int, withNotes bool, interrupted func(int) error) (*trial, error) {
	s := b.model
	s.ID, s.Sim = eventlog.TrialSession(b.number, index), sim
	setup, err := b.plan.Setup(index)
	var first *eventlog.Event
	if err == nil {
		first, err = b.start(&s, setup)
	}
	if errors.As(err, new(*eventlog.Damage)) {
		return nil, err
	}
	if err != nil {
		first = &eventlog.Event{Tool: calls.Configure.Name, Session: s.ID, About: b.number, IsError: true, Reply: record.ErrorText(err)}
	}
	first.Client = b.call.request.Client
	first.Trial = &eventlog.Trial{Study: b.plan.Study, Index: index, Drawn: engine.FormatDrawn(setup.Drawn), Reruns: setup.Reruns}
	t := &trial{index: index}
	if storeErr := t.add(b.call.recorder.store, first); storeErr != nil {
		return nil, storeErr
	}
	if err != nil {
		return t, nil
	}
	if withNotes {
		t.configNotes = append(sim.Warnings(), b.plan.HiddenParams(sim.Config())...)
	}
	if err := b.makeCalls(&s, t, interrupted); err != nil {
		return nil, err
	}
	if b.wantsDescriptions.Load() {
		t.described = b.view.Describe(sim)
	}
	return t, nil
}

// add appends an event. Checkpoints are stored ahead once they are many, since the trial may be long, or wait its turn.
func (t *trial) add(store *eventlog.Store, e *eventlog.Event) error {
	t.events = append(t.events, e)
	if t.heldBytes += e.AttachedBytes(); t.heldBytes <= record.MaxHeldBytes {
		return nil
	}
	held := t.events[t.firstHeld:]
	t.firstHeld, t.heldBytes = len(t.events), 0
	return store.PutAttached(held...)
}

// start brings the session to the trial's first state, and returns the event that says how.
func (b *batchRun) start(s *Session, setup plan.Setup) (first *eventlog.Event, err error) {
	watch := &engine.Watch{Rules: setup.Rules}
	var origin *eventlog.Origin
	var commands []engine.Command
	switch {
	case setup.Fork != nil:
		first = &eventlog.Event{Tool: calls.ForkName, Arguments: setup.Fork.Arguments}
		origin = &eventlog.Origin{Run: setup.Reruns, Seq: setup.Reruns}
		commands = []engine.Command{&engine.Load{State: setup.Fork.State, Config: &setup.Config}, &engine.Branch{}}
	case b.startsWithCall():
		first = b.eventFor(0)
		commands = []engine.Command{&engine.Configure{Config: setup.Config.Recipe()}, b.plan.Calls[0].Command}
	default:
		first = &eventlog.Event{Tool: calls.Configure.Name, Arguments: `{"config":` + string(setup.Config.JSON()) + "}"}
		commands = []engine.Command{&engine.Configure{Config: setup.Config.Recipe()}}
	}
	for _, command := range commands {
		if _, err := s.Sim.Apply(command, watch); err != nil {
			return nil, err
		}
	}
	s.StartRun(first, b.call.recorder.build())
	first.Start.Batch, first.Start.Origin = b.number, origin
	s.Stamp(first)
	s.Advance(first)
	return first, nil
}

func (b *batchRun) startsWithCall() bool {
	return len(b.plan.Calls) > 0 && engine.StartsRun(b.plan.Calls[0].Command)
}

// makeCalls goes on from the trial's first event to its last.
func (b *batchRun) makeCalls(s *Session, t *trial, interrupted func(int) error) error {
	all := b.plan.Calls
	next := func(place int) int { return b.plan.Next(place, s.Sim.State().Latch != nil) }
	made := 0
	if b.startsWithCall() {
		made = 1
	}
	for place := next(made); place < len(all); place = next(place + 1) {
		e := b.eventFor(place)
		s.Sim.RefuseVectors(all[place].UnknownOrders)
		outcome, err := s.Apply(b.call.recorder.store, e, all[place].Command, nil, interrupted)
		if err != nil {
			if cancelled := interrupted(0); cancelled != nil || errors.Is(err, record.ErrCheckpointLost) || errors.Is(err, engine.ErrOtherOrder) {
				return cmp.Or(cancelled, err)
			}
			e.IsError, e.Reply = true, record.ErrorText(err)
		}
		s.Stamp(e)
		s.Advance(e)
		if err := t.add(b.call.recorder.store, e); err != nil {
			return err
		}
		t.noteGuards(s.Sim, all[place].Command, outcome)
		if made++; err != nil {
			break
		}
	}
	if first := t.events[0]; made < len(all) && b.arguments == nil {
		first.Trial.Calls = first.Attach(b.plan.CallsJSON())
	} else if made < len(all) {
		first.Trial.Calls = b.allCalls
	}
	t.events[len(t.events)-1].Final = true
	return nil
}

func (t *trial) noteGuards(sim *engine.Sim, command engine.Command, outcome engine.Outcome) {
	if guarded, isGuarded := command.(*engine.StepGuarded); isGuarded {
		t.guardNotes = append(t.guardNotes, sim.GuardNotes(guarded.BodyName)...)
	}
	if outcome.Result != nil {
		for _, body := range outcome.Result.Guarded {
			t.guardNotes = append(t.guardNotes, sim.GuardNotes(body)...)
		}
	}
}

func (b *batchRun) eventFor(place int) *eventlog.Event {
	call := b.plan.Calls[place]
	if b.arguments == nil {
		return &eventlog.Event{Tool: call.Tool, Arguments: string(call.Arguments)}
	}
	return &eventlog.Event{Tool: call.Tool, ArgumentsBlob: b.arguments[place]}
}

// result is how the trial ended, once its events are written.
func (t *trial) result(log *eventlog.Log) *study.Trial {
	first := t.events[0]
	if first.Start == nil {
		return study.OfRun(log, nil, first)
	}
	run := eventlog.NewRun(first)
	for _, e := range t.events[1:] {
		run.Add(e)
	}
	return study.OfRun(log, run, first)
}
