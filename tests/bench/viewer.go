package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func (b *bench) viewer() {
	m := b.largest("humanoid")
	header("Measure", "Result")
	session := object{"session_id": "shown"}
	first := func(c *client) time.Duration {
		defer c.stop()
		c.load("shown", m)
		return timed(func() { c.call("render", session) })
	}
	server := b.ours()
	server.load("shown", m)
	server.call("render", session) // the OpenGL driver keeps the shaders that it compiles in the cache folder
	t := inTurns(3, func() time.Duration { return first(b.ours()) }, func() time.Duration { return b.withEmptyCache(first) })
	row("A server's first 640×480 mujoco_render of the "+m.name, t[0])
	row("The same with the OpenGL driver's cache empty", t[1])
	row("A warm one, PNG included", inTurns(21, once(func() {
		server.call("step", session)
		server.call("render", session)
	}))[0])
	server.stop()
	if _, err := exec.LookPath("Xvfb"); err == nil {
		b.playback(m)
	}
	b.isaacLog()
	row("doctor", timed(func() { _ = b.command(b.binary, "doctor", "--store", b.newStore()).Run() })) // its verdict is not the point
	row("demo", timed(func() { b.cli("demo") }))
}

func (b *bench) playback(m model) {
	display := ":" + strings.TrimSpace(string(b.spawn("Xvfb", "-displayfd", "1", "-screen", "0", "1280x960x24", "-nolisten", "tcp").readLine()))
	store, session := b.newStore(), object{"session_id": "shown"}
	server := b.overStdio(b.ourCommand(store), "DISPLAY="+display)
	defer server.stop()
	server.load("shown", m)
	row("mujoco_open_viewer", timed(func() { server.call("open_viewer", session) }))
	play := func(running bool) reply {
		return server.call("set_running", object{"session_id": "shown", "running": running})
	}
	row("mujoco_set_running", timed(func() { play(true) }))
	var state struct{ Time float64 }
	var calls time.Duration
	wall := timed(func() {
		calls = inTurns(20, func() time.Duration {
			time.Sleep(500 * time.Millisecond)
			return timed(func() { server.call("get_state", session) })
		})[0]
		play(false).into(&state)
	})
	row("Simulated over wall time in 10 s of playback", fmt.Sprintf("%.4f", state.Time/wall.Seconds()))
	row("mujoco_get_state during playback", calls)
	row("mujoco_close_viewer", timed(func() { server.call("close_viewer", session) }))
}

var goBenchmarkLine = regexp.MustCompile(`(?m)^(Benchmark\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op.*?(\d+) B/op`)

// isaacLog runs the bridge's own benchmarks, which make a log of 1 GB.
func (b *bench) isaacLog() {
	cmd := exec.Command("go", "test", "-run", "^$", "-bench", ".", "-benchmem", "-benchtime", "5x", "./mcp/isaac")
	cmd.Stderr = os.Stderr
	for _, found := range goBenchmarkLine.FindAllStringSubmatch(string(must(cmd.Output())), -1) {
		row("Isaac's log: "+strings.TrimPrefix(found[1], "Benchmark"), fmt.Sprintf("%s, %.1f MB allocated",
			short(time.Duration(must(strconv.ParseFloat(found[2], 64)))), must(strconv.ParseFloat(found[3], 64))/1e6))
	}
}
