package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
)

// optunaSetting names a Python that has Optuna. The section takes many minutes, so it is skipped without one.
const optunaSetting = "MUJOCO_MCP_TEST_OPTUNA"

// problem is a statistic to minimize. Every optimizer gets the same ranges, scales and seeds.
type problem struct {
	name        string
	load, study object
	ranges      map[string][2]float64
	objective   string
	// budget is ours, with the confirmation. Optuna gets twice as many trials, and random search five times.
	budget int
}

const balancer = `def run(sim, params):
    gains, cost = params["gains"], 0.0
    for _ in range(200):
        state = [sim.read("sensor:" + name) for name in ("cart_position", "cart_velocity", "pole_angle", "pole_velocity")]
        force = sum(gain * x for gain, x in zip(gains, state))
        sim.step(10, {"slide_motor": force})
        cost += state[0] ** 2 + 10 * min(state[2] ** 2, 1) + 0.01 * min(force**2, 400)
    sim.metric("cost", cost / 200)
`

const reacher = `def run(sim, params):
    integral, cost = 0.0, 0.0
    for _ in range(300):
        error = 1 - sim.read("qpos")[0]
        integral += error * 5 * sim.dt
        torque = params["kp"] * error + params["ki"] * integral - params["kd"] * sim.read("qvel")[0]
        sim.step(5, [torque])
        cost += sim.time * abs(error) + 0.001 * torque**2
    sim.metric("cost", cost / 300)
`

const ringer = `import math
def run(sim, params):
    sim.set_state(qpos=[0.2])
    squares = 0.0
    for _ in range(150):
        sim.step(10)
        squares += (sim.read("qpos")[0] - 0.2 * math.exp(-0.6 * sim.time) * math.cos(7 * sim.time)) ** 2
    sim.metric("error", math.sqrt(squares / 150))
`

const tracker = `import numpy as np
def run(sim, params):
    kp, kd, cost = np.array(params["kp"]), np.array(params["kd"]), 0.0
    for _ in range(150):
        error = 0.6 * np.sin(np.array([3, 5]) * sim.time) - sim.read("qpos")
        torque = kp * error - kd * sim.read("qvel")
        sim.step(10, torque)
        cost += error @ error + 0.002 * torque @ torque
    sim.metric("cost", cost / 150)
`

const mover = `import numpy as np
def run(sim, params):
    goal, seconds = np.array([1.2, -1.5]), params["seconds"]
    while sim.time < 3:
        share = min(sim.time / seconds, 1)
        error = goal * share**2 * (3 - 2 * share) - sim.read("qpos")
        sim.step(10, params["kp"] * error - params["kd"] * sim.read("qvel"))
        if sim.read("qpos")[0] > goal[0] + 0.02:
            return "overshoot"
        if np.abs(goal - sim.read("qpos")).max() < 0.02 and np.abs(sim.read("qvel")).max() < 0.2:
            return "success"
    return "timeout"
`

const placer = `def run(sim, params):
    cost, tilt = 0.0, 0.0
    for _ in range(200):
        x, v, angle, spin = (sim.read("sensor:" + name) for name in ("cart_position", "cart_velocity", "pole_angle", "pole_velocity"))
        sim.step(10, [params["kx"] * (x - 0.5) + params["kv"] * v + params["ka"] * angle + 5 * spin])
        cost, tilt = cost + abs(x - 0.5), max(tilt, abs(angle))
    sim.metric("cost", cost / 200)
    sim.metric("tilt", tilt)
    return tilt < 0.1
`

func problems() []problem {
	return []problem{
		{"A friction and a stiffness: error (N)", object{"file_path": must(filepath.Abs("docs/examples/fit/probe.xml"))},
			fitStudy(), fitRanges, "error_N.mean", 40},
		{"A pendulum's PID: cost", object{"sample": "pendulum"}, object{"trials": 1, "calls": programCalls(reacher)},
			map[string][2]float64{"params.kp": {0.5, 100}, "params.ki": {0.1, 100}, "params.kd": {0.01, 10}}, "cost.mean", 50},
		{"A cartpole's four gains, with noise: cost", object{"sample": "cartpole"}, object{
			"trials": 6, "calls": programCalls(balancer), "config": object{
				"params": object{"gains": []float64{0.5, 1, 20, 3}}, "joint_noise_std": object{"hinge": 0.1, "slide": 0.3},
				"sensor_noise_std": object{"pole_angle": 0.01, "pole_velocity": 0.1}, "set": object{"body:pole.mass": drawn("uniform", 0.05, 0.3)},
			},
		}, map[string][2]float64{
			"params.gains[0]": {0, 20}, "params.gains[1]": {0, 20}, "params.gains[2]": {10, 150}, "params.gains[3]": {0, 30},
		}, "cost.mean", 240},
		{"The peg's speed and servos, with no failure: time (s)", object{"sample": "peg"}, object{
			"trials": 4, "calls": builtInCalls("samples/peg_comply.py"), "require": allSucceed,
			"config": offCentre(object{"speed": 0.015, "r": drawn("uniform", 0.0004, 0.001), "a": drawn("uniform", 0, 2*math.Pi)}),
		}, map[string][2]float64{
			"params.speed": {0.01, 0.2}, "set.actuator:az.kp": {1000, 8000}, "set.joint:z.damping": {20, 200},
		}, "time.mean", 120},
		{"A pendulum's spring and damper, from its swing: error (rad)", object{"sample": "pendulum"},
			object{"trials": 1, "calls": programCalls(ringer)},
			map[string][2]float64{"set.joint:hinge.stiffness": {0, 40}, "set.joint:hinge.damping": {0.02, 3}}, "error.mean", 40},
		{"An arm's four gains, with an unknown load: cost", object{"sample": "arm2"}, object{
			"trials": 4, "calls": programCalls(tracker), "config": object{
				"params": object{"kp": []float64{5, 5}, "kd": []float64{0.5, 0.5}}, "set": object{"body:forearm.mass": drawn("uniform", 0.4, 2)},
			},
		}, map[string][2]float64{
			"params.kp[0]": {1, 200}, "params.kp[1]": {1, 200}, "params.kd[0]": {0.02, 10}, "params.kd[1]": {0.02, 10},
		}, "cost.mean", 200},
		{"An arm's quickest move, with no overshoot: time (s)", object{"sample": "arm2"}, object{
			"trials": 6, "calls": programCalls(mover), "require": allSucceed,
			"config": object{"set": object{"body:forearm.mass": drawn("uniform", 0.4, 2)}},
		}, map[string][2]float64{"params.seconds": {0.2, 2}, "params.kp": {2, 100}, "params.kd": {0.1, 5}}, "time.mean", 240},
		{"A cartpole's move, within a tilt: distance (m)", object{"sample": "cartpole"}, object{
			"trials": 4, "calls": programCalls(placer), "require": object{"tilt.max": "< 0.1"},
			"config": object{"set": object{"body:pole.mass": drawn("uniform", 0.05, 0.3)}},
		}, map[string][2]float64{"params.kx": {0.5, 30}, "params.kv": {0.5, 30}, "params.ka": {15, 120}}, "cost.mean", 160},
	}
}

// outcome is what a point comes to under some seeds.
type outcome struct{ value, failures float64 }

func (o outcome) compare(other outcome) int {
	return cmp.Or(cmp.Compare(o.failures, other.failures), cmp.Compare(o.value, other.value))
}

type point = map[string]float64

// withSeed gives the study the seeds of a replicate.
func (p *problem) withSeed(seed int) object {
	config, _ := p.study["config"].(object)
	return joined(p.study, object{"session_id": "s", "config": joined(config, object{"seed": seed})})
}

func (p *problem) evaluate(server *client, study object, points []point) (outcomes []outcome) {
	for _, group := range server.groupsOf(joined(study, object{"require": object{p.objective: "< 1e9"}}), points) {
		o := outcome{value: group[p.objective].(float64)}
		if p.study["require"] != nil {
			o.failures = 1 - group["success.rate"].(float64)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

func isLogarithmic(ends [2]float64) bool { return ends[0] > 0 && ends[1] > 10*ends[0] }

func bestOf(points []point, outcomes []outcome) point {
	return points[slices.Index(outcomes, slices.MinFunc(outcomes, outcome.compare))]
}

func (p *problem) byRandomSearch(server *client, seed int) point {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	points := make([]point, 5*p.budget/p.study["trials"].(int))
	for i := range points {
		points[i] = point{}
		for _, place := range slices.Sorted(maps.Keys(p.ranges)) {
			ends, share := p.ranges[place], random.Float64()
			if points[i][place] = ends[0] + share*(ends[1]-ends[0]); isLogarithmic(ends) {
				points[i][place] = ends[0] * math.Pow(ends[1]/ends[0], share)
			}
		}
	}
	return bestOf(points, p.evaluate(server, p.withSeed(seed), points))
}

func (p *problem) byOptuna(server *client, optuna *process, seed int) point {
	ranges := object{}
	for place, ends := range p.ranges {
		ranges[place] = []any{ends[0], ends[1], isLogarithmic(ends)}
	}
	message := object{"seed": seed, "ranges": ranges, "constrained": p.study["require"] != nil}
	var points []point
	var outcomes []outcome
	for i := range 2 * p.budget / p.study["trials"].(int) {
		points = append(points, nil)
		check(json.Unmarshal(optuna.exchange(must(json.Marshal(message))), &points[i]))
		outcomes = append(outcomes, p.evaluate(server, p.withSeed(seed), points[i:])...)
		message = object{"value": outcomes[i].value, "failures": outcomes[i].failures}
	}
	return bestOf(points, outcomes)
}

func (p *problem) bySearch(server *client, seed int) point {
	var found searchReply
	server.call("search", joined(p.withSeed(seed), object{"vary": p.ranges, "minimize": p.objective, "budget": p.budget})).into(&found)
	return found.Best
}

// middleOf takes an even number of outcomes.
func (p *problem) middleOf(outcomes []outcome) string {
	var values, failures []float64
	for _, o := range outcomes {
		values, failures = append(values, o.value), append(failures, o.failures)
	}
	middle := func(all []float64) float64 {
		slices.Sort(all)
		return (all[len(all)/2-1] + all[len(all)/2]) / 2
	}
	if p.study["require"] != nil {
		return fmt.Sprintf("%.4g, with %.0f%% failing", middle(values), 100*middle(failures))
	}
	return fmt.Sprintf("%.4g", middle(values))
}

// optimizers gives the median of ten searches. Where seeds matter, it judges each answer under the optimizer's own,
// which shows how well it optimized, and under some that none saw.
func (b *bench) optimizers() {
	const searches, judgingSeed, judgingTrials = 10, 1000, 40
	if os.Getenv(optunaSetting) == "" {
		fmt.Printf("%s is not set to a Python that has optuna, so this is skipped.\n", optunaSetting)
		return
	}
	optuna := b.spawn(os.Getenv(optunaSetting), "tests/bench/optuna_sampler.py")
	header("The median of ten searches; less is better", "Trials", "mujoco_search", "Optuna, in twice as many", "Random, in five times as many")
	for _, p := range problems() {
		server := b.ours("--python", b.python, "--sync", "interval")
		server.call("load_model", joined(p.load, object{"session_id": "s"}))
		judging := p.withSeed(judgingSeed)
		if p.study["trials"].(int) > 1 {
			judging["trials"] = judgingTrials
		}
		median := func(optimize func(seed int) point) string {
			var own, fresh []outcome
			for seed := range searches {
				answer := []point{optimize(seed)}
				own, fresh = append(own, p.evaluate(server, p.withSeed(seed), answer)...), append(fresh, p.evaluate(server, judging, answer)...)
			}
			if p.study["trials"].(int) == 1 {
				return p.middleOf(own)
			}
			return p.middleOf(own) + "; fresh: " + p.middleOf(fresh)
		}
		row(p.name, p.budget, median(func(seed int) point { return p.bySearch(server, seed) }),
			median(func(seed int) point { return p.byOptuna(server, optuna, seed) }),
			median(func(seed int) point { return p.byRandomSearch(server, seed) }))
		server.stop()
	}
}
