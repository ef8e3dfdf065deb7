package audit

import (
	"context"
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// runAudit follows as much of a run's state as its events tell.
type runAudit struct {
	*record.Reader
	first, previous *eventlog.Event
	last            uint64
	recorder        *record.Build

	loop   loopCall
	ledger record.Ledger
	// state is nil unless a checkpoint has the present one.
	state *engine.State
	text  *reply.Text
	// replyStart is how a reply names the run's session.
	replyStart string
}

func beginAudit(r *record.Reader, first *eventlog.Event) (*runAudit, error) {
	call, err := CheckFirst(r, first)
	if err != nil {
		return nil, err
	}
	summary, err := r.Log.Run(first.Seq)
	if err != nil {
		return nil, err
	}
	a := &runAudit{Reader: r, first: first, previous: first, last: summary.Last, text: reply.New(0)}
	a.ledger.Log, a.replyStart = r.Log, `{"session_id":"`+first.Session+`",`
	a.ledger.Rules, _ = record.RulesOf(first) // CheckFirst has read both
	a.recorder, _ = r.Build(first.Build)
	if record.KindOf(first).TakesOverState {
		saved, _ := record.ReadCheckpoint(r.Log, first, record.Point{Event: first, Checkpoint: first.Checkpoints[0]}) // any error comes again below
		if saved != nil {
			a.ledger.Latch = saved.Latch
		}
	} else if first.Start.Steps != 0 {
		return nil, record.Altered(first, "it starts afresh, and carries %d steps over", first.Start.Steps)
	}
	if err := a.checkCheckpoints(first); err != nil {
		return nil, err
	}
	return a, a.checkReply(record.KindOf(first), first, call, engine.Outcome{})
}

func (a *runAudit) add(ctx context.Context, e *eventlog.Event) (err error) {
	var call calls.Arguments
	var command engine.Command
	if !e.IsError || e.Failure {
		if call, err = a.loop.arguments(a.Log, e); err != nil {
			return err
		}
	}
	if call != nil && !e.IsError {
		command = call.Command()
	}
	kind := record.KindOf(e)
	if err := kind.CheckForm(a.Log, a.first, e, call); err != nil {
		return err
	}
	if before := a.recorder; !e.Build.IsZero() {
		if a.recorder, err = a.BuildFrom(a.first, e); err != nil {
			return err
		}
		if a.recorder.Engine != before.Engine && e.State != a.previous.State {
			a.takeOver(e)
		}
	}
	if e.State != a.previous.State {
		a.state = nil
	}
	wasLatched := a.ledger.Latch != nil
	outcome, err := a.ledger.Add(e, kind.Account(e, command))
	switch {
	case err != nil:
		return err
	case command == nil && e.State != a.previous.State:
		return record.Altered(e, "its call changes nothing, and its state hash is another")
	case wasLatched != (a.ledger.Latch != nil) && e.State == a.previous.State:
		return record.Altered(e, "it sets or clears the latch, and its state hash is the same")
	}
	if err := a.checkTape(ctx, e, record.CommandOf(call)); err != nil {
		return err
	}
	if err := a.checkCheckpoints(e); err != nil {
		return err
	}
	err = a.checkReply(kind, e, call, outcome)
	a.previous = e
	return err
}

// takeOver accepts the state of an event that changes the engine. After a kill, the new engine has simulated the steps
// since the last checkpoint again, and has its own bits for them and for the force of a trip. Replay compares those.
func (a *runAudit) takeOver(e *eventlog.Event) {
	previous := *a.previous
	previous.State, a.previous, a.state = e.State, &previous, nil
	if latch := a.ledger.Latch; latch != nil {
		a.ledger.Latch = &engine.Latch{Body: latch.Body, LimitN: latch.LimitN, ForceN: math.NaN()}
	}
}

func (a *runAudit) checkCheckpoints(e *eventlog.Event) error {
	step := a.previous.Step
	for _, checkpoint := range e.Checkpoints {
		saved, err := record.ReadCheckpoint(a.Log, a.first, record.Point{Event: e, Checkpoint: checkpoint})
		if err != nil {
			return err
		}
		if checkpoint.Step < step || checkpoint.Step > e.Step || !checkpoint.Midway && checkpoint.Step != e.Step {
			return record.Altered(e, "its checkpoint at step %d is out of place", checkpoint.Step)
		}
		step = checkpoint.Step
		if midway := saved.Midway; midway != nil {
			peak := max(midway.Peak, midway.WatchedPeak)
			if int64(midway.Taken) != step-a.previous.Step || peak > 0 && (e.Guard == nil || peak > e.Guard.PeakN) {
				return record.Altered(e, "its checkpoint at step %d, with a peak of %v N, does not fit its steps or its peak", step, peak)
			}
			continue
		}
		if !sameLatch(a.ledger.Latch, saved.Latch) {
			return record.Altered(e, "its state has the latch %q, and the run's trips and acknowledgements give %q", saved.Latch, a.ledger.Latch)
		}
		a.ledger.Latch, a.state = saved.Latch, &saved.State
	}
	return nil
}

func sameLatch(followed, saved *engine.Latch) bool {
	if followed == nil || saved == nil {
		return followed == saved
	}
	sameForce := followed.ForceN == saved.ForceN || math.IsNaN(followed.ForceN)
	return followed.Body == saved.Body && followed.LimitN == saved.LimitN && sameForce
}
