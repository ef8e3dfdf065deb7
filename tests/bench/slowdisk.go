package main

import (
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/samples"
)

// slowSyncs makes each of a command's syncs take 10 ms longer, as a full sync on a Mac is reported to.
var slowSyncs = []string{
	"strace", "-f", "--seccomp-bpf", "-qq", "-o", "/dev/null", "-e", "signal=none",
	"-e", "trace=fsync,fdatasync", "-e", "inject=fsync,fdatasync:delay_exit=10000",
}

func (b *bench) slowDisk() {
	if _, err := exec.LookPath(slowSyncs[0]); err != nil {
		fmt.Println("This section needs strace.")
		return
	}
	slow := func(flags ...string) *client {
		return b.overStdio(slices.Concat(slowSyncs, b.ourCommand(b.newStore(), flags...)))
	}
	servers, peg := []*client{b.ours(), slow(), slow("--sync", "interval")}, b.largest()
	measure := func(label string, rounds int, work func(*client) func() time.Duration) {
		var ways []func() time.Duration
		for _, server := range servers {
			ways = append(ways, work(server))
		}
		t := inTurns(rounds, ways...)
		row(label, t[0], t[1], t[2])
	}
	header("On the peg", "This disk", "10 ms syncs", "10 ms syncs, --sync interval")
	measure("One step a call", 5, func(c *client) func() time.Duration { return c.stepper(peg, 50) })
	measure("A program of 1,500 steps", 9, func(c *client) func() time.Duration {
		return func() time.Duration {
			c.call("reset", object{"session_id": "peg"})
			return timed(func() { c.call("run_program", object{"session_id": "peg", "program": samples.PegProgram}) })
		}
	})
	measure("A study of 200 such programs", 3, func(c *client) func() time.Duration {
		return once(func() { c.call("run_trials", pegStudy(200)) })
	})
}
