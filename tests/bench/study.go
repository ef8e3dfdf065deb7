package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/tests/pegstudy"
)

// The insertion study: 100 misaligned sockets, a 20 N stop, and up to two retries with a sideways bias.
const (
	sockets    = 100
	forceLimit = 20
)

var retryBiases = []float64{0, 0.0015, -0.0015}

type trialResult struct {
	tripped bool
	steps   int
	peak    float64
}

// runStudy tries each socket with each bias in turn, until it goes in.
func runStudy(attempt func(configs []object) []trialResult) (all []trialResult) {
	pending := pegstudy.DrawSockets(rand.New(rand.NewPCG(1, 2)), sockets)
	for _, bias := range retryBiases {
		var configs []object
		for _, socket := range pending {
			config := socket.Config()
			config["ctrl_bias"] = object{"ax": bias}
			configs = append(configs, config)
		}
		results, tried := attempt(configs), pending
		all, pending = append(all, results...), nil
		for i, result := range results {
			if result.tripped {
				pending = append(pending, tried[i])
			}
		}
	}
	return all
}

// callByCall is how the study is done without mujoco_run_trials.
func (c *client) callByCall(configs []object) []trialResult {
	results := make([]trialResult, len(configs))
	for i, config := range configs {
		c.call("configure_experiment", object{"session_id": "peg", "config": config})
		for _, arguments := range pegstudy.PegDescent() {
			arguments["session_id"], arguments["body_name"], arguments["force_limit"] = "peg", "peg", forceLimit
			var stepped struct {
				Taken int `json:"steps_taken"`
				Guard struct {
					Tripped bool
					Peak    float64 `json:"peak_force_N"`
				}
			}
			c.call("step_guarded", arguments).into(&stepped)
			if results[i] = (trialResult{stepped.Guard.Tripped, results[i].steps + stepped.Taken, max(results[i].peak, stepped.Guard.Peak)}); results[i].tripped {
				break
			}
		}
	}
	return results
}

func (c *client) inOneCall(configs []object, replyBytes *int) (results []trialResult) {
	calls := []object{{"tool": "mujoco_step_guarded", "arguments": object{"body_name": "peg", "force_limit": forceLimit, "segments": pegstudy.PegDescent()}}}
	answer := c.call("run_trials", object{"session_id": "peg", "configs": configs, "calls": calls})
	*replyBytes += len(answer.text())
	var table struct{ Rows [][]any }
	answer.into(&table)
	for _, cells := range table.Rows {
		results = append(results, trialResult{cells[1] == "tripped", int(cells[2].(float64)), cells[3].(float64)})
	}
	return results
}

func (b *bench) studies() {
	reference, ours := b.overStdio(b.referenceCommand()), b.ours()
	reference.load("peg", b.largest())
	ours.load("peg", b.largest())
	var results [3][]trialResult
	var calls [3]int
	var replyBytes int
	way := func(i int, c *client, attempt func([]object) []trialResult) func() time.Duration {
		return once(func() {
			before := c.id
			results[i] = runStudy(attempt)
			calls[i] = c.id - before
		})
	}
	const rounds = 3
	t := inTurns(rounds, way(0, reference, reference.callByCall), way(1, ours, ours.callByCall),
		way(2, ours, func(configs []object) []trialResult { return ours.inOneCall(configs, &replyBytes) }))
	for _, other := range results[1:] {
		if !slices.EqualFunc(results[0], other, func(a, b trialResult) bool {
			return a.tripped == b.tripped && a.steps == b.steps && math.Abs(a.peak-b.peak) < 1e-9
		}) {
			check(fmt.Errorf("the study's results differ between the servers"))
		}
	}
	header(fmt.Sprintf("Insertion study, %d trials", len(results[0])), "Calls", "Time")
	row("Reference", calls[0], t[0])
	row("Ours, call by call", calls[1], faster(t[1], t[0]))
	row(fmt.Sprintf("Ours, mujoco_run_trials (%.1f KB of replies)", float64(replyBytes)/rounds/1000), calls[2], faster(t[2], t[0]))
	b.manyTrials()
	b.changedModels()
}

// changedModels gives what a config's set adds to a trial, in the time of one core.
func (b *bench) changedModels() {
	const trials = 500
	scaled := object{"scale": drawn("uniform", 0.8, 1.2)}
	set := object{"body:*.mass": scaled, "joint:*.armature": scaled, "geom:*.pos": object{"add": 0.001}}
	header("A trial of one step, on one core", "Plain", "With every mass, armature and geom position set")
	for _, m := range b.pick("peg", "humanoid", "Panda") {
		server := b.ours()
		server.load("parent", m)
		study := func(config object) func() time.Duration {
			calls := []object{{"tool": "mujoco_step"}}
			return once(func() {
				server.call("run_trials", object{"session_id": "parent", "config": config, "trials": trials, "calls": calls})
			})
		}
		t := inTurns(3, study(object{}), study(object{"set": set}))
		cores := time.Duration(runtime.GOMAXPROCS(0))
		row(m.name, t[0]*cores/trials, t[1]*cores/trials)
		server.stop()
	}
}

func (b *bench) manyTrials() {
	const trials, steps, sampled = 1000, 500, 100
	python := b.helper()
	header("1,000 trials of 500 steps", "Cores × bare", "mujoco_run_trials", "Peak resident")
	for _, m := range b.pick("peg", "humanoid", "Panda") {
		server := b.ours()
		server.load("parent", m)
		t := inTurns(3, python.bare(m, steps, sampled), once(func() {
			server.call("run_trials", object{"session_id": "parent", "trials": trials, "calls": []object{{"tool": "mujoco_step", "arguments": object{"nsteps": steps}}}})
		}))
		bare := onAllCores(t[0] * trials / sampled)
		row(m.name, bare, share(t[1], bare), server.memory("VmHWM"))
		server.stop()
	}
}
