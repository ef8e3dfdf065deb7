package record

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Account is what an event says that its call did, in the same terms for every kind.
// So a guarded step that trips reads like a program with one trip.
type Account struct {
	// Guarded names the bodies that it guarded.
	Guarded []string
	// Marks has its phases, trips and acknowledgements, in order. The force of a guarded step's trip is NaN.
	Marks []eventlog.Mark

	// It takes from leastSteps to mostSteps steps, or fewer if it trips.
	leastSteps, mostSteps int
	// limitN is that of a guard which held throughout the call, or nil.
	limitN *float64
}

// Account takes an event of this kind, and its command. That may be nil if the event is a program's.
func (k *Kind) Account(e *eventlog.Event, command engine.Command) Account {
	if k.account == nil {
		return Account{}
	}
	return k.account(e, command)
}

// LatchedAfter reports whether the guard is latched after the call, if it was or was not before.
func (a Account) LatchedAfter(latched bool) bool {
	for _, mark := range a.Marks {
		if mark.Kind != content.PhaseMark {
			latched = mark.Kind == content.TripMark
		}
	}
	return latched
}

func stepAccount(_ *eventlog.Event, command engine.Command) Account {
	step := command.(*engine.Step)
	return stepsAsked(step.NSteps, step.Segments, step.Until)
}

func guardedAccount(e *eventlog.Event, command engine.Command) Account {
	step := command.(*engine.StepGuarded)
	a := stepsAsked(step.NSteps, step.Segments, step.Until)
	a.Guarded, a.limitN = []string{step.BodyName}, new(math.Abs(step.ForceLimit))
	if e.Status() == eventlog.StatusTripped {
		a.Marks = []eventlog.Mark{{Step: e.Step, Kind: content.TripMark, Label: step.BodyName, LimitN: *a.limitN, ForceN: math.NaN()}}
	}
	return a
}

func stepsAsked(steps *int, segments []engine.Segment, until []engine.Until) (a Account) {
	for _, segment := range segments {
		a.mostSteps += segment.NSteps
	}
	if a.mostSteps == 0 {
		a.mostSteps = *cmp.Or(steps, new(1))
	}
	if until == nil {
		a.leastSteps = a.mostSteps
	}
	return a
}

func playbackAccount(_ *eventlog.Event, command engine.Command) Account {
	steps := 0
	for _, span := range command.(*engine.Playback).Spans {
		steps += span.NSteps
	}
	return Account{leastSteps: steps, mostSteps: steps}
}

func programAccount(e *eventlog.Event, _ engine.Command) Account {
	program := cmp.Or(e.Program, &eventlog.ProgramResult{})
	return Account{Guarded: program.Guarded, Marks: program.Marks, mostSteps: engine.MaxSteps}
}

func scriptAccount(e *eventlog.Event, command engine.Command) Account {
	account := programAccount(e, command)
	account.mostSteps = math.MaxInt
	return account
}

func acknowledgeAccount(e *eventlog.Event, command engine.Command) Account {
	return Account{Marks: []eventlog.Mark{{Step: e.Step, Kind: content.AcknowledgeMark, Label: command.(*engine.Acknowledge).Reason}}}
}

// Ledger adds up the accounts of a run's events, and refuses one that does not fit those before it.
type Ledger struct {
	Log   *eventlog.Log
	Rules engine.Rules
	// Latch has a force of NaN if no reply has told it.
	Latch *engine.Latch

	step int64
	// guarded names the bodies that count toward each event's peak.
	guarded []string
}

// Add takes the run's next event with its account, and returns as much of its command's outcome as the record has.
func (l *Ledger) Add(e *eventlog.Event, a Account) (engine.Outcome, error) {
	guard := cmp.Or(e.Guard, &eventlog.Guard{})
	for _, body := range a.Guarded {
		if l.Rules.PeakCoversEveryStep && !slices.Contains(l.guarded, body) {
			l.guarded = append(l.guarded, body)
		}
	}
	taken, peak := e.Step-l.step, l.ownPeak(e, a)
	outcome := engine.Outcome{Taken: int(taken), Peak: peak, Tripped: guard.Tripped, Result: resultOf(e.Program, l.step)}
	outcome.Guarded = len(a.Guarded) > 0
	steps := a.mostSteps > 0 && e.Program == nil // a program need not step, and can acknowledge first
	switch {
	case steps && l.Latch != nil:
		return outcome, Altered(e, "it steps while the guard is latched")
	case steps && (e.Guard != nil) != (len(l.guarded)+len(a.Guarded) > 0):
		return outcome, Altered(e, "it has a peak, or else its run has guarded a body, but not both")
	case taken < 0 || taken > int64(a.mostSteps) || taken < int64(a.leastSteps) && !guard.Tripped:
		return outcome, Altered(e, "it took %d of its %d steps, and nothing stopped it", taken, a.mostSteps)
	case peak > guard.PeakN:
		return outcome, Altered(e, "its reply has a peak of %v N, and the event one of %v N", peak, guard.PeakN)
	case a.limitN != nil && peak > *a.limitN && !guard.Tripped:
		return outcome, Altered(e, "it did not trip, with a peak of %v N and a limit of %v N", peak, *a.limitN)
	}
	return outcome, l.addMarks(e, a, outcome)
}

func (l *Ledger) addMarks(e *eventlog.Event, a Account, outcome engine.Outcome) error {
	tripped := false
	for _, mark := range a.Marks {
		if mark.Step < l.step || mark.Step > e.Step {
			return Altered(e, "its marks are not in order, or not within its steps")
		}
		l.step = mark.Step
		switch mark.Kind {
		case content.TripMark:
			if l.Latch != nil || e.Guard == nil {
				return Altered(e, "it trips at step %d, where no guard could", mark.Step)
			}
			force, unknown := mark.ForceN, false
			if a.limitN != nil { // the trip is at the call's own peak
				force, unknown = outcome.Peak, math.IsNaN(outcome.Peak)
			}
			if !(mark.LimitN < e.Guard.PeakN && (unknown || mark.LimitN < force && force <= e.Guard.PeakN)) {
				return Altered(e, "its trip at step %d, with %v N, does not fit a peak of %v N and a limit of %v N",
					mark.Step, force, e.Guard.PeakN, mark.LimitN)
			}
			l.Latch, tripped = &engine.Latch{Body: mark.Label, LimitN: mark.LimitN, ForceN: force}, true
		case content.AcknowledgeMark:
			if l.Latch == nil {
				return Altered(e, "it acknowledges a stop at step %d, and the guard had not tripped", mark.Step)
			}
			l.Latch = nil
		}
	}
	if l.step = e.Step; tripped != outcome.Tripped {
		return Altered(e, "its trip flag does not fit its call or its marks")
	}
	return nil
}

// ownPeak is the highest load that a call's own guards saw. The event's peak can be higher, since it covers every
// body that the run has guarded. Only the reply then has the call's own, and without one it is NaN.
func (l *Ledger) ownPeak(e *eventlog.Event, a Account) float64 {
	switch {
	case len(a.Guarded) == 0 || e.Guard == nil:
		return 0
	case a.limitN != nil && len(l.guarded) <= 1:
		return e.Guard.PeakN
	}
	var shown struct {
		Guard struct {
			PeakN float64 `json:"peak_force_N"`
		} `json:"guard"`
	}
	text, _ := l.Log.Reply(e) // the check of the reply reports one that cannot be read
	if json.Unmarshal(text, &shown) != nil {
		return math.NaN()
	}
	return shown.Guard.PeakN
}
