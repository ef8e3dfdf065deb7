package report

import (
	"context"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
)

// This file has what a report says of a record that another engine made.

// bothResults is how a study, or the runs outside any, ended in the record and on this engine.
type bothResults struct {
	verify.SideBySide
	name  string
	study *findings
}

// resimulate makes every run again, if this engine does not confirm the record.
func (r *Report) resimulate(ctx context.Context) error {
	if r.Verdict() != replay.DifferentEngine {
		return nil
	}
	runs := r.runsWhere(func(run *run) bool { return run.result != nil && verify.HasResult(run.Run) })
	err := r.inParallel(ctx, runs, func(ctx context.Context, run *run) {
		run.resimulated, _ = verify.Resimulate(ctx, run.record.replayer, run.Number) // inParallel tells of a cancellation
	})
	if err != nil {
		return err
	}
	for _, s := range append(slices.Clone(r.studies), nil) {
		var recorded, resimulated []*study.Trial
		for _, run := range runs {
			if run.study == s && run.resimulated != nil {
				recorded, resimulated = append(recorded, run.result), append(resimulated, run.resimulated)
			}
		}
		if len(recorded) == 0 {
			continue
		}
		both := bothResults{SideBySide: verify.Compare(0, recorded, resimulated), study: s}
		if both.name = both.Name(); s != nil {
			both.name = s.name
		}
		r.bothResults = append(r.bothResults, both)
	}
	return nil
}

// deviation covers all the runs. It is nil if each gave the recorded bits.
func (r *Report) deviation() (sum *replay.Deviation) {
	if !slices.ContainsFunc(r.runs, func(run *run) bool { return run.deviation != nil }) {
		return nil
	}
	for _, run := range r.runs {
		sum = sum.Add(run.compared)
	}
	return sum
}

// engineRemarks are the lines for the terminal.
func (r *Report) engineRemarks() (lines []string) {
	for _, both := range r.bothResults {
		lines = append(lines, both.Lines(both.name)...)
	}
	if d := r.deviation(); d != nil {
		lines = append(lines, "deviation: "+d.Size())
	}
	return lines
}

func (r *Report) bothResultsTable() g.Node {
	if len(r.bothResults) == 0 {
		return nil
	}
	heads := g.Group{head("Runs"), head("As recorded"), head("Re-simulated on this engine"), numberHead("End in another way")}
	side := func(endings verify.Endings) g.Node {
		if endings.SuccessRate == nil {
			return h.Td(text(endings.Counts.String()))
		}
		return h.Td(h.B(text(percent(*endings.SuccessRate)+" success")), h.Br(), text(endings.Counts.String()))
	}
	return table("both", heads, g.Map(firstOf(r.bothResults, maxStudies), func(both bothResults) g.Node {
		return h.Tr(h.Td(h.Class("name"), text(both.name)), side(both.Recorded), side(both.Resimulated),
			h.Td(number, textf("%d of %d", both.Changed, both.Runs)))
	}))
}

func deviationNote(d *replay.Deviation) g.Node {
	if d == nil {
		return nil
	}
	return h.P(textf("Recorded on another engine: %s. Deviation: %s.", d.EngineChange, d.Size()))
}

// engineNote says what a run's plots and pictures are, if this engine does not give the recorded bits.
func (r *run) engineNote() g.Node {
	if r.Tool == record.Episode.Name && r.record.replayer.PlayEpisode != nil && r.reproduces() {
		return h.P(soft, text("It was replayed on the script's MuJoCo. The plots and pictures are this engine's, started afresh at each checkpoint."))
	}
	if r.deviation == nil {
		return nil
	}
	return h.P(soft, textf("The plots and pictures are this engine's, started afresh at each checkpoint. Deviation: %s. ", r.deviation.Size()),
		g.Iff(r.resimulated != nil, func() g.Node {
			return g.Group{text("Re-simulated with no regard to the record, it ends as "), endingTag(r.resimulated.Ending())}
		}))
}
