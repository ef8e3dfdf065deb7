package recorder

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

// batchRun is one call's work on a batch: it runs trials on every core, and logs them in order.
type batchRun struct {
	call   *Call
	number uint64
	plan   *plan.Plan
	// model is a session that has only a model and its sources. Each trial takes a copy.
	model Session
	// pending lists the indexes of the trials to run.
	pending []int
	view    study.View

	// arguments names each call's blob, and allCalls the list of them, unless there is only one trial.
	arguments []content.Hash
	allCalls  content.Hash
	// window bounds how many trials wait for an earlier one.
	window            chan struct{}
	wantsDescriptions atomic.Bool

	mu sync.Mutex
	// started and written are places in pending, as the keys of waiting are.
	started, written int
	waiting          map[int]*trial
	// results and tally have the trials of earlier calls too.
	results        []*study.Trial
	tally          *eventlog.Tally
	describedBytes int
	warnedOfConfig bool
}

// shareArguments stores each call's arguments with an event, once for all the trials' events to name.
func (b *batchRun) shareArguments(e *eventlog.Event) {
	if b.plan.Study.Size == 1 {
		return
	}
	for _, call := range b.plan.Calls {
		b.arguments = append(b.arguments, e.Attach(call.Arguments))
	}
	if len(b.plan.Calls) > 1 {
		b.allCalls = e.Attach(b.plan.CallsJSON())
	}
}

// runTrials returns once the trials that finished are in the log, also after an error.
func (b *batchRun) runTrials() error {
	workers := min(runtime.GOMAXPROCS(0), len(b.pending), engine.SimsAtOnce(b.model.Model.StateBytes()))
	b.window, b.waiting = make(chan struct{}, 32*workers), map[int]*trial{}
	b.view.Described = map[int][]byte{}
	b.wantsDescriptions.Store(len(b.view.Include) > 0)
	group, ctx := errgroup.WithContext(b.call.Context())
	for range workers {
		group.Go(func() error { return b.work(ctx) })
	}
	err := group.Wait()
	for _, place := range slices.Sorted(maps.Keys(b.waiting)) {
		if writeErr := b.write(b.waiting[place]); writeErr != nil {
			return errors.Join(err, writeErr)
		}
	}
	return err
}

func (b *batchRun) work(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = internalError(b.call.request.Tool, cause)
		}
	}()
	sim, err := engine.NewSim(b.model.Model.Model, engine.Config{})
	if err != nil {
		return err
	}
	defer sim.Close()
	var yield yielder
	interrupted := func(int) error {
		yield.yieldIfDue()
		return context.Cause(ctx)
	}
	for {
		select {
		case b.window <- struct{}{}:
		case <-ctx.Done():
		}
		place, more := b.next()
		if !more {
			return nil
		}
		if err := interrupted(0); err != nil {
			return err
		}
		finished, err := b.runTrial(sim, b.pending[place], place < plan.Sampled, interrupted)
		if err == nil {
			err = b.deliver(place, finished)
		}
		if err != nil {
			return err
		}
	}
}

// next takes a place in pending. The first is taken however late it is, so that every call gets on.
func (b *batchRun) next() (place int, more bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	limit := b.view.MaxSeconds
	late := limit != nil && b.started > 0 && time.Since(b.call.began).Seconds() >= *limit
	if late || b.started == len(b.pending) {
		return 0, false
	}
	b.started++
	return b.started - 1, true
}

// deliver logs the trial, and those after it, if all before it are logged. So run numbers do not depend on timing.
func (b *batchRun) deliver(place int, finished *trial) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.waiting[place] = finished; b.waiting[b.written] != nil; b.written++ {
		if err := b.write(b.waiting[b.written]); err != nil {
			clear(b.waiting)
			return err
		}
		delete(b.waiting, b.written)
		<-b.window
	}
	return nil
}

// write does not wait for a sync: the call's own event does, before any reply.
func (b *batchRun) write(finished *trial) error {
	if err := b.call.recorder.store.Write(finished.events...); err != nil {
		return err
	}
	result := finished.result(b.call.recorder.store.Committed())
	b.results = append(b.results, result)
	b.tally.Add(result.Status, result.Outcome, 1)
	b.keepNotes(finished)
	if b.describedBytes < b.view.Bound() {
		b.view.Described[finished.index] = finished.described
		b.describedBytes += len(finished.described)
	} else {
		b.wantsDescriptions.Store(false)
	}
	b.call.Progress(int64(b.tally.Finished()), int64(b.size()))
	return nil
}

func (b *batchRun) size() int { return len(b.plan.Indexes) }

// keepNotes takes the config's from the first trial that has any, and each different one about a guard.
func (b *batchRun) keepNotes(finished *trial) {
	if !b.warnedOfConfig {
		for _, note := range finished.configNotes {
			b.warn(fmt.Sprintf("trial %d, and perhaps others: %s", finished.index, note))
			b.warnedOfConfig = true
		}
	}
	for _, note := range finished.guardNotes {
		b.warn(note)
	}
}

func (b *batchRun) warn(note string) {
	const mostWarnings, mostBytes, replyBytesForEach = 6, 400, 1000
	note = args.ClipTo(note, mostBytes)
	hasRoom := len(b.view.Warnings) < min(mostWarnings, b.view.Bound()/replyBytesForEach)
	if hasRoom && !slices.Contains(b.view.Warnings, note) {
		b.view.Warnings = append(b.view.Warnings, note)
	}
}
