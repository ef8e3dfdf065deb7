package engine

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// ReadRecords adds to records what a tape has of sim.record. startSteps is the simulation's step count before the call.
// A name that is not wanted gets no values. More than mostNumbers at once make the tape invalid.
func ReadRecords(
	records signals.Records, index *content.Tape, blobs tape.Blobs, startSteps int64, mostNumbers int, wanted func(name string) bool,
) error {
	reader := tape.NewReader(index, blobs)
	if err := reader.MoveTo(tape.Place{}); err != nil {
		return err
	}
	for {
		op, err := reader.Next()
		if err != nil || op.Kind.Closes() {
			return err
		}
		if op.Kind != tape.Record {
			continue
		}
		room := mostNumbers
		for _, part := range op.Parts {
			if room -= len(part.Values); room < 0 || len(part.Values) == 0 {
				return tape.Invalidf("its records at step %d have no numbers, or too many", reader.Step())
			}
			if records[part.Of] == nil {
				records[part.Of] = &signals.Series{}
			}
			if wanted(part.Of) {
				records[part.Of].Add(startSteps+reader.Step(), part.Values)
			}
		}
	}
}
