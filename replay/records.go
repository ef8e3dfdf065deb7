package replay

import (
	"cmp"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/program"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// Records reads from the run's tapes what its programs gave to sim.record, or its script's rewards, with no physics. Only the wanted names get values.
func (c *Cursor) Records(wanted func(name string) bool) (signals.Records, error) {
	records := signals.Records{}
	read := func(e *eventlog.Event, start int64) error {
		err := engine.ReadRecords(records, e.Tape, record.Pieces(c.log), c.First.Start.Steps+start, program.MaxRecordedNumbers, wanted)
		return cmp.Or(record.TapeError(e, err), err)
	}
	programs := eventlog.EventQuery{Run: c.Run.Number, Tool: record.Program.Name, Range: eventlog.Range{To: c.Run.Last}}
	if c.Run.Tool == record.Episode.Name {
		programs.Tool = record.Script.Name
	}
	for e, err := range c.log.Events(programs) {
		if err == nil && e.Tape != nil && !e.IsError {
			err = read(e, record.TapeStart(e))
		}
		if err != nil {
			return nil, err
		}
	}
	if c.attempt != nil && c.attempt.Tape != nil && c.attemptReel != nil {
		return records, read(c.attempt, c.attemptReel.start)
	}
	return records, nil
}
