package engine

import (
	"cmp"
	"errors"
)

// A script's memory cannot be saved. To go on from inside one, it is run again from its start, and the
// commands that follow the place are taped and then applied. A long script takes several tapes.

// errTapeFull ends a script of which enough has been taped.
var errTapeFull = errors.New("the tape is full")

// tape is consecutive commands that a script applied.
type tape struct {
	// first is how many commands came before them, and room how many it may hold.
	first, room int
	commands    []Command
	// If it reaches the script's end, isLast is set, and the rest says how that ended.
	isLast  bool
	outcome Outcome
	err     error
}

// tapeRoom is about as many commands as fit in 32 MB, if each names every actuator or gives a whole state.
func tapeRoom(m *Model) int {
	const bytes, least = 32 << 20, 64
	return max(bytes/(512+128*m.NU+8*(m.NQ+m.NV)), least)
}

// end is the number of the first command that comes after the tape.
func (t *tape) end() int { return t.first + len(t.commands) }

// scriptPlace is a point of a script: inside the command numbered next, after those before it took so many steps.
type scriptPlace struct {
	// start is the simulation as the script found it.
	start       *Savepoint
	next, taken int
	inside      *Midway
	// tape, if not nil, begins at next or before it.
	tape *tape
}

// resume goes on from the place, where the simulation must be.
func (c *Script) resume(s *Sim, watch *Watch, place scriptPlace) (Outcome, error) {
	if watch.StopAfter == 0 && watch.Probe == nil {
		s.load(place.start) // only the end is wanted
		return c.drive(s, watch, nil)
	}
	for {
		if place.tape == nil || place.next == place.tape.end() && !place.tape.isLast {
			var err error
			if place.tape, err = c.record(s, watch, &place); err != nil {
				return Outcome{}, err
			}
		}
		if place.next >= place.tape.end() {
			return place.tape.outcome, place.tape.err
		}
		outcome, err := place.applyNext(s, watch)
		taken := place.taken + outcome.Taken
		if err != nil {
			return Outcome{Taken: taken}, err
		}
		place.inside = outcome.Midway
		if place.inside != nil && watch.StopAfter > 0 {
			return Outcome{Taken: taken, Midway: &Midway{Taken: taken, script: &place}}, nil
		}
		place.next, place.taken = place.next+1, taken
	}
}

func (p *scriptPlace) applyNext(s *Sim, watch *Watch) (Outcome, error) {
	inner := Watch{Resume: p.inside, Probe: watch.Probe, StopAfter: cmp.Or(watch.StopAfter, MaxSteps+1) - p.taken}
	if watch.Pause != nil {
		inner.Pause = func(taken int, _ func() []byte) error { return watch.Pause(p.taken+taken, nil) }
	}
	return p.tape.commands[p.next-p.tape.first].apply(s, &inner)
}

// record tapes the commands from the place on, and leaves the simulation as it is.
func (c *Script) record(s *Sim, watch *Watch, place *scriptPlace) (*tape, error) {
	present := &Savepoint{rules: s.rules, conditions: s.conditions}
	s.save(&present.state)
	defer s.load(present)
	s.load(place.start)
	t := &tape{first: place.next, room: tapeRoom(s.Model)}
	t.outcome, t.err = c.drive(s, &Watch{Pause: watch.Pause}, t)
	t.isLast = !errors.Is(t.err, errTapeFull)
	if t.isLast && t.err != nil && !IsFailure(t.err) {
		return nil, t.err
	}
	return t, nil
}
