package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Script is a command that decides as it goes which other commands to apply. They count as one:
// nothing is hashed in between, and if the script fails they are all taken back.
// It always runs from its start to its end. To reach a step inside it, Play its tape.
type Script struct{ Runner Runner }

// Runner is what a Script does. It may be used on many goroutines.
type Runner interface {
	// Check reports what can be seen to be wrong before the first step.
	Check(Rules) error
	// Run must depend on nothing but what it reads through the driver.
	Run(*Driver) error
}

// Language is the version of the Python in which the run's programs are run.
func (r Rules) Language() int {
	if r.Version >= 3 {
		return 2
	}
	return 1
}

// ScriptFailure is the error of a script that began to run.
type ScriptFailure struct {
	Message string
	// Cause is the failure of the physics that ended the script, if one did.
	Cause error
}

func (f *ScriptFailure) Error() string { return f.Message }

func (f *ScriptFailure) Unwrap() error { return f.Cause }

// Result is what a script concluded. The marks' steps count from the script's start.
type Result struct {
	Outcome string
	Metrics []content.Metric
	Marks   []content.Mark
	Printed string
	// Guarded names the bodies that the script guarded, in order of first use.
	Guarded []string
	// Moved names what it placed, as the function of that name does.
	Moved []string
	// Writes is set only for a recorded script.
	Writes []content.Write
}

// MarksFrom gives the marks of a script that started at firstStep.
func (r *Result) MarksFrom(firstStep int64) []content.Mark {
	marks := slices.Clone(r.Marks)
	for i := range marks {
		marks[i].Step += firstStep
	}
	return marks
}

// Driver is a script's hold on the simulation. It writes all that the script does to the Watch's tape.
type Driver struct {
	// Sim may be read. It changes through Do alone.
	Sim *Sim
	// Result is for the script to fill in. The driver adds the marks.
	Result Result

	watch      *Watch
	inner      Watch
	outcome    Outcome
	taper      taper
	untilPause int
}

// ErrTooManySteps is in the error for a script that goes on past MaxSteps.
var ErrTooManySteps = fmt.Errorf("the limit of %d steps in one call is reached", MaxSteps)

// Taken is the number of steps so far.
func (d *Driver) Taken() int { return d.outcome.Taken }

// Refusal is the error for a command that changed nothing, after which the script may go on.
// Any other error from Do or Pause must end it.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Do applies a Step or a StepGuarded without segments, a SetState or an Acknowledge. It keeps none of the command's memory.
func (d *Driver) Do(command Command) (Outcome, error) {
	d.inner.StopAfter, d.inner.PauseEvery = MaxSteps+1-d.outcome.Taken, d.stepsToPause(d.outcome.Taken)
	d.taper.writeRecords()
	outcome, err := command.apply(d.Sim, &d.inner)
	if err != nil && !IsFailure(err) {
		if outcome.Taken == 0 {
			return outcome, Refusal{err}
		}
		return outcome, err
	}
	d.taper.command(command, outcome)
	d.count(command, outcome)
	d.untilPause -= outcome.Taken
	switch {
	case d.taper.err != nil:
		err = d.taper.err
	case err != nil:
	case outcome.Midway != nil:
		err = ErrTooManySteps
	case d.untilPause <= 0:
		err = d.Pause()
	}
	return outcome, err
}

// count adds what a command did to the script's outcome.
func (d *Driver) count(command Command, part Outcome) {
	d.Result.Moved = Moved(d.Result.Moved, command)
	d.outcome.add(part)
	if part.Tripped {
		latch := d.Sim.latch
		d.addMark(content.Mark{Kind: content.TripMark, Label: latch.Body, ForceN: latch.ForceN, LimitN: latch.LimitN})
	}
	switch command := command.(type) {
	case *Acknowledge:
		d.addMark(content.Mark{Kind: content.AcknowledgeMark, Label: command.Reason})
	case *StepGuarded:
		if !slices.Contains(d.Result.Guarded, command.BodyName) {
			d.Result.Guarded = append(d.Result.Guarded, command.BodyName)
		}
	}
}

// add counts the steps and the loads of one of a script's commands.
func (whole *Outcome) add(part Outcome) {
	whole.Taken += part.Taken
	whole.Guarded = whole.Guarded || part.Guarded
	whole.Tripped = whole.Tripped || part.Tripped
	whole.Watching = whole.Watching || part.Watching
	whole.Peak = max(whole.Peak, part.Peak)
	whole.WatchedPeak = max(whole.WatchedPeak, part.WatchedPeak)
}

// Mark names the phase that starts at the present step.
func (d *Driver) Mark(label string) {
	d.taper.text(tape.Mark, label)
	d.addMark(content.Mark{Label: label})
}

// Record keeps a named vector at the present step. It keeps none of its memory.
func (d *Driver) Record(name string, values []float64) { d.taper.record(name, values) }

func (d *Driver) addMark(mark content.Mark) {
	mark.Step = int64(d.outcome.Taken)
	d.Result.Marks = append(d.Result.Marks, mark)
}

// Pause lets the caller cancel the script. One that computes for long without stepping must call it.
func (d *Driver) Pause() error { return d.pauseAt(d.outcome.Taken) }

func (d *Driver) pauseAt(step int) error {
	d.untilPause = d.watch.stepsBetweenPauses(d.Sim.Model)
	if d.watch.Pause == nil || d.taper.err != nil {
		return d.taper.err
	}
	return d.watch.Pause(step, nil)
}

// stepsToPause makes a command pause at the tape's next checkpoint, if not before.
func (d *Driver) stepsToPause(step int) int {
	return min(d.watch.stepsBetweenPauses(d.Sim.Model), d.taper.every-step%d.taper.every)
}

// pauseInside is the pause of a stepping command that has taken some steps.
func (d *Driver) pauseInside(taken int, _ func() []byte) error {
	step := d.outcome.Taken + taken
	if step%d.taper.every == 0 {
		d.taper.checkpoint(d.outcome)
	}
	d.inner.PauseEvery = d.stepsToPause(step)
	return d.pauseAt(step)
}

func (c *Script) apply(s *Sim, watch *Watch) (Outcome, error) {
	if err := c.Runner.Check(s.rules); err != nil || watch.DryRun {
		return Outcome{}, err
	}
	if watch.Resume != nil || watch.StopAfter > 0 {
		return Outcome{}, errors.New("a program cannot stop at a checkpoint inside it, or go on from one")
	}
	d := &Driver{Sim: s, watch: watch, taper: newTaper(s, watch.Tape), untilPause: watch.stepsBetweenPauses(s.Model)}
	d.inner = Watch{Probe: watch.Probe, Pause: d.pauseInside}
	d.inner.source, _ = watch.Tape.(*SourceCheck)
	err := c.Runner.Run(d)
	if err == nil {
		err = s.mj.Check() // Apply checks too, but the tape must say whether the call fails
	}
	if err == nil || IsFailure(err) {
		d.taper.end(d.outcome, err)
	}
	d.outcome.Result = &d.Result
	return d.outcome, cmp.Or(d.taper.err, err)
}
