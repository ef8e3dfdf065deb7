package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Script is a command that decides as it goes which other commands to apply. They count as one:
// nothing is hashed in between, and if the script fails they are all taken back.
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
	// Result is what the script had recorded by then.
	Result *Result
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
}

// MarksFrom gives the marks of a script that started at firstStep.
func (r *Result) MarksFrom(firstStep int64) []content.Mark {
	marks := slices.Clone(r.Marks)
	for i := range marks {
		marks[i].Step += firstStep
	}
	return marks
}

// Driver is a script's hold on the simulation.
type Driver struct {
	// Sim may be read. It changes through Do alone.
	Sim *Sim
	// Result is for the script to fill in. The driver marks trips and acknowledgements.
	Result Result

	watch   *Watch
	inner   Watch
	outcome Outcome
	// applied counts the commands so far, of which tape, if not nil, keeps some.
	applied    int
	tape       *tape
	untilPause int
}

// ErrTooManySteps is in the error for a script that goes on past MaxSteps.
var ErrTooManySteps = fmt.Errorf("the limit of %d steps in one call is reached", MaxSteps)

// errStopped ends a script at Watch.StopAfter.
var errStopped = errors.New("the script has taken the steps that were asked for")

// errLargeWhileProbed ends a script whose other commands are to be measured from a tape.
var errLargeWhileProbed = errors.New("the script has grown large while it is measured")

// IfLarge is the error with which the script must end if it needs much memory, or nil if it may have that.
//
// Few scripts may be large at once, and a probe's reader may keep a script waiting for as long as it likes:
// even for another script that is waiting to grow. So a large script runs with no probe, onto a tape.
func (d *Driver) IfLarge() error {
	if d.watch.Probe == nil {
		return nil
	}
	return errLargeWhileProbed
}

// Taken is the number of steps so far.
func (d *Driver) Taken() int { return d.outcome.Taken }

// KeepsCommands reports whether the next command must stay unchanged after Do has returned.
func (d *Driver) KeepsCommands() bool { return d.tape != nil && d.applied >= d.tape.first }

// Refusal is the error for a command that changed nothing, after which the script may go on.
// Any other error from Do or Pause must end it.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// Do applies a command that does not start a run.
func (d *Driver) Do(command Command) (Outcome, error) {
	if d.tape != nil && len(d.tape.commands) == d.tape.room {
		return Outcome{}, errTapeFull
	}
	before := d.outcome.Taken
	d.inner.StopAfter = cmp.Or(d.watch.StopAfter, MaxSteps+1) - before
	outcome, err := command.apply(d.Sim, &d.inner)
	if err != nil && outcome.Taken == 0 && !IsFailure(err) {
		return outcome, Refusal{err}
	}
	if d.KeepsCommands() {
		d.tape.commands = append(d.tape.commands, command)
	}
	d.count(command, outcome)
	if err == nil && outcome.Midway != nil {
		if d.outcome.Taken > MaxSteps {
			return outcome, ErrTooManySteps
		}
		place := &scriptPlace{start: d.Sim.Savepoint(), next: d.applied, taken: before, inside: outcome.Midway}
		d.outcome.Midway = &Midway{Taken: d.outcome.Taken, script: place}
		return outcome, errStopped
	}
	d.applied++
	d.untilPause -= outcome.Taken
	if err == nil && d.untilPause <= 0 {
		d.untilPause = d.watch.stepsBetweenPauses(d.Sim.Model)
		err = d.Pause()
	}
	return outcome, err
}

// count adds what a command did to the script's outcome.
func (d *Driver) count(command Command, part Outcome) {
	d.Result.Moved = Moved(d.Result.Moved, command)
	whole := &d.outcome
	whole.Taken += part.Taken
	whole.Guarded = whole.Guarded || part.Guarded
	whole.Tripped = whole.Tripped || part.Tripped
	whole.Watching = whole.Watching || part.Watching
	whole.Peak = max(whole.Peak, part.Peak)
	whole.WatchedPeak = max(whole.WatchedPeak, part.WatchedPeak)
	if part.Tripped {
		latch := d.Sim.latch
		d.Mark(content.Mark{Kind: content.TripMark, Label: latch.Body, ForceN: latch.ForceN, LimitN: latch.LimitN})
	}
	switch command := command.(type) {
	case *Acknowledge:
		d.Mark(content.Mark{Kind: content.AcknowledgeMark, Label: command.Reason})
	case *StepGuarded:
		if !slices.Contains(d.Result.Guarded, command.BodyName) {
			d.Result.Guarded = append(d.Result.Guarded, command.BodyName)
		}
	}
}

// Mark adds a mark at the present step.
func (d *Driver) Mark(mark content.Mark) {
	mark.Step = int64(d.outcome.Taken)
	d.Result.Marks = append(d.Result.Marks, mark)
}

// Pause lets the caller cancel the script. One that computes for long without stepping must call it.
func (d *Driver) Pause() error { return d.pauseAfter(0, nil) }

func (d *Driver) pauseAfter(taken int, _ func() []byte) error {
	if d.watch.Pause == nil {
		return nil
	}
	return d.watch.Pause(d.outcome.Taken+taken, nil)
}

func (c *Script) apply(s *Sim, watch *Watch) (Outcome, error) {
	if err := c.Runner.Check(s.rules); err != nil || watch.DryRun {
		return Outcome{}, err
	}
	switch {
	case watch.Resume == nil:
		return c.drive(s, watch, nil)
	case watch.Resume.script == nil:
		return Outcome{}, errors.New("a program cannot go on from a checkpoint inside it")
	}
	return c.resume(s, watch, *watch.Resume.script)
}

// drive runs the script from its start. recorded may be nil.
func (c *Script) drive(s *Sim, watch *Watch, recorded *tape) (Outcome, error) {
	d := &Driver{Sim: s, watch: watch, tape: recorded, untilPause: watch.stepsBetweenPauses(s.Model)}
	d.inner = Watch{Probe: watch.Probe, PauseEvery: watch.PauseEvery, Pause: d.pauseAfter}
	err := c.Runner.Run(d)
	if errors.Is(err, errStopped) {
		return Outcome{Taken: d.outcome.Taken, Midway: d.outcome.Midway}, nil
	}
	if errors.Is(err, errLargeWhileProbed) {
		return c.resume(s, watch, scriptPlace{start: s.Savepoint(), next: d.applied, taken: d.outcome.Taken})
	}
	d.outcome.Result = &d.Result
	if failure, failed := errors.AsType[*ScriptFailure](err); failed {
		failure.Result = &d.Result
	}
	return d.outcome, err
}
