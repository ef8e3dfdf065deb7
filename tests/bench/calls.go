package main

import (
	"fmt"
	"math"
	"sync"
	"time"
)

// stepCalls are one-step calls with a control that keeps changing, as a controller sends them.
func stepCalls(id string, controls int) []string {
	calls := make([]string, 64)
	for i := range calls {
		ctrl := make([]float64, controls)
		for k := range ctrl {
			ctrl[k] = math.Round(1000*math.Sin(float64(i+k))) / 1e6
		}
		calls[i] = callParams("step", object{"session_id": id, "ctrl": ctrl})
	}
	return calls
}

func (c *client) stepper(m model, burst int) func() time.Duration {
	var sizes struct{ NU int }
	c.load(m.name, m).into(&sizes)
	calls := stepCalls(m.name, sizes.NU)
	return each(burst, func(i int) { c.callWith(calls[i%len(calls)]) })
}

func (b *bench) calls() {
	models := b.pick("pendulum", "peg", "humanoid", "Panda", "flex", "hand")
	reference, durable, interval := b.overStdio(b.referenceCommand()), b.ours(), b.ours("--sync", "interval")
	shared, floor := b.byDefault(), b.overStdio(b.floorCommand())
	header("Raw client, stdio", "Reference", "Default", "--store DIR", "--sync interval", "Only a pipe, a write and a sync")
	for _, m := range models {
		const burst = 500
		t := inTurns(15, reference.stepper(m, burst), shared.stepper(m, burst), durable.stepper(m, burst),
			interval.stepper(m, burst), floor.stepper(m, burst))
		row(m.name, t[0], faster(t[1], t[0]), faster(t[2], t[0]), faster(t[3], t[0]), faster(t[4], t[0]))
	}

	python := b.helper()
	_, referenceAddress := b.listen(b.referenceCommand())
	_, ourAddress := b.listen(b.ourCommand(b.newStore()))
	servers := []any{b.referenceCommand(), b.ourCommand(b.newStore()), "http://" + referenceAddress + "/mcp", "http://" + ourAddress + "/mcp"}
	header("Official Python client", "Reference, stdio", "Ours, stdio", "Reference, HTTP", "Ours, HTTP")
	for _, m := range b.pick("peg", "humanoid") {
		var steppers []func() time.Duration
		for _, server := range servers {
			call := func(tool string, arguments object, count int) time.Duration {
				return python.time(object{"do": "call", "server": server, "tool": tool, "arguments": arguments, "count": count})
			}
			call("mujoco_load_model", object{"session_id": m.name, "file_path": m.path}, 1)
			steppers = append(steppers, func() time.Duration { return call("mujoco_step", object{"session_id": m.name}, 100) })
		}
		t := inTurns(7, steppers...)
		row(m.name, t[0], faster(t[1], t[0]), t[2], faster(t[3], t[2]))
	}
}

func (b *bench) httpLoad() {
	const clients = 16
	header("Calls a second", "Reference", "Ours")
	for _, m := range b.pick("peg", "humanoid") {
		load := func(command []string, burst int) func() time.Duration {
			p, address := b.listen(command)
			var steppers []func() time.Duration
			for i := range clients {
				steppers = append(steppers, overHTTP(p, address).stepper(model{name: fmt.Sprint("s", i), path: m.path}, burst))
			}
			return func() time.Duration {
				var group sync.WaitGroup
				return timed(func() {
					for _, step := range steppers {
						group.Go(func() { step() })
					}
					group.Wait()
				}) / time.Duration(clients*burst)
			}
		}
		t := inTurns(7, load(b.referenceCommand(), 40), load(b.ourCommand(b.newStore()), 400))
		row(m.name, fmt.Sprintf("%.0f", 1/t[0].Seconds()), fmt.Sprintf("%.0f (%.1f×)", 1/t[1].Seconds(), t[0].Seconds()/t[1].Seconds()))
		b.stopAll()
	}
}
