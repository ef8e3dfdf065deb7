package report

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// A long timeline keeps its first and last calls, and between them the first notable ones.
const (
	callsAtEachEnd = 40
	maxOfEachKind  = 20
	excerptBytes   = 300
	failureBytes   = 2000
)

// call is a row of a timeline: one event, or else a number of them that are left out.
type call struct {
	*eventlog.Event
	// arguments and problem are shortened.
	arguments, problem string
	// program is the one that the call ran, if any. arguments is then its params.
	program *program
	leftOut uint64
}

// readTimeline keeps what it has read before an error.
func (d *detail) readTimeline(log *eventlog.Log, run *eventlog.Run) error {
	var position uint64
	// Each kind has its own allowance, so that a flood of refused calls cannot hide a trip.
	kept := map[[2]string]int{}
	for e, err := range log.RunEvents(run, nil) {
		if err != nil {
			return err
		}
		if e.Failure {
			d.failure = args.ClipTo(e.Reply, failureBytes)
		}
		if position++; position > callsAtEachEnd && position+callsAtEachEnd <= run.Events {
			kind := [2]string{e.Status(), e.Tool}
			if e.IsError {
				kind[1] = ""
			}
			if e.Status() == eventlog.StatusOK && !record.KindOf(e).Notable || kept[kind] >= maxOfEachKind {
				d.leaveOut()
				continue
			}
			kept[kind]++
		}
		arguments, err := log.Arguments(e)
		if err != nil {
			return err
		}
		row := call{Event: e, arguments: args.ClipTo(string(arguments), excerptBytes)}
		if record.KindNamed(e.Tool) == record.Program {
			if err := d.addProgram(log, &row, arguments); err != nil {
				return err
			}
		}
		if record.KindOf(e) == record.Script && e.Program != nil {
			d.isScript, d.writes = true, e.Program.Writes
		}
		if e.IsError {
			row.problem = args.ClipTo(e.Reply, excerptBytes)
		}
		e.Arguments, e.Reply = "", ""
		d.timeline = append(d.timeline, row)
	}
	d.timelineWhole = true
	return nil
}

func (d *detail) leaveOut() {
	if d.timeline[len(d.timeline)-1].leftOut == 0 {
		d.timeline = append(d.timeline, call{})
	}
	d.timeline[len(d.timeline)-1].leftOut++
}
