package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/tests/pegstudy"
)

// grown is a store that one-step calls on the peg fill, in one long run, beside a small study.
type grown struct {
	*bench
	store        string
	events       int
	longRun      uint64
	trialRun     uint64
	labels       []string
	measurements map[string][]any
}

func (b *bench) scale() {
	g := &grown{bench: b, store: b.newStore(), measurements: map[string][]any{}}
	server := g.open()
	g.longRun = server.load("peg", b.largest()).run()
	configs := make([]object, 100)
	for i := range configs {
		configs[i] = pegstudy.Socket{X: 0.00003 * float64(i), Friction: 0.5}.Config()
		configs[i]["metadata"] = object{"trial_id": i}
	}
	server.inOneCall(configs, new(int))
	var found struct{ Rows [][]any }
	server.call("get_history", object{"view": "runs", "status": "tripped"}).into(&found)
	g.trialRun = uint64(found.Rows[0][0].(float64))
	server.stop()
	for _, events := range []int{10_000, 100_000, 1_000_000} {
		g.growTo(events)
		g.measureServer()
		g.measureRecovery()
		g.measureCommands()
	}
	header("Events in the log", "10 thousand", "100 thousand", "1 million")
	for _, label := range g.labels {
		row(append([]any{label}, g.measurements[label]...)...)
	}
}

func (g *grown) open(flags ...string) *client { return g.overStdio(g.ourCommand(g.store, flags...)) }

func (g *grown) note(label string, value any) {
	if !slices.Contains(g.labels, label) {
		g.labels = append(g.labels, label)
	}
	g.measurements[label] = append(g.measurements[label], value)
}

func (g *grown) diskBytes() int64 { return must(os.Stat(filepath.Join(g.store, "log.db"))).Size() }

func pegCalls() []string { return stepCalls("peg", 3) }

// growTo pipelines calls, without a sync for each, only to save time.
func (g *grown) growTo(events int) {
	before, added, calls := g.diskBytes(), events-g.events, pegCalls()
	server := g.open("--sync", "interval")
	const depth = 20
	for i := 0; i < added; i += depth {
		var requests []byte
		for k := range depth {
			requests = append(append(requests, server.request("tools/call", calls[(i+k)%len(calls)])...), '\n')
		}
		must(server.in.Write(requests))
		for range depth {
			succeeded(server.readLine())
		}
	}
	g.note("Memory after writing them, without mapped files", server.memory("RssAnon"))
	server.stop()
	g.events = events
	g.note("Disk for a one-step call", fmt.Sprintf("%d bytes", (g.diskBytes()-before)/int64(added)))
}

func (g *grown) measureServer() {
	server, calls := g.open(), pegCalls()
	defer server.stop()
	g.note("One step a call", inTurns(5, each(200, func(i int) { server.callWith(calls[i%len(calls)]) }))[0])
	g.events += 1000
	query := func(label, tool string, arguments object) {
		g.note(label, inTurns(9, once(func() { server.call(tool, arguments) }))[0])
	}
	query("History: the tripped runs", "get_history", object{"view": "runs", "status": "tripped"})
	query("History: the run tagged trial_id 37", "get_history", object{"view": "runs", "metadata": object{"trial_id": 37}})
	query("History: 100 events from the middle", "get_history", object{"session_id": "peg", "after": g.events / 2})
	query("Trace of 1,000 steps from the middle", "get_trace", object{"run": g.longRun, "from_step": g.events / 2, "to_step": g.events/2 + 1000})
	random := rand.New(rand.NewPCG(3, 4))
	var forks []time.Duration
	for range 30 {
		forks = append(forks, timed(func() {
			server.call("fork", object{"run": g.longRun, "step": random.IntN(g.events), "new_session_id": "fork"})
		}))
		server.call("close_session", object{"session_id": "fork"})
	}
	g.note("Fork at a random step, median and worst of 30", short(median(forks))+", "+short(slices.Max(forks)))
}

func (g *grown) measureRecovery() {
	random := rand.New(rand.NewPCG(5, 6))
	for _, m := range g.pick("peg", "humanoid", "Panda") {
		server, session := g.open(), object{"session_id": "killed"}
		server.load("killed", m)
		var times []time.Duration
		for range 9 {
			for range random.IntN(500) {
				server.call("step", object{"session_id": "killed", "nsteps": 10})
			}
			server.kill()
			times = append(times, timed(func() {
				server = g.open()
				server.call("step", session)
			}))
		}
		server.call("close_session", session)
		server.stop()
		g.note("Start to the first step after a kill, median and worst of 9: "+m.name, short(median(times))+", "+short(slices.Max(times)))
	}
}

func (g *grown) measureCommands() {
	run := func(arguments ...any) time.Duration { return timed(func() { g.cli(arguments...) }) }
	output := func(name string) string { return filepath.Join(g.dir, name) }
	verify := inTurns(3, func() time.Duration { return run("verify", g.store) })[0]
	g.note("verify", fmt.Sprintf("%s (%.0f thousand events a second)", short(verify), float64(g.events)/verify.Seconds()/1000))
	g.note("replay", run("replay", g.store))
	g.note("log --json", run("log", g.store, "--json"))
	g.note("log --runs", run("log", g.store, "--runs"))
	server := g.open()
	g.note("log --runs while a server holds the store", run("log", g.store, "--runs"))
	server.stop()
	g.note("seal", run("seal", g.store))
	g.note("diff of two trials", run("diff", g.store, g.trialRun, g.trialRun+2))
	g.note("diff of the long run with itself", run("diff", g.store, g.longRun, g.longRun))
	g.note("export of a trial as a bundle", run("export", g.store, "--run", g.trialRun, "--format", "bundle", "-o", output("trial.bundle")))
	g.note("export of the long run as Parquet", run("export", g.store, "--run", g.longRun, "--format", "parquet", "-o", output("long.parquet")))
	g.note("export of the long run as CSV", run("export", g.store, "--run", g.longRun, "--format", "csv", "-o", output("long.csv")))
	g.note("report of a trial", run("report", g.store, "--run", g.trialRun, "-o", output("trial.html")))
	g.note("view of a trial, as a GIF", run("view", g.store, "--run", g.trialRun, "-o", output("trial.gif")))
	g.note("prune --dry-run of a trial", run("prune", g.store, "--run", g.trialRun, "--dry-run"))
}
