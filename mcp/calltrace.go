package mcp

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// A guarded call's trace has at most this many frames and about this many numbers.
const (
	maxTraceFrames  = 2000
	maxTraceNumbers = 500_000
)

// callTrace keeps every nth state of one guarded call, and always its first and last.
type callTrace struct {
	// probe is nil if no trace was asked for.
	probe  *engine.Probe
	frames []frame
	last   frame
}

type frame struct {
	step   int64
	values []float64
}

// traceKeys names the probe's signals in a frame.
var traceKeys = []string{"time", "qpos", "qvel", "ctrl", "force_N"}

func newCallTrace(sim *engine.Sim, a *guardedArguments) *callTrace {
	trace := &callTrace{}
	if a.RecordEvery == 0 {
		return trace
	}
	probe, err := sim.NewProbe([]string{"time", "qpos", "qvel", "ctrl", "load:" + a.BodyName})
	if err != nil {
		return trace // a bad body, which the command itself will refuse
	}
	most := max(min(maxTraceFrames, maxTraceNumbers/len(probe.Columns)), 3)
	first, every := sim.State().Steps, int64(a.RecordEvery)
	trace.probe, probe.Visit = probe, func(steps int64, row []float64) {
		step := steps - first
		if len(trace.frames) > 0 && step == trace.last.step {
			// The second measurement of a state matters only if it ends the call.
			trace.last.values = append(trace.last.values[:0], row...)
			return
		}
		trace.last = frame{step, append(trace.last.values[:0], row...)}
		if len(trace.frames) >= most { // this step would be one too many, even as the last
			every *= 2
			trace.frames = slices.DeleteFunc(trace.frames, func(f frame) bool { return f.step%every != 0 })
		}
		if step%every == 0 {
			trace.frames = append(trace.frames, frame{step, slices.Clone(row)})
		}
	}
	return trace
}

// write lists the frames. Their steps count from the call's start.
func (trace *callTrace) write(t *reply.Text) {
	frames := slices.DeleteFunc(trace.frames, func(f frame) bool { return f.step == trace.last.step })
	t.With(engine.TracePrecision, func() {
		t.Raw("[")
		for _, f := range append(frames, trace.last) {
			t.Raw("{").Key("step").Int(f.step)
			for i, signal := range trace.probe.Signals {
				if t.Key(traceKeys[i]); i == 0 || i == len(traceKeys)-1 {
					t.Rounded(f.values[signal.Start])
				} else {
					t.Vector(f.values[signal.Start:signal.End])
				}
			}
			t.End('}')
		}
		t.End(']')
	})
}
