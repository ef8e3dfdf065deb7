package engine

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// stepper runs a schedule. Each simulation has one, whose memory serves all its commands.
type stepper struct {
	schedule schedule
	// scheduled is the command that the schedule was made from.
	scheduled Command

	sim        *Sim
	watch      *Watch
	guard      guard
	instrument mujoco.Instrument
	// The inputs from before the command, and those before and after the present segment.
	first, from, to []float64
	progress        mujoco.Progress
	outcome         Outcome
	untilPause      int
}

// stepsBetweenPauses makes the cgo crossing negligible and keeps cancellation prompt.
func (w *Watch) stepsBetweenPauses(m *Model) int {
	return cmp.Or(w.PauseEvery, m.PauseSpacing())
}

// PauseSpacing is the usual number of steps between a command's pauses.
func (m *Model) PauseSpacing() int {
	switch {
	case m.NV > 200:
		return 8
	case m.NV > 16:
		return 64
	}
	return 256
}

func (r *stepper) run(s *Sim, g guard, watch *Watch) (Outcome, error) {
	if err := s.CheckLatch(); err != nil || watch.DryRun {
		return Outcome{}, err
	}
	r.sim, r.guard, r.watch, r.untilPause = s, g, watch, watch.stepsBetweenPauses(s.Model)
	r.outcome = Outcome{Guarded: g != noGuard}
	r.first = r.schedule.appendInputs(r.first[:0], s)
	if resume := watch.Resume; resume != nil {
		if resume.Taken < 0 || resume.Taken > r.schedule.steps || len(resume.FirstInputs) != len(r.first) {
			return Outcome{}, errors.New("the checkpoint does not fit its call")
		}
		r.outcome.Taken, r.outcome.Peak, r.outcome.WatchedPeak = resume.Taken, resume.Peak, resume.WatchedPeak
		copy(r.first, resume.FirstInputs)
	}
	r.setUpInstrument()
	err := r.runSegments()
	if r.outcome.Tripped {
		s.latch = &Latch{s.Model.Bodies.Names[g.body], math.Abs(g.limitN), r.progress.Force}
	}
	return r.outcome, err
}

func (r *stepper) setUpInstrument() {
	s, instrument := r.sim, &r.instrument
	instrument.Clear()
	if r.outcome.Guarded {
		instrument.Guard(s.bodyGroup(r.guard.body), r.guard.limitN)
		if s.rules.PeakCoversEveryStep && !slices.Contains(s.watched, r.guard.body) {
			s.watched = append(s.watched, r.guard.body)
		}
	}
	for _, body := range s.watched {
		if body != r.guard.body {
			instrument.Watch(s.bodyGroup(body))
			r.outcome.Watching = true
		}
	}
	r.watch.Probe.addChannels(s, instrument)
	for i := range r.schedule.conditions {
		c := &r.schedule.conditions[i]
		instrument.StopWhen(c.stopCondition(s, s.addChannel(instrument, c.signal.Channel)))
	}
}

// ended reports whether the command is over before its last step.
func (r *stepper) ended() bool {
	return r.outcome.Tripped || r.outcome.StoppedBy != "" || r.outcome.Midway != nil
}

func (r *stepper) runSegments() error {
	r.to = append(r.to[:0], r.first...)
	var previous segment
	end := 0
	for _, seg := range r.schedule.segments {
		end += seg.steps
		reached := end >= r.outcome.Taken
		if reached {
			r.from = append(r.from[:0], r.to...)
		}
		for _, change := range r.schedule.changes[previous.changes:seg.changes] {
			r.to[change.index] = change.value
		}
		if reached {
			r.watch.source.steer(r)
			if err := r.runSegment(seg, r.schedule.pushes[previous.pushes:seg.pushes], end); err != nil || r.ended() {
				return err
			}
		}
		previous = seg
	}
	return nil
}

// runSegment goes on until the command has taken end steps and measured the state there.
// Pauses and stops fall just after a step, where nothing has been measured yet.
func (r *stepper) runSegment(seg segment, pushes []push, end int) error {
	if nu := r.sim.Model.NU; !seg.ramp && !slices.Equal(r.from[nu:], r.to[nu:]) {
		r.watch.Probe.noteChange(true)
	}
	for {
		left := end - r.outcome.Taken
		stretch := mujoco.Stretch{From: r.from, To: r.to, MovesMocap: r.schedule.movesMocap}
		if seg.ramp {
			stretch.RampDone, stretch.RampSteps = seg.steps-left, seg.steps
		}
		left = r.stepsOnRecord(left)
		stretch.Steps = min(left, r.untilPause)
		untilStop := r.watch.StopAfter - r.outcome.Taken
		stops := r.watch.StopAfter > 0 && untilStop <= stretch.Steps
		if stops {
			stretch.Steps = max(untilStop, 0)
		}
		pauses := stretch.Steps == r.untilPause
		stretch.Finish = stretch.Steps == left && !stops && !pauses
		if err := r.advanceOnRecord(stretch, pushes, end, r.schedule.steps); err != nil || r.ended() || stretch.Finish {
			return err
		}
		if stops {
			r.outcome.Midway = r.midway()
			return nil
		}
		if err := r.pause(); err != nil {
			return err
		}
	}
}

func (r *stepper) advance(stretch *mujoco.Stretch, pushes []push) error {
	s, progress := r.sim, &r.progress
	for _, p := range pushes {
		if s.rules.MasslessCenterIsOrigin && s.actual().HasStrayCenter(p.body) {
			s.mj.ApplyWrenchAtOrigin(p.body, p.wrench)
		} else {
			s.mj.ApplyWrench(p.body, p.wrench)
		}
	}
	var visit mujoco.Visitor
	if r.watch.Probe != nil {
		visit = r.record
	}
	err := s.mj.Advance(stretch, &r.instrument, progress, visit)
	// A push lasts for its steps only, so no saved state holds one.
	s.mj.ForgetOrigins()
	for _, p := range pushes {
		s.mj.ApplyWrench(p.body, [6]float64{})
	}
	s.steps += int64(progress.Taken)
	r.untilPause -= progress.Taken
	r.outcome.Taken += progress.Taken
	r.outcome.Peak = max(r.outcome.Peak, progress.Peak)
	r.outcome.WatchedPeak = max(r.outcome.WatchedPeak, progress.WatchedPeak)
	r.outcome.Tripped = progress.Tripped
	if progress.Met > 0 {
		r.outcome.StoppedBy = r.schedule.conditions[progress.Met-1].name
	}
	if !stretch.Finish && !r.ended() {
		r.watch.Probe.noteChange(false)
	}
	return err
}

func (r *stepper) record(taken int, values []float64, last bool) {
	s := r.sim
	measurement := Measurement{Steps: s.steps + int64(taken)}
	measurement.Tripped = last && r.progress.Tripped && r.tripIsOnRecord(measurement.Steps)
	if r.outcome.Guarded {
		measurement.GuardedBody, measurement.LimitN = s.Model.Bodies.Names[r.guard.body], r.guard.limitN
	}
	if measurement.Tripped {
		measurement.Contact = s.hardestContact(r.guard.body)
	}
	r.watch.Probe.record(s, measurement, values)
}

func (r *stepper) midway() *Midway {
	return &Midway{
		Taken: r.outcome.Taken, Peak: r.outcome.Peak, WatchedPeak: r.outcome.WatchedPeak, FirstInputs: slices.Clone(r.first),
	}
}

func (r *stepper) pause() (err error) {
	if r.watch.Pause != nil {
		err = r.watch.Pause(r.outcome.Taken, func() []byte {
			checkpoint := Checkpoint{Midway: r.midway(), Layout: r.sim.layout()}
			r.sim.save(&checkpoint.State)
			return checkpoint.Pack()
		})
	}
	r.untilPause = r.watch.stepsBetweenPauses(r.sim.Model) // a script sets this anew in each pause
	return err
}
