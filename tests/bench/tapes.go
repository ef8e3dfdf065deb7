package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// releasedSetting names the binary of a release that stored no tapes, for the cost of recording one.
const releasedSetting = "MUJOCO_MCP_TEST_RELEASED"

func (b *bench) tapes() {
	if b.models != "" {
		b.tapeSize()
	}
	if released := os.Getenv(releasedSetting); released != "" {
		b.tapingCost(released)
	} else {
		fmt.Printf("\n%s is not set, so the cost of recording is not measured.\n", releasedSetting)
	}
	b.seekInTape()
	b.replayOfOneProgram()
}

func (b *bench) connector() model {
	return model{path: must(filepath.Abs(filepath.Join(b.models, "connector/scene.xml")))}
}

func connectorTrials(strategy string, trials int) object {
	source := string(must(os.ReadFile(connectorProgram)))
	return object{"session_id": "arm", "trials": trials, "config": connectorConfig(strategy), "calls": programCalls(source)}
}

// tapeSize counts all that a study adds to a bundle. The target is 30 bytes a step.
func (b *bench) tapeSize() {
	store := b.newStore()
	bundled := func(calls func(*client)) int64 {
		server, bundle := b.overStdio(b.ourCommand(store)), filepath.Join(b.dir, "tapes.bundle")
		server.load("arm", b.connector())
		calls(server)
		server.stop()
		b.cli("export", store, "--all", "--empty", "-o", bundle)
		return must(os.Stat(bundle)).Size()
	}
	steps, before := 0.0, bundled(func(*client) {})
	after := bundled(func(server *client) {
		for _, strategy := range connectorStrategies {
			for _, taken := range server.call("run_trials", connectorTrials(strategy, 20)).column("steps") {
				steps += taken.(float64)
			}
		}
	})
	header("The connector study, 100 trials", "Steps", "Bytes a step in a bundle")
	row("Beyond the model", steps, fmt.Sprintf("%.1f", float64(after-before)/steps))
}

// tapingCost compares studies with those of a release without tapes. The target is 5% more.
func (b *bench) tapingCost(released string) {
	header("Recording", "Without tapes", "Ours")
	compare := func(label, session string, m model, study object) {
		earlier := b.ourCommand(b.newStore())
		earlier[0] = released
		seeds := make([]int, study["trials"].(int))
		delete(study, "trials")
		study["seeds"] = seeds
		var ways []func() time.Duration
		for _, server := range []*client{b.overStdio(earlier), b.ours()} {
			defer server.stop()
			server.load(session, m)
			seed := 0
			ways = append(ways, once(func() {
				for i := range seeds { // new ones in each round, since equal tapes would be stored once
					seeds[i], seed = seed, seed+1
				}
				server.call("run_trials", study)
			}))
		}
		t := inTurns(7, ways...)
		row(label, t[0], fmt.Sprintf("%s (%+.1f%%)", short(t[1]), 100*(t[1].Seconds()/t[0].Seconds()-1)))
	}
	swingUp := programCalls(string(must(os.ReadFile("tests/programs/testdata/pendulum_swingup.py"))))
	compare("100 pendulum trials", "pendulum", b.pick("pendulum")[0], object{
		"session_id": "pendulum", "trials": 100, "calls": swingUp, "config": object{"joint_noise_std": object{"hinge": 0.01}},
	})
	compare("100 peg trials", "peg", b.largest(), pegStudy(100))
	if b.models != "" {
		compare("20 connector trials", "arm", b.connector(), connectorTrials("machine", 20))
	}
}

// seekInTape traces the same steps of a program and of a plain call. The target is twice the time.
func (b *bench) seekInTape() {
	const source = "def run(sim, params):\n    for _ in range(100_000):\n        sim.step(1, -0.1 * sim.read('qvel') + 0.01 * (sim.time % 1))\n"
	header("A trace from the middle of 100,000 steps", "Plain steps", "A program that steps one at a time")
	for _, m := range b.pick("pendulum", "peg") {
		server := b.ours()
		plain, program := server.load("plain", m).run(), server.load("program", m).run()
		server.call("step", object{"session_id": "plain", "nsteps": 100_000})
		server.call("run_program", object{"session_id": "program", "program": source})
		for _, steps := range []int{1000, 20_000} {
			trace := func(run uint64) func() time.Duration {
				return once(func() {
					server.call("get_trace", object{"run": run, "signals": "qpos", "from_step": 45_000, "to_step": 45_000 + steps})
				})
			}
			t := inTurns(9, trace(plain), trace(program))
			row(fmt.Sprintf("%d steps of the %s", steps, m.name), t[0], fmt.Sprintf("%s (%.2f×)", short(t[1]), t[1].Seconds()/t[0].Seconds()))
		}
		server.stop()
	}
}

// replayOfOneProgram shows that a tape is played on all cores. A built-in program's source is checked too, which takes one.
func (b *bench) replayOfOneProgram() {
	const steps = 50_000
	source := fmt.Sprintf("def run(sim, params):\n    for _ in range(%d):\n        sim.step()\n", steps)
	m := b.largest("humanoid")
	ways := []func() time.Duration{b.helper().bare(m, steps, 1)}
	for _, python := range []bool{true, false} {
		store := b.newStore()
		server := b.overStdio(b.ourCommand(store, "--python", b.python))
		server.load("long", m)
		server.call("run_program", object{"session_id": "long", "program": source, "python": python})
		server.stop()
		ways = append(ways, once(func() { b.cli("replay", store) }))
	}
	t := inTurns(3, ways...)
	header("replay of one program of 50,000 steps", "Cores × bare", "Real Python's tape", "A built-in program's source and tape")
	row(m.name, onAllCores(t[0]), share(t[1], onAllCores(t[0])), share(t[2], onAllCores(t[0])))
}
