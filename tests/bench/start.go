package main

import (
	"fmt"
	"time"
)

func (b *bench) starting() {
	header("Measure", "Ours", "Reference")
	started := func(start func() *client, work func(*client)) func() time.Duration {
		return func() time.Duration {
			var c *client
			defer func() { c.stop() }()
			return timed(func() {
				c = start()
				work(c)
			})
		}
	}
	withStore, theirs := func() *client { return b.ours() }, func() *client { return b.overStdio(b.referenceCommand()) }
	t := inTurns(7, started(withStore, func(*client) {}), started(theirs, func(*client) {}),
		started(b.byDefault, func(c *client) { c.call("list_sessions", object{}) }), started(b.byDefault, func(*client) {}),
		started(b.byDefault, func(c *client) { c.send(c.request("tools/list", "{}")) }))
	row("Process start to the reply to initialize", t[3], t[1])
	row("The same with --store DIR", t[0], "")
	row("Process start to the list of tools", t[4], "")
	row("Process start to the first recorded call", t[2], "")

	store := b.newStore()
	ours, reference := b.overStdio(b.ourCommand(store, "--isaac")), b.overStdio(b.referenceCommand())
	ours.call("list_sessions", object{})
	row("Resident when idle", ours.memory("VmRSS"), reference.memory("VmRSS"))
	row("The same without mapped files, which processes share", ours.memory("RssAnon"), reference.memory("RssAnon"))
	row("tools/list, with the Isaac tools", fmt.Sprintf("%.1f KB", float64(len(ours.send(ours.request("tools/list", "{}"))))/1000), "")

	m := b.largest("Panda")
	loadAndClose := func(c *client) time.Duration {
		defer c.call("close_session", object{"session_id": "again"})
		return timed(func() { c.load("again", m) })
	}
	t = inTurns(5, func() time.Duration { return b.withEmptyCache(loadAndClose) }, func() time.Duration {
		fresh := b.overStdio(b.referenceCommand())
		defer fresh.stop()
		return loadAndClose(fresh)
	})
	row("Loading the "+m.name+" for the first time", t[0], t[1])
	loadAndClose(reference)
	loadAndClose(ours)
	t = inTurns(7, func() time.Duration { return loadAndClose(ours) }, func() time.Duration { return loadAndClose(reference) })
	row("Loading it again", t[0], t[1])
	t = inTurns(7, func() time.Duration {
		ours.stop()
		ours = b.overStdio(b.ourCommand(store))
		return loadAndClose(ours)
	})
	row("Loading it again, as the first call after a restart", t[0], "")

	for _, c := range []*client{ours, reference} {
		for i := range 16 {
			c.load(fmt.Sprint("s", i), m)
			c.call("step", object{"session_id": fmt.Sprint("s", i), "nsteps": 100})
		}
	}
	row("Resident with 16 "+m.name+" sessions", ours.memory("VmRSS"), reference.memory("VmRSS"))
}

func (b *bench) withEmptyCache(measure func(*client) time.Duration) time.Duration {
	store := b.newStore()
	c := b.overStdio(b.ourCommand(store), "XDG_CACHE_HOME="+store+"-cache")
	defer c.stop()
	return measure(c)
}
