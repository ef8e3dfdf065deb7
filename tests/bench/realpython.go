package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

func (b *bench) realPython() {
	b.roundTrips()
	if b.models != "" {
		b.connectorUnderPython()
	}
}

// roundTrips shows what real Python adds to a step and its reads. The target is 15 µs.
func (b *bench) roundTrips() {
	const steps = 20_000
	source := fmt.Sprintf(`import numpy as np
def run(sim, params):
    ctrl = np.zeros(2)
    for _ in range(params["share"] * %d):
        sim.step(1, ctrl)
        sim.read("qpos"), sim.read("qvel"), sim.read("site:tip.pos"), sim.time
`, steps)
	server := b.ours("--python", b.python)
	defer server.stop()
	server.call("load_model", object{"session_id": "arm", "sample": "arm2"})
	call := func(python bool, share int) func() time.Duration {
		arguments := object{"session_id": "arm", "program": source, "python": python, "params": object{"share": share}}
		return once(func() { server.call("run_program", arguments) })
	}
	t := inTurns(9, call(false, 1), call(true, 1), call(true, 0))
	builtIn, underPython := t[0]/steps, (t[1]-t[2])/steps
	header("A step and three reads", "Built-in", "Real Python", "Added", "Starting a worker")
	row("arm2", builtIn, underPython, underPython-builtIn, t[2])
}

// connectorUnderPython times the whole command, with the start of its workers. The target is twice the reference's speed.
func (b *bench) connectorUnderPython() {
	const conditions = 100
	var configs []object
	for _, strategy := range connectorStrategies {
		for seed := range conditions {
			config := connectorConfig(strategy)
			config["seed"] = seed
			configs = append(configs, config)
		}
	}
	file := filepath.Join(b.dir, "real.json")
	study := object{"model": b.connector().path, "program": must(filepath.Abs(connectorProgram)), "python": b.python, "configs": configs}
	check(os.WriteFile(file, must(json.Marshal(study)), 0o600))
	store := b.newStore()
	ours := timed(func() { b.cli("run", file, "--store", store) })
	drawnConfigs, shares := b.drawnConnectorConfigs(conditions), make([][]json.RawMessage, runtime.NumCPU())
	for i, config := range drawnConfigs {
		shares[i%len(shares)] = append(shares[i%len(shares)], config)
	}
	theirs, _ := b.connectorReference(drawnConfigs)
	onEachCore, _ := b.connectorReference(shares...)
	header("Five strategies under 100 conditions, in real Python", "Time")
	row("CPython, in one process, unrecorded", theirs)
	row("The same, shared among a process on each core", faster(onEachCore, theirs))
	row("mujoco-mcp run", faster(ours, theirs))
	row("mujoco-mcp replay", timed(func() { b.cli("replay", store) }))
	row("mujoco-mcp replay --python", timed(func() { b.cli("replay", store, "--python", b.python) }))
}
