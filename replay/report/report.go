// Package report writes one self-contained HTML page about runs and studies, for whoever signs them off or
// audits them. The page has no script and loads nothing. Its size is bounded however long the runs are.
package report

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/conditions"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// unreadable is the verdict on a run that could not be replayed at all.
const unreadable = "unreadable"

// Report is what the page says. With no runs it tells only of a record that could not be read.
type Report struct {
	options     Options
	records     []*checkedLog
	runs        []*run
	studies     []*findings
	comparisons []*comparison
	// searches is by the batch that stands for each among the studies.
	searches map[*study.Batch]*searched
	// strangers says which of several bundles are not of the study whose shards the others are.
	strangers []string
	// errata has a line for each fault of an earlier release that the runs met.
	errata []string
	// bothResults is empty unless the verdict is replay.DifferentEngine.
	bothResults []bothResults
	allowance   allowance
	// noFrames has the first failure to draw.
	noFrames atomic.Pointer[string]
}

// checkedLog is one store or bundle.
type checkedLog struct {
	*verify.Verdict
	replayer *replay.Replayer
	starts   *conditions.Reader
	name     string
	// batches reads all of the log's, once.
	batches func() ([]*try, error)
	// place counts from 1 if there are several, and is otherwise 0.
	place int
}

// run is one run as recorded, and what its replay found.
type run struct {
	*eventlog.Run
	// unread says why Run has only its number, if so.
	unread  error
	record  *checkedLog
	end     study.End
	remarks []study.Annotation

	verdict string
	// isReported says that a program of it ran under real Python, and so was not run again.
	isReported bool
	// problem says why the verdict is neither identical nor consistent.
	problem string
	// deviation is nil if the replay gave the recorded bits, and resimulated if the report's runs all reproduce.
	deviation, compared *replay.Deviation
	resimulated         *study.Trial
	// result and start are nil if the run's first event cannot be read.
	result *study.Trial
	start  *conditions.Start
	// interventions is nil if the run cannot be simulated again.
	interventions *engine.Interventions
	// peakN covers the unguarded steps too. It has a meaning only if there is a Guard.
	peakN float64
	// study is nil outside a batch, and detail for a run that has only a row.
	study  *findings
	detail *detail
	// expectsSection asks for the early illustration, which is made in the replay.
	expectsSection bool
	early          *illustration
	// search is nil unless the run is a trial of one that was chosen as a whole.
	search *searched
}

func (r *run) log() *eventlog.Log { return r.record.replayer.Log }

// label tells the run from those of other records.
func (r *run) label() string {
	if r.record.place == 0 {
		return fmt.Sprint(r.Number)
	}
	return fmt.Sprintf("%d of %s", r.Number, r.record.name)
}

func (r *run) reproduces() bool {
	return r.verdict == replay.Identical || r.verdict == replay.Consistent
}

// isReadable reports whether the run can be simulated again, though perhaps with other results.
func (r *run) isReadable() bool { return r.reproduces() || r.verdict == replay.DifferentEngine }

func (r *Report) runsWhere(holds func(*run) bool) []*run {
	return slices.DeleteFunc(slices.Clone(r.runs), func(run *run) bool { return !holds(run) })
}

func (r *Report) unreproduced() []*run {
	return r.runsWhere(func(run *run) bool { return !run.reproduces() })
}

func (r *Report) verifies() bool {
	return !slices.ContainsFunc(r.records, func(record *checkedLog) bool { return !record.OK })
}

// Verdict is on the record, and not on the experiment: one of package replay's.
func (r *Report) Verdict() string {
	failed := r.unreproduced()
	isUnexcused := func(run *run) bool { return run.verdict != replay.DifferentEngine }
	switch {
	case !r.verifies() || slices.ContainsFunc(failed, isUnexcused):
		return replay.Diverged
	case len(failed) > 0:
		return replay.DifferentEngine
	}
	return r.passedVerdict()
}

// Judged is a study's verdict on its criteria.
type Judged struct {
	Study string
	*stats.Verdict
	// IsSuspect says that its trials may be others than were planned. It then fails, whatever they came to.
	IsSuspect bool
}

// Judged lists the studies that have criteria.
func (r *Report) Judged() (judged []Judged) {
	for _, s := range r.studies {
		if s.verdict != nil {
			judged = append(judged, Judged{s.name, s.verdict, r.isSuspect(s)})
		}
	}
	return judged
}

// passedVerdict is that of the replay, given that every run reproduces.
func (r *Report) passedVerdict() string {
	if r.deviation() != nil {
		return replay.Consistent
	}
	return replay.Identical
}

// Headline says how many of the studies' trials are here, and whether the record is sound.
func (r *Report) Headline() string {
	if len(r.studies) == 0 {
		return r.soundness()
	}
	return r.coverage() + ". " + r.soundness()
}

// coverage is as in "14 of 20 trials of batch 5".
func (r *Report) coverage() string {
	var all study.Completeness
	for _, s := range r.studies {
		all.Present += s.completeness.Present
		all.Size += s.completeness.Size
		all.AtLeast = all.AtLeast || s.completeness.AtLeast
	}
	if len(r.studies) == 1 {
		return all.Headline() + " of " + r.studies[0].name
	}
	return fmt.Sprintf("%s of %d batches", all.Headline(), len(r.studies))
}

func (r *Report) soundness() string {
	runs := wording.Count(len(r.runs), "run")
	failed := fmt.Sprintf("%d of %s did not replay as recorded", len(r.unreproduced()), runs)
	switch {
	case !r.verifies():
		return "FAILED: the record does not verify"
	case r.Verdict() == replay.Diverged:
		return "FAILED: " + failed
	case r.Verdict() == replay.DifferentEngine:
		return "NOT CONFIRMED: " + failed + ", under a different engine"
	case r.Verdict() == replay.Consistent:
		return "The record verifies, and " + runs + " replayed within tolerance, on another engine"
	}
	return "The record verifies, and " + runs + " replayed bit for bit"
}

// Remarks are the lines to say after the headline: how the trials ended, and what is wrong or unproven.
func (r *Report) Remarks() (lines []string) {
	for _, s := range r.studies {
		if s.search != nil {
			lines = append(append(lines, s.search.String()), s.search.Notes()...)
		} else {
			lines = append(lines, s.String())
		}
	}
	return slices.Concat(lines, r.engineRemarks(), r.failures(), r.errata, r.cautions())
}

// failures says why each record does not verify, and why the first run that does not reproduce does not.
func (r *Report) failures() (lines []string) {
	for _, record := range r.records {
		if !record.OK {
			lines = append(lines, record.about(record.Problem))
		}
	}
	if failed := r.unreproduced(); len(failed) > 0 {
		lines = append(lines, fmt.Sprintf("run %s: %s", failed[0].label(), failed[0].problem))
	}
	return lines
}

// about names the record before a remark, if there are several.
func (r *checkedLog) about(remark string) string {
	if r.place == 0 {
		return remark
	}
	return r.name + ": " + remark
}

// cautions are what a sound record can still leave open.
func (r *Report) cautions() (lines []string) {
	lines = append(slices.Clone(r.strangers), r.unplanned(r.runs)...)
	say := func(holds func(*run) bool, word func(runs string) string) {
		if runs := r.runsWhere(holds); len(runs) > 1 && len(runs) == len(r.runs) {
			lines = append(lines, word("every run"))
		} else if len(runs) > 0 {
			lines = append(lines, word(listRuns(runs)))
		}
	}
	for _, end := range []study.End{study.StopsShort, study.StillOpen, study.EndClaimed} {
		say(func(run *run) bool { return run.end == end }, end.Of)
	}
	say(func(run *run) bool { return run.start != nil && run.start.Unchecked != "" }, func(runs string) string {
		return runs + ": the start state is unchecked, since its origin is not in the record"
	})
	say(func(run *run) bool { return run.Tool == record.Episode.Name }, func(runs string) string { return runs + ": " + record.ScriptsWord })
	say(func(run *run) bool { return run.isReported }, func(runs string) string {
		return runs + ": the program ran under real Python. Its motion is checked, " +
			"and its outcome and metrics are as reported, not checked"
	})
	say(func(run *run) bool { return run.start != nil && len(run.start.Lapsed) > 0 }, func(runs string) string {
		return runs + ": the config states a start position that cannot be taken as a condition"
	})
	for _, record := range r.records {
		if record.Audit != nil && record.BackwardCount > 0 {
			events := wording.Count(record.BackwardCount, "event")
			lines = append(lines, record.about(fmt.Sprintf("time runs backward at %s, first at event %d", events, record.Backward[0])))
		}
	}
	return lines
}

// unplanned has a line for each batch of some runs whose trials could not be held to its plan.
func (r *Report) unplanned(runs []*run) (lines []string) {
	for _, record := range r.records {
		for _, batch := range record.Unchecked {
			if slices.ContainsFunc(runs, func(run *run) bool { return run.record == record && run.Batch == batch.Batch }) {
				lines = append(lines, record.about(batch.String()))
			}
		}
	}
	return lines
}

// isSuspect reports whether there is a sign that a study's trials are others than were planned.
func (r *Report) isSuspect(s *findings) bool {
	return slices.ContainsFunc(s.runs(), func(run *run) bool { return run.record.Suspects(run.Batch) })
}

func listRuns(runs []*run) string {
	const most = 10
	var labels []string
	for _, run := range firstOf(runs, most) {
		labels = append(labels, run.label())
	}
	switch list := strings.Join(labels, ", "); {
	case len(runs) == 1:
		return "run " + list
	case len(runs) > most:
		return fmt.Sprintf("runs %s and %d more", list, len(runs)-most)
	default:
		return "runs " + list
	}
}

func firstOf[T any](all []T, most int) []T { return all[:min(len(all), most)] }
