package replay

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// The verdicts of a replay.
const (
	Identical       = "identical"
	Diverged        = "diverged"
	DifferentEngine = "different_engine"
)

// Scope chooses runs: one, those of a session, or if it is zero, all.
type Scope struct {
	Session string
	Run     uint64
	// Except leaves out some of the session's runs.
	Except map[uint64]bool
}

// Result is the outcome of a replay. Events and Steps count what was reproduced.
type Result struct {
	Verdict string `json:"verdict"`
	Runs    int    `json:"runs"`
	Events  int64  `json:"events"`
	Steps   int64  `json:"steps"`
	// External counts the events of work done outside the engine, which are neither repeated nor verified.
	External        int         `json:"external,omitzero"`
	FirstDivergence *Divergence `json:"first_divergence"`
}

// Replay re-executes runs and compares them with the record. The stretches between checkpoints run
// on all cores, and each must end in exactly the state from which the next begins. An altered
// event or blob is a divergence too. progress, if not nil, is told how many steps are done.
func (r *Replayer) Replay(ctx context.Context, scope Scope, progress func(done, total int64)) (*Result, error) {
	j := &job{Replayer: r, progress: progress, result: Result{Verdict: Identical}, checkedSources: map[content.Hash]bool{}}
	runs, err := r.runsIn(scope)
	if err == nil && scope.Session == "" && scope.Run == 0 {
		var external []*uint64
		external, err = eventlog.Collect(r.Log.Seqs(eventlog.EventQuery{External: true}))
		j.result.External = len(external)
	}
	if err = j.note(err); err != nil {
		return nil, err
	}
	j.result.Runs = len(runs)
	for _, run := range runs {
		j.totalSteps += run.Steps
	}
	group, ctx := errgroup.WithContext(ctx)
	stretches := make(chan stretch, 64)
	group.Go(func() error {
		defer close(stretches)
		for _, run := range runs {
			if err := j.note(j.divide(ctx, run, stretches)); err != nil {
				return err
			}
		}
		return nil
	})
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() error { return j.work(ctx, stretches) })
	}
	return &j.result, group.Wait()
}

func (r *Replayer) runsIn(scope Scope) ([]*eventlog.Run, error) {
	if scope.Run != 0 {
		run, err := r.Log.Run(scope.Run)
		if err != nil {
			return nil, err
		}
		return []*eventlog.Run{run}, nil
	}
	runs, err := eventlog.Collect(r.Log.Runs(eventlog.RunQuery{Session: scope.Session, Except: scope.Except}))
	if err == nil && len(runs) == 0 && scope.Session != "" {
		err = fmt.Errorf("session %q is %w; the history lists its runs", scope.Session, eventlog.ErrNotFound)
	}
	return runs, err
}

// stretch lies between two checkpoints of a run. The last one has no end.
type stretch struct {
	from point
	to   *point
}

type job struct {
	*Replayer
	progress       func(done, total int64)
	totalSteps     int64
	checkedSources map[content.Hash]bool

	mu     sync.Mutex
	result Result
}

// note keeps the earliest divergence, and returns any other error.
func (j *job) note(err error) error {
	d, diverged := errors.AsType[*Divergence](err)
	if damage, damaged := errors.AsType[*eventlog.Damage](err); damaged {
		d, diverged = Altered(damage), true
	}
	if !diverged {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if first := j.result.FirstDivergence; first == nil || d.Seq < first.Seq {
		j.result.FirstDivergence, j.result.Verdict = d, Diverged
		if d.EngineChange != "" {
			j.result.Verdict = DifferentEngine
		}
	}
	return nil
}

// settled reports whether a divergence is known that nothing from seq on can precede.
func (j *job) settled(seq uint64) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.result.FirstDivergence != nil && j.result.FirstDivergence.Seq <= seq
}

func (j *job) divide(ctx context.Context, run *eventlog.Run, stretches chan<- stretch) error {
	var from *point
	send := func(to *point) {
		if from != nil {
			select {
			case stretches <- stretch{*from, to}:
			case <-ctx.Done():
			}
		}
		from = to
	}
	defer send(nil) // also after an error: an earlier event may be bad too
	for e, err := range j.Log.Events(eventlog.EventQuery{Run: run.Number, WithCheckpoint: true, Range: eventlog.Range{To: run.Last}}) {
		if err == nil && e.Start != nil {
			err = j.checkSources(e)
		}
		if err != nil || ctx.Err() != nil || j.settled(e.Seq) {
			return errors.Join(err, context.Cause(ctx))
		}
		if e.Run != run.Number || from == nil && e.Start == nil {
			break
		}
		for _, checkpoint := range e.Checkpoints {
			send(&point{e, checkpoint})
		}
	}
	if from == nil {
		return &eventlog.Damage{Seq: run.Number, Problem: "the index has lost its checkpoint"}
	}
	return nil
}

// checkSources reads a run's model files from the log, even if a compiled copy makes them unnecessary here.
func (j *job) checkSources(first *eventlog.Event) error {
	if j.checkedSources[first.Start.Sources] {
		return nil
	}
	j.checkedSources[first.Start.Sources] = true
	if err := j.Log.CheckSources(first.Start.Sources); err != nil {
		return &eventlog.Damage{Seq: first.Seq, Problem: fmt.Sprintf("its model's files cannot be read (%v)", err)}
	}
	return nil
}

func (j *job) work(ctx context.Context, stretches <-chan stretch) error {
	var c *Cursor
	release := func() {
		if c != nil {
			c.Close()
		}
	}
	defer release()
	for s := range stretches {
		if j.settled(s.from.event.Seq) {
			continue
		}
		var err error
		if c == nil || c.Run.Number != s.from.event.Run {
			previous := c
			if c, err = j.Open(ctx, s.from.event.Run); previous != nil {
				previous.Close() // only now, so that a shared model stays loaded
			}
		}
		if err == nil {
			err = j.run(ctx, c, s)
		} else if ctx.Err() == nil {
			err = j.unopenable(s.from.event, err)
		}
		if err = j.note(err); err != nil {
			return err
		}
	}
	return nil
}

// unopenable turns a model that only another engine can compile into a divergence.
func (j *job) unopenable(e *eventlog.Event, cause error) error {
	if _, damaged := errors.AsType[*eventlog.Damage](cause); damaged || errors.Is(cause, engine.ErrNewer) {
		return cause
	}
	if change, err := engineChange(j.Log, e.Run, e.Run); err == nil && change != "" {
		return &Divergence{Seq: e.Run, Run: e.Run, Problem: cause.Error(), EngineChange: change}
	}
	return cause
}

func (j *job) run(ctx context.Context, c *Cursor, s stretch) error {
	c.meetFailures, c.events, c.steps = true, 0, 0
	defer j.count(c)
	if s.from.event.Start != nil {
		if err := j.checkStart(ctx, c); err != nil {
			return err
		}
		c.events++
	}
	if err := c.jump(s.from); err != nil {
		return err
	}
	if s.to == nil {
		return c.playTo(ctx, afterEvent(c.Run.Last))
	}
	if err := c.playTo(ctx, s.to.goal()); err != nil {
		return err
	}
	return c.compareCheckpoint(*s.to)
}

func (j *job) count(c *Cursor) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.result.Events, j.result.Steps = j.result.Events+c.events, j.result.Steps+c.steps
	if j.progress != nil {
		j.progress(j.result.Steps, j.totalSteps)
	}
}

// checkStart derives a run's first state anew, on a cursor that has not moved yet: from the model
// and the config, the first event's arguments, or a fork's origin if the log has it.
func (j *job) checkStart(ctx context.Context, c *Cursor) error {
	first := c.First
	command, err := Command(j.Log, first)
	if origin := first.Start.Origin; origin != nil {
		if _, err := j.Log.Run(origin.Run); origin.Store != "" || errors.Is(err, eventlog.ErrNotFound) {
			return nil
		}
		command, err = &engine.Branch{}, j.loadOrigin(ctx, c)
	}
	if err != nil {
		return err
	}
	if command == nil { // a load
		command = &engine.Reset{}
	}
	if _, err := c.Sim.Apply(command, &engine.Watch{Rules: &c.Rules}); err != nil {
		return c.diverged(first, "it now fails: "+err.Error())
	}
	if c.Sim.Config().Hash() != first.Start.ConfigHash {
		return c.diverged(first, "its config is not the one that it records")
	}
	return c.compareCheckpoint(point{first, first.Checkpoints[0]})
}

// loadOrigin puts a fork's cursor in the state that it was forked from.
func (j *job) loadOrigin(ctx context.Context, fork *Cursor) error {
	origin := fork.First.Start.Origin
	e, err := j.Log.Event(origin.Seq)
	if err != nil {
		return err
	}
	source, err := j.openAt(ctx, origin.Run, func(c *Cursor) error {
		if origin.Step < e.Step {
			return c.Seek(ctx, origin.Step)
		}
		return c.seekEvent(ctx, origin.Seq)
	})
	if err != nil {
		return err
	}
	defer source.Close()
	if _, err := fork.Sim.Apply(&engine.Load{State: source.Sim.StateUnder(fork.Sim.Config())}, nil); err != nil {
		return fork.diverged(fork.First, "its origin's state does not fit it: "+err.Error())
	}
	return nil
}
