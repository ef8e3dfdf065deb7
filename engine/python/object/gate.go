package object

import "time"

// smallShare is the part of its memory limit that a run may hold without a place in its gate.
const smallShare = 4

// A Gate bounds how many runs hold much memory at once. Its capacity is their number. The others wait when they grow
// large, which changes nothing that they count or compute. A run that has a place must wait for nothing else.
type Gate chan struct{}

// UseGate puts a new thread behind a gate, until LeaveGate.
func (t *Thread) UseGate(gate Gate) {
	t.memory.gate = gate
	t.headroom = t.allowance()
	t.memory.issued = t.headroom
}

// LeaveGate gives up the thread's place, if it took one.
func (t *Thread) LeaveGate() {
	if t.memory.admitted {
		<-t.memory.gate
		t.memory.admitted = false
	}
}

// allowance is how much live memory the run may hold as things stand.
func (t *Thread) allowance() int64 {
	if t.memory.gate != nil && !t.memory.admitted {
		return t.limits.MemoryBytes / smallShare
	}
	return t.limits.MemoryBytes
}

func (t *Thread) awaitAdmission() {
	poll := time.NewTicker(20 * time.Millisecond)
	defer poll.Stop()
	for {
		select {
		case t.memory.gate <- struct{}{}:
			t.memory.admitted = true
			return
		case <-poll.C:
			t.checkCancelled()
		}
	}
}

func (t *Thread) checkCancelled() {
	if t.Cancelled == nil {
		return
	}
	if err := t.Cancelled(); err != nil {
		panic(t.Abort(err))
	}
}
