package diff

import (
	"math"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
)

// lineage gives, for a run and each of its ancestors in this log, the run's start in that one's steps.
func lineage(log *eventlog.Log, first *eventlog.Event) map[uint64]int64 {
	starts, step := map[uint64]int64{first.Run: 0}, int64(0)
	for first.Start != nil && first.Start.Origin != nil && first.Start.Origin.Store == "" && first.Start.Origin.Run < first.Seq {
		origin := first.Start.Origin
		step += origin.Step
		starts[origin.Run] = step
		var err error
		if first, err = log.Event(origin.Run); err != nil {
			break // pruned, or not in the bundle
		}
	}
	return starts
}

// align finds where to start comparing two runs: at the later start, if forks relate them and both reach it.
func align(log *eventlog.Log, a, b *trace.Sampler) (fromA, fromB eventlog.Origin) {
	startsA, startsB := lineage(log, a.First), lineage(log, b.First)
	for ancestor, startA := range startsA {
		if startB, common := startsB[ancestor]; common { // any common one gives the same distance
			return startIn(a, startB-startA, b), startIn(b, startA-startB, a)
		}
	}
	return fromA, fromB
}

// startIn is the point in rec at which other starts, or rec's own start if that step is not in it.
func startIn(rec *trace.Sampler, step int64, other *trace.Sampler) eventlog.Origin {
	switch origin := other.First.Start.Origin; {
	case origin != nil && origin.Store == "" && origin.Run == rec.Run.Number:
		return *origin
	case step > 0 && step <= rec.Run.Steps:
		return eventlog.Origin{Seq: math.MaxUint64, Step: step}
	}
	return eventlog.Origin{}
}
