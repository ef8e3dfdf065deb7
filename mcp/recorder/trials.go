package recorder

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// trialID matches the session ids that runTrial gives.
var trialID = regexp.MustCompile(`^trial-\d+\.\d+$`)

// Study is a batch of trials: the same calls, under many configs.
type Study struct {
	Count  int
	Recipe func(trial int) engine.Recipe
	// Calls may start with a reset, to a keyframe. The others must not start a run.
	Calls []StudyCall
	// Describe, if not nil, says something of a trial's final state. It is called on many goroutines.
	Describe func(*engine.Sim) ([]byte, error)
	// Warn is told of the first friction that cannot take effect, among the first trials'.
	Warn func(trial int, note string)
	// Report receives each finished trial once it is in the log, in input order, one at a time.
	Report func(Trial)
}

// StudyCall is one of the calls that every trial makes.
type StudyCall struct {
	Tool      string
	Arguments []byte
	Command   engine.Command
}

// Trial is a finished trial. Run is nil if it could not even start.
type Trial struct {
	Index       int
	Run         *eventlog.Run
	Description []byte
	// Err is why it stopped, if not at a trip or at its end.
	Err error

	events []*eventlog.Event
}

// Run runs the study on the model of the call's session, which it leaves untouched, using every
// core. Each trial is a run of its own. It returns the batch's number, which is 0 if nothing ran.
// After a cancellation the trials that had finished are in the log.
func (study *Study) Run(c *Call) (batch uint64, err error) {
	c.KeepOutOfRun()
	b := &batchRun{Study: study, call: c, waiting: map[int]*Trial{}}
	if err := b.check(); err != nil {
		return 0, err
	}
	if err := b.shareArguments(); err != nil {
		return 0, err
	}
	if b.number, err = c.RecordIntent(); err != nil {
		return 0, err
	}
	workers := min(runtime.GOMAXPROCS(0), study.Count)
	// Trials reach the log in input order, so that run numbers do not depend on timing. This bounds how many wait.
	b.window = make(chan struct{}, 32*workers)
	group, ctx := errgroup.WithContext(c.Context())
	for range workers {
		group.Go(func() error { return b.work(ctx) })
	}
	err = group.Wait()
	for ; b.written < study.Count && len(b.waiting) > 0; b.written++ {
		if trial := b.waiting[b.written]; trial != nil {
			if writeErr := b.write(trial); writeErr != nil {
				return b.number, errors.Join(err, writeErr)
			}
		}
	}
	return b.number, err
}

type batchRun struct {
	*Study
	call      *Call
	number    uint64
	arguments []content.Hash
	window    chan struct{}

	mu               sync.Mutex
	started, written int
	waiting          map[int]*Trial
}

// check refuses, before anything runs, what would fail for any reason but the physics.
func (b *batchRun) check() error {
	model := b.call.session.model.Model
	for i := range b.Count {
		config, _, err := b.Recipe(i).Draw()
		if err == nil {
			err = model.CheckConfig(config)
		}
		if err != nil {
			return fmt.Errorf("trial %d: %w", i, err)
		}
	}
	sim, err := engine.NewSim(model, engine.Config{})
	if err != nil {
		return err
	}
	defer sim.Close()
	for i, call := range b.Calls {
		_, err := sim.Apply(call.Command, &engine.Watch{DryRun: true})
		if err != nil && !engine.IsFailure(err) {
			return fmt.Errorf("calls[%d]: %w", i, err)
		}
	}
	const sampled = 20
	for i := range min(b.Count, sampled) {
		if err := sim.Amend(b.config(i)); err != nil {
			return err
		}
		if notes := sim.Warnings(); len(notes) > 0 {
			b.Warn(i, notes[0])
			break
		}
	}
	return nil
}

// config is a trial's, once check has shown that it can be drawn.
func (b *batchRun) config(trial int) engine.Config {
	config, _, _ := b.Recipe(trial).Draw()
	return config
}

// shareArguments stores each call's arguments once, for all the trials' events to name.
func (b *batchRun) shareArguments() error {
	blobs := make([]eventlog.Blob, len(b.Calls))
	for i, call := range b.Calls {
		blobs[i] = eventlog.Blob{Hash: content.Sum(call.Arguments), Data: call.Arguments}
		b.arguments = append(b.arguments, blobs[i].Hash)
	}
	return b.call.recorder.store.PutBlobs(blobs)
}

func (b *batchRun) work(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = internalError(b.call.request.Tool, cause)
		}
	}()
	sim, err := engine.NewSim(b.call.session.model.Model, engine.Config{})
	if err != nil {
		return err
	}
	defer sim.Close()
	for {
		index, err := b.next(ctx)
		if err != nil || index >= b.Count {
			return err
		}
		trial := b.runTrial(ctx, sim, index)
		if errors.Is(trial.Err, errTrialCancelled) {
			return context.Cause(ctx)
		}
		if trial.Err != nil && !engine.IsFailure(trial.Err) {
			return trial.Err // the store's trouble, not this trial's
		}
		if err := b.deliver(trial); err != nil {
			return err
		}
	}
}

func (b *batchRun) next(ctx context.Context) (int, error) {
	select {
	case b.window <- struct{}{}:
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.started++; b.started > b.Count {
		return b.Count, nil
	}
	return b.started - 1, context.Cause(ctx)
}

var errTrialCancelled = errors.New("the trial was cancelled")

func (b *batchRun) runTrial(ctx context.Context, sim *engine.Sim, index int) *Trial {
	parent := b.call.session
	s := &Session{ID: fmt.Sprintf("trial-%d.%d", b.number, index), Sim: sim, model: parent.model, source: parent.source, sources: parent.sources}
	interrupted := func(int) error {
		if ctx.Err() != nil {
			return errTrialCancelled
		}
		return nil
	}
	trial, config := &Trial{Index: index}, b.config(index)
	first, next := &eventlog.Event{Tool: calls.Configure.Name, Arguments: `{"config":` + string(config.JSON()) + `}`}, 0
	_, trial.Err = sim.Apply(&engine.Configure{Config: config.Recipe()}, nil)
	if trial.Err == nil && len(b.Calls) > 0 && engine.StartsRun(b.Calls[0].Command) {
		first, next = b.eventFor(0), 1
		_, trial.Err = sim.Apply(b.Calls[0].Command, nil)
	}
	if trial.Err != nil {
		first.Session, first.IsError, first.Reply = s.ID, true, trial.Err.Error()
		trial.events = append(trial.events, first)
		return trial
	}
	s.startRun(first, b.call.recorder.build())
	first.Start.Batch = b.number
	add := func(e *eventlog.Event) {
		s.stamp(e)
		s.advance(e)
		trial.events = append(trial.events, e)
	}
	add(first)
	for stopped := false; next < len(b.Calls) && !stopped; next++ {
		e := b.eventFor(next)
		if _, trial.Err = s.apply(b.call.recorder.store, e, b.Calls[next].Command, nil, interrupted); trial.Err != nil {
			e.IsError, e.Reply = true, trial.Err.Error()
		}
		stopped = sim.State().Latch != nil || trial.Err != nil
		add(e)
	}
	trial.events[len(trial.events)-1].Final = true
	if b.Describe != nil {
		var err error
		trial.Description, err = b.Describe(sim)
		trial.Err = errors.Join(trial.Err, err)
	}
	return trial
}

func (b *batchRun) eventFor(call int) *eventlog.Event {
	return &eventlog.Event{Tool: b.Calls[call].Tool, ArgumentsBlob: b.arguments[call]}
}

// deliver logs the trial, and those after it, if all before it are logged.
func (b *batchRun) deliver(trial *Trial) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.waiting[trial.Index] = trial; b.waiting[b.written] != nil; b.written++ {
		if err := b.write(b.waiting[b.written]); err != nil {
			clear(b.waiting)
			return err
		}
		<-b.window
		b.call.Progress(int64(b.written+1), int64(b.Count))
	}
	return nil
}

// write does not wait for a sync: the batch's own event does, before any reply.
func (b *batchRun) write(trial *Trial) error {
	delete(b.waiting, trial.Index)
	trial.events[0].Client = b.call.request.Client
	if err := b.call.recorder.store.Write(trial.events...); err != nil {
		return err
	}
	if first := trial.events[0]; first.Start != nil {
		trial.Run = eventlog.NewRun(first)
		for _, e := range trial.events[1:] {
			trial.Run.Add(e)
		}
	}
	b.Report(*trial)
	return nil
}
