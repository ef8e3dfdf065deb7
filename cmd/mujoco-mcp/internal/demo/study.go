package demo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/ownserver"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/samples"
)

const (
	demoSession = "demo"
	demoTrials  = 40
)

// batch is the reply to a study or a rerun.
type batch struct {
	Batch    uint64         `json:"batch"`
	Trials   int            `json:"trials"`
	Outcomes map[string]int `json:"outcomes"`
	Success  struct {
		Rate float64 `json:"rate"`
		Low  float64 `json:"low"`
		High float64 `json:"high"`
	} `json:"success"`
	Changed int      `json:"changed"`
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"`
}

func (b *batch) summary() string {
	var counts []string
	for _, outcome := range slices.Sorted(maps.Keys(b.Outcomes)) {
		counts = append(counts, fmt.Sprintf("%d %s", b.Outcomes[outcome], outcome))
	}
	return fmt.Sprintf("%.0f%% succeed (%.0f%% to %.0f%%): %s",
		100*b.Success.Rate, 100*b.Success.Low, 100*b.Success.High, strings.Join(counts, ", "))
}

func (b *batch) cell(row []any, column string) any { return row[slices.Index(b.Columns, column)] }

func socketAt(x, y any) ownserver.Object {
	return ownserver.Object{"mocap": ownserver.Object{"socket": ownserver.Object{"pos": []any{x, y, 0}}}}
}

func (d *demo) runProgram(ctx context.Context) (err error) {
	load := ownserver.Object{"sample": "peg", "session_id": demoSession}
	if _, err := d.server.Call(ctx, calls.LoadName, load, nil); err != nil {
		return err
	}
	misaligned := ownserver.Object{"session_id": demoSession, "config": socketAt(0.001, 0)}
	if _, err := d.server.Call(ctx, calls.Configure.Name, misaligned, nil); err != nil {
		return err
	}
	var ran struct {
		Outcome string `json:"outcome"`
		Steps   int    `json:"steps_taken"`
	}
	program := ownserver.Object{"session_id": demoSession, "program": samples.PegProgram}
	d.session, err = d.server.Call(ctx, calls.RunProgram.Name, program, &ran)
	if err != nil {
		return err
	}
	d.say("with the socket 1 mm off: outcome %q after %d steps, in one call", ran.Outcome, ran.Steps)
	return claim(ran.Outcome == "success", "the program seats the peg")
}

func (d *demo) runStudy(ctx context.Context) error {
	offset := ownserver.Object{"normal": []float64{0, 0.0009}}
	trialCalls := []ownserver.Object{{"tool": calls.RunProgram.Name, "arguments": ownserver.Object{"program": samples.PegProgram}}}
	arguments := ownserver.Object{
		"session_id": demoSession, "trials": demoTrials, "config": socketAt(offset, offset), "calls": trialCalls,
	}
	if err := d.server.KillDuring(ctx, record.TrialsTool, arguments); err != nil {
		return err
	}
	if err := d.restart(ctx); err != nil {
		return err
	}
	// A batch's number is that of the event which began it.
	var begun batch
	search := ownserver.Object{"tool": record.TrialsTool, "after": d.session.Seq}
	if _, err := d.server.Call(ctx, "mujoco_get_history", search, &begun); err != nil {
		return err
	}
	if err := claim(len(begun.Rows) > 0, "the log knows of the study"); err != nil {
		return err
	}
	resume := ownserver.Object{"resume": begun.cell(begun.Rows[0], "seq")}
	if _, err := d.server.Call(ctx, record.TrialsTool, resume, &d.study); err != nil {
		return err
	}
	d.say("it runs the trials that were left of batch %d", d.study.Batch)
	d.say("%s", d.study.summary())
	return claim(d.study.Trials == demoTrials && len(d.study.Rows) == demoTrials, "every trial ran once")
}

func (d *demo) rerun(ctx context.Context) error {
	var again batch
	faster := ownserver.Object{"params": ownserver.Object{"speed": 0.045}}
	arguments := ownserver.Object{"batch": d.study.Batch, "config": faster}
	if _, err := d.server.Call(ctx, record.RerunTool, arguments, &again); err != nil {
		return err
	}
	d.say("%d of %d trials changed, each under its own old conditions", again.Changed, again.Trials)
	d.say("%s", again.summary())
	broken := slices.IndexFunc(again.Rows, func(row []any) bool {
		return again.cell(row, "was_outcome") == "success" && again.cell(row, "outcome") == "overload"
	})
	if err := claim(broken >= 0, "the haste breaks some trial"); err != nil {
		return err
	}
	row := again.Rows[broken]
	d.say("trial %v succeeded as run %v, and now overloads as run %v:",
		again.cell(row, "trial"), again.cell(row, "was_run"), again.cell(row, "run"))
	return d.trace(ctx, again.cell(row, "run"), again.cell(row, "peak_force_N"))
}

// trace draws the load on the peg in a trial.
func (d *demo) trace(ctx context.Context, run, recordedPeak any) error {
	const signal, points, barWidth = "load:peg", 6, 40
	var trace struct {
		Columns []string    `json:"columns"`
		Rows    [][]float64 `json:"rows"`
		Peaks   map[string]struct {
			Max float64 `json:"max"`
		} `json:"peaks"`
	}
	arguments := ownserver.Object{"run": run, "signals": []string{signal}, "max_points": points}
	if _, err := d.server.Call(ctx, "mujoco_get_trace", arguments, &trace); err != nil {
		return err
	}
	peak, load := trace.Peaks[signal].Max, slices.Index(trace.Columns, signal)
	if err := claim(load > 0 && recordedPeak == peak, "the trace peaks as the guard did"); err != nil {
		return err
	}
	for _, row := range trace.Rows {
		bar := strings.Repeat("#", int(barWidth*row[load]/peak))
		d.say("%s", strings.TrimSpace(fmt.Sprintf("step %4.0f %5.1f N %s", row[0], row[load], bar)))
	}
	d.say("nobody asked to record this signal: it is simulated again from the log")
	return nil
}
