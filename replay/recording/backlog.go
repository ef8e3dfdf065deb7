package recording

import (
	"bytes"
	"context"
	"slices"
)

// This file leaves out the rollouts that a planner tries in the real MjData: it steps on, and puts the state back.
// A study of several trials from one saved state does that too. A planner also moves on from that state, and tries again from there.

const (
	// plannedRounds is the number of states, each reached from the one before, to which a planner must have returned.
	plannedRounds = 3
	// A simulation's backlog has room for one rollout, and once it has returned to a state, for the first rounds.
	rolloutBytes, roundsBytes = 2 << 20, 128 << 20
	heldFrameBytes            = 48
)

// backlog keeps a simulation's latest frames from its tape.
type backlog struct {
	frames []heldFrame
	bytes  int
	// rounds counts the states to which it has returned. The frames before settled are from before its latest return.
	rounds, settled int
	// isReturning holds from a return until the next step.
	isReturning bool
}

type heldFrame struct {
	frame
	// isUndone says that the simulation has returned to a state from before it.
	isUndone bool
}

func (f *frame) isStep() bool {
	return f.kind == stepsFrame || f.kind == secondHalfFrame || f.kind == controlledFrame
}

// delay takes the next frame of a simulation.
func (p *process) delay(ctx context.Context, f *frame) error {
	b := p.backlogs[f.simulation]
	if b == nil {
		b = &backlog{}
		p.backlogs[f.simulation] = b
	}
	isUndone := f.kind == returnFrame && b.undo(f) || f.kind == beginFrame && b.isReturning
	if startsAfresh := slices.Contains([]uint32{returnFrame, beginFrame, endFrame, failureFrame}, f.kind); startsAfresh && !isUndone {
		delete(p.backlogs, f.simulation)
		if err := p.catchUp(ctx, b, 0); err != nil {
			return err
		}
		return p.apply(ctx, f)
	}
	b.isReturning = isUndone || b.isReturning && !f.isStep()
	b.frames = append(b.frames, heldFrame{frame{f.kind, f.simulation, f.count, bytes.Clone(f.payload)}, isUndone})
	b.bytes += heldFrameBytes + len(f.payload)
	switch {
	case b.rounds >= plannedRounds && f.kind == returnFrame:
		return p.catchUp(ctx, b, 0)
	case b.rounds > 0:
		return p.catchUp(ctx, b, roundsBytes)
	}
	return p.catchUp(ctx, b, rolloutBytes)
}

// undo marks the frames since the latest step that started where a returnFrame has jumped to, if there is one.
func (b *backlog) undo(jump *frame) bool {
	const timeBytes = 8
	for i := len(b.frames) - 1; i >= b.settled; i-- {
		f := &b.frames[i]
		if !f.isStep() || !bytes.HasPrefix(f.payload[min(timeBytes, len(f.payload)):], jump.payload) {
			continue
		}
		// Calls of several steps stop at the checkpoints of an episode that starts here, at time 0.
		if jump.count == 0 && !bytes.HasPrefix(f.payload, make([]byte, timeBytes)) {
			return false
		}
		if b.rounds == 0 || slices.ContainsFunc(b.frames[b.settled:i], func(f heldFrame) bool { return f.isStep() }) {
			b.rounds++
		}
		for ; i < len(b.frames); i++ {
			b.frames[i].isUndone = b.frames[i].kind != editFrame && b.frames[i].kind != caveatFrame // the model stays as it is
		}
		b.settled = len(b.frames)
		return true
	}
	return false
}

// catchUp applies the oldest frames, until the rest fit a size. Only a planner's are dropped for being undone.
func (p *process) catchUp(ctx context.Context, b *backlog, mostBytes int) error {
	for b.bytes > mostBytes {
		f := b.frames[0]
		b.frames[0] = heldFrame{}
		b.frames, b.bytes, b.settled = b.frames[1:], b.bytes-heldFrameBytes-len(f.payload), max(b.settled-1, 0)
		switch {
		case !f.isUndone || b.rounds < plannedRounds:
			if err := p.apply(ctx, &f.frame); err != nil {
				return err
			}
		case f.kind == returnFrame:
			p.countRollout(p.open[f.simulation])
		}
	}
	return nil
}
