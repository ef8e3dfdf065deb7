package report

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// A long timeline keeps its first and last calls, and between them the first notable ones.
const (
	callsAtEachEnd = 40
	maxOfEachKind  = 20
	excerptBytes   = 300
)

// Call is a row of a timeline: one event, or else a number of them that are left out.
type Call struct {
	*eventlog.Event
	// ArgumentsText and ErrorText are shortened.
	ArgumentsText, ErrorText string
	LeftOut                  uint64
}

// notable events are those that an auditor would look for: trips, errors, and interventions.
func notable(e *eventlog.Event) bool {
	return e.Status() != eventlog.StatusOK || e.Tool == calls.Acknowledge.Name || e.Tool == calls.SetState.Name || !e.Engine.IsZero()
}

// readTimeline keeps what it has read before an error.
func (d *Detail) readTimeline(log *eventlog.Log, run *eventlog.Run) error {
	var position uint64
	// Each kind has its own allowance, so that a flood of refused calls cannot hide a trip.
	kept := map[[2]string]int{}
	for e, err := range log.RunEvents(run, nil) {
		if err != nil {
			return err
		}
		if e.Failure {
			d.Failure = args.ClipTo(e.Reply, excerptBytes)
		}
		if position++; position > callsAtEachEnd && position+callsAtEachEnd <= run.Events {
			kind := [2]string{e.Status(), e.Tool}
			if e.IsError {
				kind[1] = ""
			}
			if !notable(e) || kept[kind] >= maxOfEachKind {
				d.leaveOut()
				continue
			}
			kept[kind]++
		}
		arguments, err := log.Arguments(e)
		if err != nil {
			return err
		}
		call := Call{Event: e, ArgumentsText: args.ClipTo(string(arguments), excerptBytes)}
		if e.IsError {
			call.ErrorText = args.ClipTo(e.Reply, excerptBytes)
		}
		e.Arguments, e.Reply = "", ""
		d.Timeline = append(d.Timeline, call)
	}
	d.TimelineWhole = true
	return nil
}

func (d *Detail) leaveOut() {
	if d.Timeline[len(d.Timeline)-1].LeftOut == 0 {
		d.Timeline = append(d.Timeline, Call{})
	}
	d.Timeline[len(d.Timeline)-1].LeftOut++
}
