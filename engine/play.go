package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Play does again what a script did, from its tape and without the script. Like a Step, it can stop at any step and
// go on from there. Its outcome has no Result. The tape of a script that failed ends with a ScriptFailure.
//
// Each checkpoint, trip and peak that it passes must be the tape's, or the error is a *tape.Mismatch, unless its watch has a Follower.
// It is safe on any tape. It belongs to one goroutine at a time, and to one model.
type Play struct {
	index  *content.Tape
	reader *tape.Reader
	names  *tape.Names
	states stateOps
	// components is nil until a raw operation has been played.
	components map[string]mujoco.Component
}

// NewPlay reads nothing yet.
func NewPlay(index *content.Tape, blobs tape.Blobs) *Play {
	return &Play{index: index, reader: tape.NewReader(index, blobs)}
}

// tapePlace is the operation inside which, or before which, a Play has stopped.
type tapePlace struct {
	tape.Place
	// sofar has the steps and the loads up to the stop.
	sofar Outcome
}

func midwayOnTape(place tape.Place, sofar Outcome) *Midway {
	return &Midway{Taken: sofar.Taken, Peak: sofar.Peak, WatchedPeak: sofar.WatchedPeak, onTape: &tapePlace{place, sofar}}
}

// next reads an operation of a tape that should be of this model.
func (p *Play) next(model *Model) (*tape.Op, error) {
	if p.names == nil {
		// Without checkpoints, a few bytes could claim years of steps.
		if p.index.Steps > MaxSteps+1 && p.index.Every > max(MaxSteps, model.CheckpointSpacing()) {
			return nil, tape.Invalidf("it claims %d steps, and only every %d a checkpoint", p.index.Steps, p.index.Every)
		}
		p.names = new(model.tapeNames())
	}
	op, err := p.reader.Next()
	if err != nil {
		return nil, err
	}
	return op, p.reader.CheckNames(*p.names)
}

// Jump puts a simulation in the state of the tape's checkpoint at a step, and returns the Watch.Resume for going on.
// Like any checkpoint, the state is proven only by playing on to the next. f is nil unless another engine wrote the tape.
func (p *Play) Jump(s *Sim, step int64, f *Follower) (*Midway, error) {
	if err := p.reader.MoveToCheckpoint(step); err != nil {
		return nil, err
	}
	op, err := p.next(s.Model)
	if err != nil {
		return nil, err
	}
	state, components, err := stateOn(op)
	if err != nil {
		return nil, err
	}
	if f != nil {
		state, err = s.Fit(state, Layout{MuJoCo: f.MuJoCo, Components: components})
	}
	if err == nil {
		_, err = s.Apply(&Load{State: state}, nil)
	}
	sofar := loadsOn(op)
	if sofar.Taken = int(step); err != nil || f != nil {
		return midwayOnTape(p.reader.Place(), sofar), unloadable(step, err)
	}
	// Saving the state again shows whether its parts had the names and the sizes of this model's.
	return midwayOnTape(p.reader.Place(), sofar), p.compare(op, s, sofar)
}

// compare checks a checkpoint, or the operation that closes the tape, against the simulation.
func (p *Play) compare(recorded *tape.Op, s *Sim, sofar Outcome) error {
	if recorded.Kind.Closes() && !hasState(recorded) {
		s = nil
	}
	if mismatch := tape.Compare(int64(sofar.Taken), recorded, p.states.op(recorded.Kind, s, sofar)); mismatch != nil {
		return mismatch
	}
	return nil
}

// player is one application of a Play.
type player struct {
	*Play
	sim   *Sim
	watch *Watch
	// inner is the stepper's watch.
	inner      Watch
	sofar      Outcome
	untilPause int
	motion     motion
}

func (p *Play) apply(s *Sim, watch *Watch) (Outcome, error) {
	var start tapePlace
	if watch.Resume != nil {
		if watch.Resume.onTape == nil {
			return Outcome{}, errors.New("a program cannot go on from a checkpoint that is not its tape's")
		}
		start = *watch.Resume.onTape
	}
	if err := p.reader.MoveTo(start.Place); err != nil {
		return Outcome{}, err
	}
	r := &player{Play: p, sim: s, watch: watch, inner: Watch{Probe: watch.Probe, Follower: watch.Follower}, sofar: start.sofar}
	midway, err := r.run()
	r.sofar.Midway = midway
	return r.sofar, err
}

func (r *player) stopped() bool { return r.watch.StopAfter > 0 && r.sofar.Taken >= r.watch.StopAfter }

func (r *player) run() (*Midway, error) {
	for {
		place, firstStep := r.reader.Place(), int(r.reader.Step())
		if r.stopped() && !r.reader.AtCheckpoint() {
			return midwayOnTape(place, r.sofar), nil
		}
		op, err := r.next(r.sim.Model)
		if err != nil {
			return nil, err
		}
		if op.Kind.Closes() {
			return nil, r.close(op, nil)
		}
		err = r.do(op, r.sofar.Taken-firstStep)
		isWhole := int64(r.sofar.Taken) == r.reader.Step()
		switch {
		case IsFailure(err) && isWhole:
			return nil, r.failAtEnd(err)
		case err != nil:
			return nil, err
		case r.stopped() && (!isWhole || op.Kind == tape.Steps):
			return midwayOnTape(place, r.sofar), nil
		}
	}
}

// failAtEnd judges a failure of the physics that came after all of an operation's steps: the tape may well end with it.
func (r *player) failAtEnd(failure error) error {
	op, err := r.next(r.sim.Model)
	if err != nil || op.Kind != tape.Fail {
		return cmp.Or(err, failure)
	}
	return r.close(op, failure)
}

func (r *player) close(op *tape.Op, failure error) error {
	if err := r.reach(op); err != nil || op.Kind == tape.End {
		return err
	}
	return &ScriptFailure{Message: "its tape ends in a failure", Cause: failure}
}

// reach compares a checkpoint, or the operation that closes the tape.
func (r *player) reach(op *tape.Op) error {
	if f := r.watch.Follower; f != nil {
		return f.anchorOn(r.sim, op, r.sofar)
	}
	return r.compare(op, r.sim, r.sofar)
}

// do applies an operation, of which some steps may be done already.
func (r *player) do(op *tape.Op, done int) error {
	var command Command
	var err error
	switch op.Kind {
	case tape.Steps, tape.OpenSteps:
		return r.step(op, done)
	case tape.RawSteps, tape.SecondHalf, tape.ControlledStep:
		return r.rawStep(op, done)
	case tape.Checkpoint:
		return r.reach(op)
	case tape.Edit:
		command, err = editOn(op)
	case tape.Acknowledge:
		command = &Acknowledge{Reason: textOn(op)}
	default:
		return r.pause(0) // a mark or a record does nothing to the physics
	}
	if err != nil {
		return err
	}
	if _, err = command.apply(r.sim, &r.inner); err != nil && !IsFailure(err) {
		return r.refused(err)
	}
	return cmp.Or(err, r.pause(0))
}

// refused is the error for an operation that a script could not have done.
func (r *player) refused(cause error) error {
	if errors.Is(cause, ErrNewer) {
		return cause
	}
	return tape.Invalidf("at step %d of the call, %v", r.sofar.Taken, cause)
}

// pause lets the caller cancel now and then. It counts an operation as at least one step.
func (r *player) pause(steps int) error {
	if r.untilPause -= max(steps, 1); r.untilPause > 0 || r.watch.Pause == nil {
		return nil
	}
	r.untilPause = r.watch.stepsBetweenPauses(r.sim.Model)
	return r.watch.Pause(r.sofar.Taken, nil)
}

// step uses the stepper's own instrument and advance, so that a tape is measured just as its script was.
func (r *player) step(op *tape.Op, done int) error {
	s, m, stepper := r.sim, &r.motion, &r.sim.scratch.stepper
	if err := cmp.Or(m.read(s, op), s.CheckLatch()); err != nil {
		return r.refused(err)
	}
	stepper.scheduled, stepper.schedule.conditions, stepper.schedule.movesMocap = nil, stepper.schedule.conditions[:0], m.movesMocap
	stepper.sim, stepper.guard, stepper.watch = s, m.guard, &r.inner
	stepper.outcome = Outcome{Guarded: m.guard != noGuard}
	stepper.setUpInstrument()
	if f := r.watch.Follower; f != nil {
		f.Ending = Ending{s.steps + int64(op.Steps-done), m.trips}
	}
	if m.movesMocap && m.rampSteps == 0 {
		stepper.first = stepper.schedule.appendInputs(stepper.first[:0], s)
		if nu := s.Model.NU; !slices.Equal(stepper.first[nu:], m.to[nu:]) {
			r.watch.Probe.noteChange(true)
		}
	}
	for {
		stretch := mujoco.Stretch{
			Steps: min(op.Steps-done, r.watch.stepsBetweenPauses(s.Model)), From: m.from, To: m.to, MovesMocap: m.movesMocap,
			RampDone: m.rampDone + done, RampSteps: m.rampSteps,
		}
		untilStop := r.watch.StopAfter - r.sofar.Taken
		stops := r.watch.StopAfter > 0 && untilStop <= stretch.Steps
		if stops {
			stretch.Steps = untilStop
		}
		isLast := done+stretch.Steps == op.Steps
		stretch.Finish = isLast && !stops && op.Kind == tape.Steps
		stepper.outcome.Taken = 0
		err := stepper.advanceOnRecord(stretch, m.pushes, 0, 0)
		r.sofar.add(stepper.outcome)
		done += stepper.outcome.Taken
		if err == nil && (stretch.Finish || stepper.outcome.Tripped) {
			err = r.checkTrip(stretch.Finish && done == op.Steps)
		}
		if err = cmp.Or(err, r.pause(stretch.Steps)); err != nil || stops || isLast {
			return err
		}
	}
}

// checkTrip compares the guard's verdict with the tape's, which can have a trip only at an operation's last measurement.
func (r *player) checkTrip(isLast bool) error {
	m, stepper := &r.motion, &r.sim.scratch.stepper
	step, force := int64(r.sofar.Taken), stepper.progress.Force
	switch tripped := stepper.outcome.Tripped; {
	case tripped && (!isLast || !m.trips):
		return &tape.Mismatch{Step: step, Problem: fmt.Sprintf("the guard trips with %v N, and on its tape it does not", force)}
	case m.trips && !tripped:
		return &tape.Mismatch{Step: step, Problem: fmt.Sprintf("the guard trips on its tape, and with %v N it does not", force)}
	case tripped && r.watch.Follower != nil:
		r.watch.Follower.CompareForce("a trip's force_N", m.tripN, force)
		r.sim.latch = &Latch{r.sim.Model.Bodies.Names[m.guard.body], math.Abs(m.guard.limitN), m.tripN}
	case tripped && force != m.tripN:
		return &tape.Mismatch{Step: step, Field: partTrip, Recorded: m.tripN, Replayed: force}
	case tripped:
		r.sim.latch = &Latch{r.sim.Model.Bodies.Names[m.guard.body], math.Abs(m.guard.limitN), force}
	}
	return nil
}
