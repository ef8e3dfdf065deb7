// Package audit checks that a record agrees with itself, as it would under any engine.
// It compiles no model and takes no step: package replay checks the physics.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// Audit is what the checks that need no physics could not settle, in a log that passed them.
type Audit struct {
	record.Unproven
	// Backward lists the first events whose time is before that of the event before them.
	Backward      []uint64 `json:"time_runs_backward_at,omitempty"`
	BackwardCount int      `json:"time_runs_backward,omitzero"`
}

// Findings says what the audit showed, and what it left open.
func (a *Audit) Findings() []string {
	lines := []string{"arguments, configs, checkpoints, trips and replies agree with each other; replay checks the physics"}
	if a.BackwardCount > 0 {
		lines = append(lines, fmt.Sprintf("time runs backward at %s, first at event %d: "+
			"the clock was set back, or the times were changed",
			wording.Count(a.BackwardCount, "event"), a.Backward[0]))
	}
	return append(lines, a.Unproven.Findings()...)
}

// Check audits a scope. The error for the earliest event that fails is an *eventlog.Damage.
func Check(ctx context.Context, r *record.Reader, scope record.Scope) (*Audit, error) {
	runs, err := r.RunsIn(scope)
	if err != nil {
		return nil, err
	}
	return check(ctx, r, runs, r.EventsIn(scope, runs))
}

// CheckAlong is Check of the whole log, in one pass with another reader of it. read must pass on every event,
// in order. It is called once, whatever the audit finds, and its error comes before the audit's.
func CheckAlong(ctx context.Context, r *record.Reader, read func(visit func(*eventlog.Event)) error) (*Audit, error) {
	runs, err := r.RunsIn(record.Scope{})
	if err != nil {
		return nil, cmp.Or(read(func(*eventlog.Event) {}), err)
	}
	var readErr error
	result, err := check(ctx, r, runs, func(yield func(*eventlog.Event, error) bool) {
		wanted := true
		readErr = read(func(e *eventlog.Event) { wanted = wanted && yield(e, nil) })
	})
	return result, cmp.Or(readErr, err)
}

func check(ctx context.Context, r *record.Reader, runs []*eventlog.Run, events iter.Seq2[*eventlog.Event, error]) (*Audit, error) {
	a := &auditJob{Reader: r}
	a.damage, _ = errors.AsType[*eventlog.Damage](record.CheckRulesAdvance(runs))
	group, ctx := errgroup.WithContext(ctx)
	queues := make([]chan []*eventlog.Event, r.Workers(runs...))
	for i := range queues {
		queues[i] = make(chan []*eventlog.Event, 4)
		group.Go(func() error { return a.work(ctx, queues[i]) })
	}
	group.Go(func() error { return a.note(a.deal(ctx, events, runs, queues)) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if a.damage != nil {
		return nil, a.damage
	}
	if a.newer != nil {
		return nil, a.newer
	}
	return &a.result, a.result.Find(r, runs)
}

type auditJob struct {
	*record.Reader

	mu     sync.Mutex
	damage *eventlog.Damage
	// newer is set if a run holds something of a later release, and could be checked only up to there.
	newer  error
	result Audit
}

// note keeps the earliest damage, and returns any other error.
func (a *auditJob) note(err error) error {
	if err == nil {
		return nil
	}
	damage, damaged := errors.AsType[*eventlog.Damage](err)
	if !damaged && !errors.Is(err, engine.ErrNewer) {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !damaged {
		a.newer = cmp.Or(a.newer, err)
	} else if a.damage == nil || damage.Seq < a.damage.Seq {
		a.damage = damage
	}
	return nil
}

// deal gives all the events of a run to one queue, in order, and checks the others itself.
func (a *auditJob) deal(
	ctx context.Context, events iter.Seq2[*eventlog.Event, error], runs []*eventlog.Run, queues []chan []*eventlog.Event,
) (err error) {
	const handSize = 128 // events go in hands, since each send may wake a thread
	hands := make([][]*eventlog.Event, len(queues))
	send := func(to int) error {
		select {
		case queues[to] <- hands[to]:
			hands[to] = make([]*eventlog.Event, 0, handSize)
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	defer func() {
		for i, queue := range queues {
			err = cmp.Or(err, send(i)) // also after damage, since these events may have an earlier one
			close(queue)
		}
	}()
	previous := &eventlog.Event{}
	for e, err := range events {
		if err != nil {
			return err
		}
		if e.Seq > previous.Seq && e.Micros < previous.Micros {
			if a.result.BackwardCount++; len(a.result.Backward) < record.MaxFindings {
				a.result.Backward = append(a.result.Backward, e.Seq)
			}
		}
		previous = e
		if e.Run == 0 {
			if err := record.CheckOutside(a.Log, e); err != nil {
				return err
			}
			continue
		}
		index, _ := slices.BinarySearchFunc(runs, e.Run, func(run *eventlog.Run, number uint64) int {
			return cmp.Compare(run.Number, number)
		})
		to := index % len(queues)
		if hands[to] = append(hands[to], e); len(hands[to]) == handSize {
			if err := send(to); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *auditJob) work(ctx context.Context, hands <-chan []*eventlog.Event) error {
	open := map[uint64]*runAudit{}
	for hand := range hands {
		for _, e := range hand {
			if err := a.note(a.follow(ctx, open, e)); err != nil {
				return err
			}
		}
	}
	return nil
}

// follow checks a run's next event. It forgets the run after its last event, or one that fails.
func (a *auditJob) follow(ctx context.Context, open map[uint64]*runAudit, e *eventlog.Event) (err error) {
	run := open[e.Run]
	if e.Start != nil {
		run, err = beginAudit(a.Reader, e)
		open[e.Run] = run
	} else if run != nil {
		err = run.add(ctx, e)
	}
	if err != nil || run != nil && e.Seq == run.last {
		delete(open, e.Run)
	}
	return err
}
