package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// This file suits Go's collector to a program whose live heap is tiny and whose work comes in bursts.
// Under load it would run every two hundred calls or few thousand events, and afterwards it would keep the freed pages.

const (
	// leastGrowthMB is how much may always be allocated between two collections.
	// Without it a small model's step takes the server a sixth longer, and verify a tenth.
	leastGrowthMB = 24
	// Go lets a heap grow to at least goLeastHeapMB times the percentage.
	goLeastHeapMB = 4
)

// keepLeastGrowth sets the collector's percentage, now and after each collection. inForce is the present one.
func keepLeastGrowth(inForce int) {
	liveMB := max(int(readMetric("/gc/heap/live:bytes")>>20), goLeastHeapMB)
	percent := max(100*leastGrowthMB/liveMB, 100)
	if percent != inForce {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), keepLeastGrowth, percent)
}

// releaseWhenQuiet gives freed pages back to the system after a burst.
func releaseWhenQuiet(ctx context.Context) {
	const burstBytes, quietBytes, period = 1500 << 10, 64 << 10, 2 * time.Second
	var atLastTick, atLastRelease uint64
	for tick := time.Tick(period); ctx.Err() == nil; <-tick {
		now := readMetric("/gc/heap/allocs:bytes")
		if now-atLastTick < quietBytes && now-atLastRelease > burstBytes {
			debug.FreeOSMemory()
			atLastRelease = now
		}
		atLastTick = now
	}
}

func readMetric(name string) uint64 {
	samples := []metrics.Sample{{Name: name}}
	metrics.Read(samples)
	return samples[0].Value.Uint64()
}
