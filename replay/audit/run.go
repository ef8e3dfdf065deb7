package audit

import (
	"errors"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// runAudit follows as much of a run's state as its events tell.
type runAudit struct {
	*record.Reader
	first, previous *eventlog.Event
	last            uint64
	rules           engine.Rules
	recorder        *record.Build

	// latch has a force of NaN while no reply or checkpoint has told it.
	latch *engine.Latch
	// guarded names the bodies that count toward each event's peak.
	guarded []string
	// state is nil unless a checkpoint has the present one.
	state *engine.State
	text  *reply.Text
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
	a.rules, _ = record.RulesOf(first) // CheckFirst has read both
	a.recorder, _ = r.Build(first.Build)
	if first.Start.Origin != nil || first.Tool == calls.Restore.Name {
		saved, _ := record.ReadCheckpoint(r.Log, first, record.Point{Event: first, Checkpoint: first.Checkpoints[0]}) // any error comes again below
		if saved != nil {
			a.latch = saved.Latch
		}
	} else if first.Start.Steps != 0 {
		return nil, record.Altered(first, "it starts afresh, and carries %d steps over", first.Start.Steps)
	}
	if err := a.checkCheckpoints(first); err != nil {
		return nil, err
	}
	return a, a.checkReply(first, call, nil)
}

func (a *runAudit) add(e *eventlog.Event) (err error) {
	var call calls.Arguments
	var command engine.Command
	if !e.IsError || e.Failure {
		if call, err = record.Arguments(a.Log, e); err != nil {
			return err
		}
	}
	if call != nil && !e.IsError {
		command = call.Command()
	}
	if err := record.CheckForm(a.Log, a.first, e, call); err != nil {
		return err
	}
	if !e.Build.IsZero() {
		if a.recorder, err = a.BuildFrom(a.first, e); err != nil {
			return err
		}
	}
	if e.State != a.previous.State {
		a.state = nil
	}
	if err := a.follow(e, command); err != nil {
		return err
	}
	if err := a.checkCheckpoints(e); err != nil {
		return err
	}
	err = a.checkReply(e, call, command)
	a.previous = e
	return err
}

// follow checks an event's steps, guard and program against its command, and moves the latch on.
func (a *runAudit) follow(e *eventlog.Event, command engine.Command) error {
	taken := e.Step - a.previous.Step
	if _, isProgram := command.(*engine.Script); isProgram != (e.Program != nil) {
		return record.Altered(e, "it has a program's results, or else its call is a program, but not both")
	}
	switch command := command.(type) {
	case *engine.Step:
		return a.followSteps(e, stepsAsked(command.NSteps, command.Segments), command.Until != nil, nil)
	case *engine.StepGuarded:
		return a.followSteps(e, stepsAsked(command.NSteps, command.Segments), command.Until != nil, command)
	case *engine.Playback:
		asked := 0
		for _, span := range command.Spans {
			asked += span.NSteps
		}
		return a.followSteps(e, asked, false, nil)
	case *engine.Script:
		return a.followProgram(e)
	case *engine.Acknowledge:
		if a.latch == nil || e.State == a.previous.State {
			return record.Altered(e, "it acknowledges a stop, and the guard had not tripped")
		}
		a.latch = nil
	case nil:
		if e.State != a.previous.State {
			return record.Altered(e, "its call changes nothing, and its state hash is another")
		}
	}
	if taken != 0 || e.Guard != nil {
		return record.Altered(e, "its call takes no step, and it records steps or a peak")
	}
	return nil
}

func stepsAsked(steps *int, segments []engine.Segment) (total int) {
	for _, segment := range segments {
		total += segment.NSteps
	}
	if steps != nil && total == 0 {
		return *steps
	}
	return max(total, 1)
}

// followSteps takes a guard of nil for a call that has none.
func (a *runAudit) followSteps(e *eventlog.Event, asked int, mayStop bool, guard *engine.StepGuarded) error {
	taken, tripped := e.Step-a.previous.Step, e.Guard != nil && e.Guard.Tripped
	switch {
	case a.latch != nil:
		return record.Altered(e, "it steps while the guard is latched")
	case (e.Guard != nil) != (guard != nil || len(a.guarded) > 0), tripped && guard == nil:
		return record.Altered(e, "its peak or its trip is not one that its call can have")
	case taken < 0 || taken > int64(asked) || taken < int64(asked) && !tripped && !mayStop:
		return record.Altered(e, "it took %d of its %d steps, and nothing stopped it", taken, asked)
	case guard == nil:
		return nil
	}
	a.watch(guard.BodyName)
	peak, limit := a.ownPeak(e), math.Abs(guard.ForceLimit)
	if peak > e.Guard.PeakN || tripped && !(e.Guard.PeakN > limit) || !math.IsNaN(peak) && tripped != (peak > limit) {
		return record.Altered(e, "tripped is %v, with a peak of %v N and a limit of %v N", tripped, e.Guard.PeakN, limit)
	}
	if tripped {
		a.latch = &engine.Latch{Body: guard.BodyName, LimitN: limit, ForceN: peak}
	}
	return nil
}

func (a *runAudit) watch(body string) {
	if a.rules.PeakCoversEveryStep && !slices.Contains(a.guarded, body) {
		a.guarded = append(a.guarded, body)
	}
}

func (a *runAudit) followProgram(e *eventlog.Event) error {
	step, tripped := a.previous.Step, false
	for _, mark := range e.Program.Marks {
		if mark.Step < step || mark.Step > e.Step {
			return record.Altered(e, "its marks are not in order, or not within its steps")
		}
		step = mark.Step
		switch mark.Kind {
		case content.TripMark:
			if a.latch != nil || e.Guard == nil || !(mark.LimitN < mark.ForceN && mark.ForceN <= e.Guard.PeakN) {
				return record.Altered(e, "its trip at step %d, with %v N and a limit of %v N, does not fit its peak or the latch",
					step, mark.ForceN, mark.LimitN)
			}
			a.latch, tripped = &engine.Latch{Body: mark.Label, LimitN: mark.LimitN, ForceN: mark.ForceN}, true
		case content.AcknowledgeMark:
			if a.latch == nil {
				return record.Altered(e, "it acknowledges a stop at step %d, and the guard had not tripped", step)
			}
			a.latch = nil
		}
	}
	for _, body := range e.Program.Guarded {
		a.watch(body)
	}
	if tripped != (e.Guard != nil && e.Guard.Tripped) || e.Step < step || e.Step-a.previous.Step > engine.MaxSteps {
		return record.Altered(e, "its trip flag or its steps do not fit its marks")
	}
	return nil
}

func (a *runAudit) checkCheckpoints(e *eventlog.Event) error {
	step := a.previous.Step
	for _, checkpoint := range e.Checkpoints {
		saved, err := record.ReadCheckpoint(a.Log, a.first, record.Point{Event: e, Checkpoint: checkpoint})
		if err != nil && !errors.Is(err, engine.ErrOtherComponents) {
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
		if !sameLatch(a.latch, saved.Latch) {
			return record.Altered(e, "its state has the latch %q, and the run's trips and acknowledgements give %q", saved.Latch, a.latch)
		}
		if a.latch = saved.Latch; err == nil {
			a.state = &saved.State
		}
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
