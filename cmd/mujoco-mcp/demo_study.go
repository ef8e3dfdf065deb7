package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/samples"
)

const (
	demoSession     = "demo"
	demoSockets     = 20
	demoForceLimitN = 20.0
	millimetre      = 1e-3
)

// socket is a numbered socket, and the sideways bias of the attempt on it.
type socket struct {
	samples.Socket
	id    int
	biasX float64
}

func (s socket) config() object {
	config := s.Config()
	config["ctrl_bias"] = object{"ax": s.biasX}
	config["metadata"] = object{"socket": s.id}
	return config
}

func drawSockets() (sockets []socket) {
	for id, drawn := range samples.DrawSockets(rand.New(rand.NewPCG(1, 1)), demoSockets) {
		sockets = append(sockets, socket{Socket: drawn, id: id})
	}
	return sockets
}

func guarded(segments []object) object {
	return object{"body_name": "peg", "force_limit": demoForceLimitN, "segments": segments}
}

// trial is a row of mujoco_run_trials.
type trial struct {
	run    uint64
	status string
	steps  int64
	peakN  float64
	socket socket
}

func (t *trial) UnmarshalJSON(row []byte) error {
	var cells [4]jsontext.Value
	err := json.Unmarshal(row, &cells)
	for i, field := range []any{&t.run, &t.status, &t.steps, &t.peakN} {
		if err == nil {
			err = json.Unmarshal(cells[i], field)
		}
	}
	return err
}

// study tries every socket, and retries those that trip. It keeps the first failed trial for the later stages.
func (d *demo) study(ctx context.Context) error {
	if _, err := d.server.call(ctx, "mujoco_load_model", object{"sample": "peg", "session_id": demoSession}, nil); err != nil {
		return err
	}
	left := drawSockets()
	for attempt, biasMM := range []float64{0, 1.5, -1.5} {
		for i := range left {
			left[i].biasX = biasMM * millimetre
		}
		tripped, err := d.attempt(ctx, left)
		if err != nil {
			return err
		}
		d.say("attempt %d, aimed %+.1f mm aside: %2d of %2d went in, %2d stopped", attempt+1, biasMM, len(left)-len(tripped), len(left), len(tripped))
		if left = nil; len(tripped) == 0 {
			break
		}
		if attempt == 0 {
			d.failed = tripped[0]
		}
		for _, t := range tripped {
			left = append(left, t.socket)
		}
	}
	d.say("%d of %d inserted, with one call for each attempt", demoSockets-len(left), demoSockets)
	return claim(d.failed.run != 0, "some socket is far enough off to trip the guard")
}

func (d *demo) attempt(ctx context.Context, sockets []socket) (tripped []trial, err error) {
	var configs []object
	for _, s := range sockets {
		configs = append(configs, s.config())
	}
	var table struct {
		Rows []trial `json:"rows"`
	}
	calls := []object{{"tool": calls.StepGuarded.Name, "arguments": guarded(samples.PegDescent())}}
	if _, err := d.server.call(ctx, "mujoco_run_trials", object{"session_id": demoSession, "configs": configs, "calls": calls}, &table); err != nil {
		return nil, err
	}
	if err := claim(len(table.Rows) == len(sockets), "every trial has a row"); err != nil {
		return nil, err
	}
	for i, t := range table.Rows {
		overLimit := t.peakN > demoForceLimitN
		if err := claim(t.status != eventlog.StatusError && overLimit == (t.status == eventlog.StatusTripped), "a trial stops only when it passes the limit"); err != nil {
			return nil, err
		}
		if t.socket, d.trialSteps = sockets[i], d.trialSteps+t.steps; overLimit {
			tripped = append(tripped, t)
		}
	}
	return tripped, nil
}

// trace draws the load on the peg in the failed trial's last steps.
func (d *demo) trace(ctx context.Context) error {
	const signal, lastSteps, points, barWidth = "load:peg", 120, 8, 40
	var trace struct {
		Columns []string    `json:"columns"`
		Rows    [][]float64 `json:"rows"`
		Peaks   map[string]struct {
			Max  float64 `json:"max"`
			Step int64   `json:"step"`
		} `json:"peaks"`
	}
	arguments := object{"run": d.failed.run, "signals": []string{signal}, "from_step": max(0, d.failed.steps-lastSteps), "max_points": points}
	if _, err := d.server.call(ctx, "mujoco_get_trace", arguments, &trace); err != nil {
		return err
	}
	peak := trace.Peaks[signal]
	load := slices.Index(trace.Columns, signal)
	if err := claim(load > 0 && peak.Max == d.failed.peakN && peak.Step == d.failed.steps, "the trace peaks where the guard tripped"); err != nil {
		return err
	}
	s := d.failed.socket
	d.say("run %d: the socket was off by (%+.2f, %+.2f) mm, with friction %.2f", d.failed.run, s.X/millimetre, s.Y/millimetre, s.Friction)
	for _, row := range trace.Rows {
		d.say("%s", strings.TrimSpace(fmt.Sprintf("step %4.0f %5.1f N %s", row[0], row[load], strings.Repeat("#", int(barWidth*row[load]/peak.Max)))))
	}
	d.say("nobody asked to record this signal: it is re-simulated from the log")
	return nil
}
