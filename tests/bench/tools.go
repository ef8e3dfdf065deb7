package main

import (
	"encoding/json"
	"slices"
	"time"
)

// toolCase is one tool's timed call. before and after, if set, run untimed around it.
type toolCase struct {
	tool          string
	arguments     object
	before, after func(*client)
}

var referenceTools = []string{"load_model", "close_session", "configure_experiment", "reset", "get_state", "step", "step_guarded", "get_wrench", "get_snapshot"}

// toolCases has every tool that needs neither a window nor Isaac. The session "s" has a run of 1,000 steps behind it.
func toolCases(c *client, m model, recorded bool) []toolCase {
	s := object{"session_id": "s"}
	run := c.load("s", m).run()
	c.call("step", object{"session_id": "s", "nsteps": 1000})
	snapshot := json.RawMessage(c.call("get_snapshot", s).text())
	other := c.call("reset", s).run()
	c.call("step", object{"session_id": "s", "nsteps": 1000})
	closeOther := func(c *client) { c.call("close_session", object{"session_id": "other"}) }
	trip := func(c *client) {
		c.call("restore_snapshot", object{"session_id": "s", "snapshot": snapshot})
		c.call("step_guarded", object{"session_id": "s", "body_name": m.body, "force_limit": 0})
	}
	cases := []toolCase{
		{tool: "load_model", arguments: object{"session_id": "other", "file_path": m.path}, after: closeOther},
		{tool: "close_session", arguments: object{"session_id": "other"}, before: func(c *client) { c.load("other", m) }},
		{tool: "model_info", arguments: s},
		{tool: "list_sessions", arguments: object{}},
		{tool: "get_state", arguments: s},
		{tool: "step", arguments: s},
		{tool: "step_guarded", arguments: object{"session_id": "s", "body_name": m.body, "force_limit": 1e9}},
		{tool: "get_wrench", arguments: object{"session_id": "s", "body_name": m.body}},
		{tool: "set_state", arguments: object{"session_id": "s", "time": 1}},
		{tool: "get_snapshot", arguments: s},
		{tool: "restore_snapshot", arguments: object{"session_id": "s", "snapshot": snapshot}},
		{tool: "get_provenance", arguments: s},
		{tool: "reset", arguments: s},
		{tool: "configure_experiment", arguments: object{"session_id": "s", "config": object{}}},
		{tool: "get_history", arguments: object{"run": run}},
		{tool: "replay", arguments: object{"run": run}},
		{tool: "get_trace", arguments: object{"run": run}},
		{tool: "fork", arguments: object{"run": run, "step": 500, "new_session_id": "other"}, after: closeOther},
		{tool: "diff", arguments: object{"run_a": run, "run_b": other}},
		{tool: "run_trials", arguments: object{"session_id": "s", "seeds": []int{1, 2}, "calls": []object{{"tool": "mujoco_step"}}}},
		{tool: "render", arguments: s},
		{tool: "run_program", arguments: object{"session_id": "s", "program": "def run(sim, params):\n    sim.step()\n"}},
		{tool: "ik", arguments: object{"session_id": "s", "frame": "body:" + m.body, "pos": []float64{0.3, 0, 0.6}}},
		{tool: "rerun", arguments: object{"run": run}},
		{tool: "annotate", arguments: object{"run": run, "note": "timing"}},
		{tool: "export", arguments: object{"runs": []uint64{run}, "format": "bundle"}},
	}
	if !recorded {
		return cases
	}
	var touching struct {
		Force float64 `json:"force_N"`
	}
	if c.call("get_wrench", object{"session_id": "s", "body_name": m.body}).into(&touching); touching.Force > 0 {
		cases = append(cases, toolCase{tool: "acknowledge_stop", arguments: object{"session_id": "s", "reason": "timing"}, before: trip})
	}
	return cases
}

// on times the call by c, or if timedCall is not nil, by that.
func (t toolCase) on(c *client, timedCall func() time.Duration) func() time.Duration {
	if timedCall == nil {
		params := callParams(t.tool, t.arguments)
		timedCall = once(func() { c.callWith(params) })
	}
	return func() time.Duration {
		if t.before != nil {
			t.before(c)
		}
		if t.after != nil {
			defer t.after(c)
		}
		return timedCall()
	}
}

// everyTool times each tool through each kind of client, on a small model and on large ones.
func (b *bench) everyTool() {
	for _, m := range b.pick("pendulum", "Panda", "hand") {
		p, address := b.listen(b.ourCommand(b.newStore()))
		stdio, web, reference, python := b.ours(), overHTTP(p, address), b.overStdio(b.referenceCommand()), b.helper()
		webCases, referenceCases := toolCases(web, m, true), toolCases(reference, m, false)
		header(m.name, "stdio", "HTTP", "Python client, HTTP", "Reference, stdio")
		for i, c := range toolCases(stdio, m, true) {
			byPython := object{"do": "call", "server": "http://" + address + "/mcp", "tool": "mujoco_" + c.tool, "arguments": webCases[i].arguments, "count": 1}
			ways := []func() time.Duration{
				c.on(stdio, nil), webCases[i].on(web, nil), webCases[i].on(web, func() time.Duration { return python.time(byPython) }),
			}
			if slices.Contains(referenceTools, c.tool) {
				ways = append(ways, referenceCases[i].on(reference, nil))
			}
			cells := []any{c.tool, "", "", "", ""}
			for way, took := range inTurns(9, ways...) {
				cells[1+way] = took
			}
			row(cells...)
		}
		b.stopAll()
	}
}
