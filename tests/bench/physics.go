package main

import (
	"fmt"
	"runtime"
	"time"
)

// cli runs a subcommand that must succeed.
func (b *bench) cli(arguments ...any) {
	words := make([]string, len(arguments))
	for i, argument := range arguments {
		words[i] = fmt.Sprint(argument)
	}
	if err := b.command(b.binary, words...).Run(); err != nil {
		check(fmt.Errorf("%v: %w", words, err))
	}
}

// onAllCores is the time that bare mj_step would take if every core ran it as fast as one does.
func onAllCores(oneCore time.Duration) time.Duration {
	return oneCore / time.Duration(runtime.NumCPU())
}

func (b *bench) physics() {
	const steps = 5000
	python, server := b.helper(), b.ours()
	header("Speed as a share of bare mj_step", "Bare", "mujoco_step", "mujoco_step_guarded", "With until")
	for _, m := range b.pick("pendulum", "peg", "humanoid", "Panda", "flex", "hand") {
		server.load(m.name, m)
		fromStart := func(tool string, arguments object) func() time.Duration {
			return func() time.Duration {
				server.call("reset", object{"session_id": m.name})
				return timed(func() { server.call(tool, arguments) })
			}
		}
		t := inTurns(15, python.bare(m, steps, 1), fromStart("step", object{"session_id": m.name, "nsteps": steps}),
			fromStart("step_guarded", object{"session_id": m.name, "nsteps": steps, "body_name": m.body, "force_limit": 1e9}),
			fromStart("step", object{"session_id": m.name, "nsteps": steps, "until": object{"signal": "body:" + m.body + ".linvel", "above": 1e9}}))
		row(m.name, t[0], share(t[1], t[0]), share(t[2], t[0]), share(t[3], t[0]))
	}

	const longRun = 200_000
	header("replay of 200,000 steps, process start included", "Cores × bare", "replay")
	for _, m := range b.pick("peg", "humanoid", "Panda") {
		store := b.newStore()
		server := b.overStdio(b.ourCommand(store))
		server.load("long", m)
		for range 4 {
			server.call("step", object{"session_id": "long", "nsteps": longRun / 4})
		}
		server.stop()
		t := inTurns(3, python.bare(m, longRun, 1), once(func() { b.cli("replay", store) }))
		row(m.name, onAllCores(t[0]), share(t[1], onAllCores(t[0])))
	}
}
