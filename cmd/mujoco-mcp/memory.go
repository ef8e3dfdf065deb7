package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// manageMemory suits Go's collector to a program whose live heap is tiny and whose work comes in bursts.
// Under load it would run every two hundred calls or few thousand events, and afterwards it would keep the freed pages.
// Without the headroom, a small model's step takes the server a sixth longer, and verify a tenth.
func manageMemory(ctx context.Context) {
	const headroomBytes, quietBytes, period = 12 << 20, 64 << 10, 2 * time.Second
	postponeFirstCollection(period)
	headroom := make([]byte, headroomBytes) // counts as live, and being untouched, is not resident
	defer runtime.KeepAlive(headroom)
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atLastTick, atLastRelease uint64
	for tick := time.Tick(period); ctx.Err() == nil; <-tick {
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-atLastTick < quietBytes && now-atLastRelease > headroomBytes/8 {
			debug.FreeOSMemory()
			atLastRelease = now
		}
		atLastTick = now
	}
}

// postponeFirstCollection has the headroom's effect until the first collection, or for a while.
// Making the headroom causes one, which would fall in the middle of the start.
func postponeFirstCollection(most time.Duration) {
	const percent = 400 // of the least heap, 4 MB
	defer debug.SetGCPercent(debug.SetGCPercent(percent))
	collected := make(chan struct{})
	runtime.AddCleanup(new(*byte), func(done chan struct{}) { close(done) }, collected)
	select {
	case <-collected:
	case <-time.After(most):
	}
}
