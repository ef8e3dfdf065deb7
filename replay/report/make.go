package report

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
)

// Options say what a report is about.
type Options struct {
	export.Choice
	Verifier verify.Verifier
	// Unopened has the verdicts on further logs, which were too damaged to open.
	Unopened []*verify.Verdict
	// Signals are plotted beside the guarded loads, in place of qpos.
	Signals []string
	// Draw makes the pictures. Camera is the one that it uses, if any, which the models must have.
	Draw   DrawFunc
	Camera string
	// Progress, if not nil, is told how many runs are done.
	Progress func(done, total int64)
}

// Make verifies logs, and replays and describes the chosen runs. What is wrong with the record goes into the report.
func Make(ctx context.Context, logs []*replay.Replayer, o Options) (*Report, error) {
	if len(logs)+len(o.Unopened) != 1 {
		return nil, errors.New("a report of several logs cannot be written yet")
	}
	if len(logs) == 0 {
		return &Report{Record: filepath.Base(o.Unopened[0].Path), Verification: Verification{Findings: o.Unopened[0].Findings()}}, nil
	}
	o.Verifier.Only = o.Runs
	verdict, err := o.Verifier.Verify(ctx, logs[0])
	if err != nil {
		return nil, err
	}
	part, err := o.Find(logs[0])
	if err != nil && (verdict.OK || !errors.As(err, new(*eventlog.Damage))) {
		return nil, err
	}
	r := &Report{Record: filepath.Base(verdict.Path)}
	r.Verification = Verification{verdict.OK, verdict.SignerChecked || verdict.SealedEvents > 0, verdict.Findings()}
	if o.Progress == nil {
		o.Progress = func(int64, int64) {}
	}
	return r, r.Examine(ctx, logs[0], part.Runs, o.Draw, o.Progress)
}

// Verdict is on the record, and not on the experiment: replay.Identical, Diverged or DifferentEngine.
func (r *Report) Verdict() string {
	verdict := replay.Identical
	for _, run := range r.Unreproduced() {
		if verdict != replay.Diverged {
			verdict = run.Verdict
		}
	}
	if !r.Verification.OK || verdict == unreadable {
		return replay.Diverged
	}
	return verdict
}

// Remarks are the lines to say after the headline.
func (r *Report) Remarks() (lines []string) {
	if !r.Verification.OK {
		lines = r.Verification.Findings
	}
	if failed := r.Unreproduced(); len(failed) > 0 {
		lines = append(lines, fmt.Sprintf("run %d: %s", failed[0].Number, failed[0].Problem))
	}
	return lines
}
