package study

import (
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// End says what a log shows of where a run ends.
type End int

// The kinds of End.
const (
	// EndShown means that an event ends the run.
	EndShown End = iota
	// EndClaimed means that only a bundle's manifest says that the run went no further.
	EndClaimed
	// StillOpen means that the run may go on, or may have gone on after the bundle was made.
	StillOpen
	// StopsShort means that the run is a trial, and its last event is missing.
	StopsShort
)

// Ends returns the runs of a log whose End is not EndShown.
func Ends(log *eventlog.Log) (map[uint64]End, error) {
	isBundle := log.BundleSeal() != nil
	ends := map[uint64]End{}
	for run, err := range log.Runs(eventlog.RunQuery{Open: !isBundle}) {
		if err != nil {
			return nil, err
		}
		switch {
		case run.Batch != 0:
			ends[run.Number] = StopsShort
		case run.Ended:
			ends[run.Number] = EndClaimed
		default:
			ends[run.Number] = StillOpen
		}
	}
	if !isBundle {
		return ends, nil
	}
	for e, err := range log.Events(eventlog.EventQuery{}) {
		if err != nil {
			return nil, err
		}
		if e.Final {
			delete(ends, e.Run)
		}
		if !e.Prev.IsZero() { // the link to the run's last event was checked
			delete(ends, e.Ends)
		}
	}
	return ends, nil
}

// Of words the End for some runs, named as in "run 5" or "runs 5, 9".
func (e End) Of(runs string) string {
	switch e {
	case EndClaimed:
		return fmt.Sprintf("%s: no event here shows the end, so only the signer says that nothing followed", runs)
	case StillOpen:
		return fmt.Sprintf("%s: still open, so the record stops short of the end", runs)
	case StopsShort:
		return fmt.Sprintf("%s: the record stops short of the trial's end", runs)
	}
	return runs + ": ended"
}
