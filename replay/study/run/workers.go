package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cores"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

// workers is what the goroutines that run a job's trials share.
type workers struct {
	// window has a token for each trial that has started and is not logged yet, which bounds their memory.
	window chan struct{}
	// wantsDescriptions turns false once the reply has no room for more of the cells that include asks for.
	wantsDescriptions atomic.Bool

	// mu also guards the job's results, tally and view while trials run.
	mu sync.Mutex
	// The first started of the pending trials have been given to a worker, and the first written are in the log.
	started, written int
	// waiting has, by place in pending, the trials that finished before an earlier one.
	waiting map[int]*recording
	// hasLostTrial says that one could not be logged.
	hasLostTrial   bool
	describedBytes int
	warnedOfConfig bool
}

// shareArguments stores each call's arguments with an event, once for all the trials' events to name.
func (j *Job) shareArguments(e *eventlog.Event) {
	if j.plan.Study.Size == 1 {
		return
	}
	for _, call := range j.plan.Calls {
		j.arguments = append(j.arguments, e.Attach(call.Arguments))
	}
	if len(j.plan.Calls) > 1 {
		j.allCalls = e.Attach(j.plan.CallsJSON())
	}
}

// runTrials runs the pending trials on every core. It returns once the trials that finished are in the log, also after an error.
func (j *Job) runTrials(ctx context.Context) error {
	count := min(cores.Count(), len(j.pending), engine.SimsAtOnce(j.model.StateBytes()))
	j.window, j.waiting = make(chan struct{}, 32*count), map[int]*recording{}
	j.view.Described = map[int][]byte{}
	j.wantsDescriptions.Store(len(j.view.Include) > 0)
	if count == cores.Count() {
		defer cores.BorrowSpare()()
	}
	group, ctx := errgroup.WithContext(ctx)
	for range count {
		group.Go(func() error { return j.work(ctx) })
	}
	err := group.Wait()
	if j.hasLostTrial { // those after it would be logged before it
		return err
	}
	for _, place := range slices.Sorted(maps.Keys(j.waiting)) {
		if writeErr := j.write(j.waiting[place]); writeErr != nil {
			return errors.Join(err, writeErr)
		}
	}
	return err
}

func (j *Job) work(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Printf("internal error in batch %d: %v\n%s", j.batch, cause, debug.Stack())
			err = fmt.Errorf("internal error (%v); please report this", cause)
		}
	}()
	sim, err := engine.NewSim(j.model.Model, configs.Config{})
	if err != nil {
		return err
	}
	defer sim.Close()
	var yield cores.Yielder
	interrupted := func(int) error {
		yield.IfDue()
		return context.Cause(ctx)
	}
	for {
		select {
		case j.window <- struct{}{}:
		case <-ctx.Done():
		}
		place, more := j.next()
		if !more {
			return nil
		}
		if err := interrupted(0); err != nil {
			return err
		}
		finished, err := j.runTrial(sim, j.pending[place], place < plan.Sampled, interrupted)
		if err == nil {
			err = j.deliver(place, finished)
		}
		if err != nil {
			return err
		}
	}
}

// next takes a place in pending. The first trial starts even after max_seconds, so that every call makes progress.
func (j *Job) next() (place int, more bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.started > 0 && j.isLate() || j.started == len(j.pending) {
		return 0, false
	}
	j.started++
	return j.started - 1, true
}

func (j *Job) isLate() bool {
	limit := cmp.Or(j.view.MaxSeconds, j.maxSeconds)
	return limit != nil && time.Since(j.caller.Began).Seconds() >= *limit
}

// deliver logs trials in the order of pending, so that run numbers do not depend on timing.
// A trial that finishes early waits, and is logged by the worker that fills the gap before it.
func (j *Job) deliver(place int, finished *recording) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for j.waiting[place] = finished; j.waiting[j.written] != nil; j.written++ {
		if err := j.write(j.waiting[j.written]); err != nil {
			clear(j.waiting)
			j.hasLostTrial = true
			return err
		}
		delete(j.waiting, j.written)
		<-j.window
	}
	return nil
}

// write does not wait for a sync: the call's own event does, before any reply.
func (j *Job) write(finished *recording) error {
	if err := j.store.Write(finished.events...); err != nil {
		return err
	}
	result := finished.result(j.store.Committed())
	result.AtEnd = finished.atEnd
	j.results = append(j.results, result)
	j.tally.Add(result.Status, result.Outcome, 1)
	j.keepNotes(finished)
	if j.describedBytes < j.view.Bound() {
		j.view.Described[finished.index] = finished.described
		j.describedBytes += len(finished.described)
	} else {
		j.wantsDescriptions.Store(false)
	}
	j.caller.Progress(int64(j.tally.Finished()), int64(j.size()))
	return nil
}

func (j *Job) size() int { return len(j.plan.Indexes) }

// keepNotes turns a trial's notes into warnings. Notes on the config are taken from only the first trial that has any.
func (j *Job) keepNotes(finished *recording) {
	if !j.warnedOfConfig {
		for _, note := range finished.configNotes {
			j.warn(fmt.Sprintf("trial %d, and perhaps others: %s", finished.index, note))
			j.warnedOfConfig = true
		}
	}
	for _, note := range finished.guardNotes {
		j.warn(note)
	}
}

func (j *Job) warn(note string) {
	const mostWarnings, mostBytes, replyBytesForEach = 6, 400, 1000
	note = args.ClipTo(note, mostBytes)
	hasRoom := len(j.view.Warnings) < min(mostWarnings, j.view.Bound()/replyBytesForEach)
	if hasRoom && !slices.Contains(j.view.Warnings, note) {
		j.view.Warnings = append(j.view.Warnings, note)
	}
}
