package run

import (
	"cmp"
	"errors"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cpython"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

// recording is one trial's events, which reach the log together or not at all.
type recording struct {
	index  int
	events []*eventlog.Event
	// heldBytes counts the checkpoints that are still in memory: those of the events from firstHeld on.
	firstHeld, heldBytes int
	// described is the cells of its row that the call's include asks for, if the reply may have room for them.
	described []byte
	atEnd     study.EndValues
	// configNotes and guardNotes say what cannot take effect.
	configNotes, guardNotes []string
}

// runTrial simulates one trial on a worker's sim. An error is not the trial's own, and stops the batch.
func (j *Job) runTrial(sim *engine.Sim, index int, withNotes bool, interrupted func(int) error) (*recording, error) {
	w := record.Writer{ID: eventlog.TrialSession(j.batch, index), Sim: sim, Model: j.model}
	setup, err := j.plan.Setup(index)
	var first *eventlog.Event
	if err == nil {
		first, err = j.startTrial(&w, setup)
	}
	if errors.As(err, new(*eventlog.Damage)) {
		return nil, err
	}
	if err != nil {
		first = &eventlog.Event{Tool: calls.Configure.Name, Session: w.ID, About: j.batch, IsError: true, Reply: record.ErrorText(err)}
	}
	first.Client = j.caller.Client
	first.Trial = &eventlog.TrialStart{Study: j.plan.Study, Index: index, Drawn: configs.FormatDrawn(setup.Drawn), Reruns: setup.Reruns}
	first.Trial.Group = configs.FormatDrawn(setup.Group)
	t := &recording{index: index}
	if storeErr := t.add(j.store, first); storeErr != nil {
		return nil, storeErr
	}
	if err != nil {
		return t, nil
	}
	if withNotes {
		t.configNotes = append(sim.Warnings(), j.plan.HiddenParams(sim.Config())...)
	}
	if err := j.makeCalls(&w, t, interrupted); err != nil {
		return nil, err
	}
	t.atEnd = j.view.EndValues(sim)
	if j.wantsDescriptions.Load() {
		t.described = j.view.Describe(sim)
	}
	return t, nil
}

// add appends an event. Checkpoints are stored ahead once they are many, since the trial may be long, or wait its turn.
func (t *recording) add(store *eventlog.Store, e *eventlog.Event) error {
	t.events = append(t.events, e)
	if t.heldBytes += e.AttachedBytes(); t.heldBytes <= record.MaxHeldBytes {
		return nil
	}
	held := t.events[t.firstHeld:]
	t.firstHeld, t.heldBytes = len(t.events), 0
	return store.PutAttached(held...)
}

// startTrial brings the simulation to the trial's first state, and returns the event that says how.
func (j *Job) startTrial(w *record.Writer, setup plan.Setup) (first *eventlog.Event, err error) {
	watch := &engine.Watch{Rules: setup.Rules}
	var origin *eventlog.Origin
	var commands []engine.Command
	switch {
	case setup.Fork != nil:
		first = &eventlog.Event{Tool: calls.ForkName, Arguments: setup.Fork.Arguments}
		origin = &eventlog.Origin{Run: setup.Reruns, Seq: setup.Reruns}
		commands = []engine.Command{&engine.Load{State: setup.Fork.State, Config: &setup.Config}, &engine.Branch{}}
	case j.startsWithCall():
		first = j.eventFor(0)
		commands = []engine.Command{&engine.Configure{Config: setup.Config.Template()}, j.plan.Calls[0].Command}
	default:
		first = &eventlog.Event{Tool: calls.Configure.Name, Arguments: `{"config":` + string(setup.Config.JSON()) + "}"}
		commands = []engine.Command{&engine.Configure{Config: setup.Config.Template()}}
	}
	for _, command := range commands {
		if _, err := w.Sim.Apply(command, watch); err != nil {
			return nil, err
		}
	}
	w.StartRun(first, j.caller.Build)
	first.Start.Batch, first.Start.Origin = j.batch, origin
	w.Stamp(first)
	w.Advance(first)
	return first, nil
}

func (j *Job) startsWithCall() bool {
	return len(j.plan.Calls) > 0 && engine.StartsRun(j.plan.Calls[0].Command)
}

// makeCalls goes on from the trial's first event to its last.
func (j *Job) makeCalls(w *record.Writer, t *recording, interrupted func(int) error) error {
	all := j.plan.Calls
	next := func(place int) int { return j.plan.Next(place, w.Sim.State().Latch != nil) }
	made := 0
	if j.startsWithCall() {
		made = 1
	}
	for place := next(made); place < len(all); place = next(place + 1) {
		e := j.eventFor(place)
		w.Sim.RefuseVectors(all[place].UnknownOrders)
		outcome, err := w.Apply(j.store, e, all[place].Command, nil, interrupted)
		if err != nil {
			if cancelled := interrupted(0); cancelled != nil || stopsBatch(err) {
				return cmp.Or(cancelled, err)
			}
			record.SetError(e, record.ErrorText(err))
		}
		if err == nil && e.Tape == nil && next(place+1) == len(all) && !w.Sim.Model.MayEndUnstored(w.Sim.State().Steps-w.StartSteps(), true) {
			w.Checkpoint(e) // another engine can compare the trial's last state only if it is stored, as it is on a tape
		}
		w.Stamp(e)
		w.Advance(e)
		if err := t.add(j.store, e); err != nil {
			return err
		}
		t.noteGuards(w.Sim, all[place].Command, outcome)
		if made++; err != nil {
			break
		}
	}
	if made < len(all) { // a rerun needs the calls that the trial did not reach
		first := t.events[0]
		first.Trial.Calls, first.Code = j.allCalls, j.code
		if j.arguments == nil {
			first.Trial.Calls = first.Attach(j.plan.CallsJSON())
		}
	}
	t.events[len(t.events)-1].Final = true
	return nil
}

// stopsBatch reports whether a call's error says nothing about its trial. As a result, it would count against the study for good.
func stopsBatch(err error) bool {
	return errors.Is(err, record.ErrCheckpointLost) || errors.Is(err, cpython.ErrMachine) || errors.Is(err, engine.ErrOtherOrder)
}

func (t *recording) noteGuards(sim *engine.Sim, command engine.Command, outcome engine.Outcome) {
	if guarded, isGuarded := command.(*engine.StepGuarded); isGuarded {
		t.guardNotes = append(t.guardNotes, sim.GuardNotes(guarded.BodyName)...)
	}
	if outcome.Result != nil {
		for _, body := range outcome.Result.Guarded {
			t.guardNotes = append(t.guardNotes, sim.GuardNotes(body)...)
		}
	}
}

func (j *Job) eventFor(place int) *eventlog.Event {
	call := j.plan.Calls[place]
	if j.arguments == nil {
		return &eventlog.Event{Tool: call.Tool, Arguments: string(call.Arguments)}
	}
	return &eventlog.Event{Tool: call.Tool, ArgumentsBlob: j.arguments[place]}
}

// result is how the trial ended, once its events are written.
func (t *recording) result(log *eventlog.Log) *study.Trial {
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
