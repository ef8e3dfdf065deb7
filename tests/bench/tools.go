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

func (t toolCase) on(c *client) func() time.Duration {
	params := callParams(t.tool, t.arguments)
	return func() time.Duration {
		if t.before != nil {
			t.before(c)
		}
		if t.after != nil {
			defer t.after(c)
		}
		return timed(func() { c.callWith(params) })
	}
}

// everyTool prints, for each model, our time over stdio and over HTTP, and the reference's over stdio.
func (b *bench) everyTool() {
	models := b.pick("pendulum", "humanoid", "Panda", "flex", "hand")
	columns, tools, cells := []string{"stdio / HTTP (reference, stdio)"}, []string(nil), map[[2]string]string{}
	for _, m := range models {
		stdio, web, reference := b.ours(), overHTTP(b.listen(b.ourCommand(b.newStore()))), b.overStdio(b.referenceCommand())
		webCases, referenceCases := toolCases(web, m, true), toolCases(reference, m, false)
		for i, c := range toolCases(stdio, m, true) {
			ways := []func() time.Duration{c.on(stdio), webCases[i].on(web)}
			if slices.Contains(referenceTools, c.tool) {
				ways = append(ways, referenceCases[i].on(reference))
			}
			t := inTurns(15, ways...)
			cell := short(t[0]) + " / " + short(t[1])
			if len(t) > 2 {
				cell += " (" + short(t[2]) + ")"
			}
			if cells[[2]string{c.tool, m.name}] = cell; !slices.Contains(tools, c.tool) {
				tools = append(tools, c.tool)
			}
		}
		columns = append(columns, m.name)
		b.stopAll()
	}
	header(columns...)
	for _, tool := range tools {
		line := []any{tool}
		for _, m := range models {
			line = append(line, cells[[2]string{tool, m.name}])
		}
		row(line...)
	}
}
