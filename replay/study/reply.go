package study

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// Query chooses a page of a batch's table. Its JSON is arguments of mujoco_get_history.
type Query struct {
	// After is the first index to list.
	After     int         `json:"after,omitzero"`
	Include   []string    `json:"include,omitempty"`
	Precision *int        `json:"precision,omitzero"`
	Status    string      `json:"status,omitempty"`
	Outcome   string      `json:"outcome,omitempty"`
	Metadata  args.Object `json:"metadata,omitzero"`
	Changed   bool        `json:"changed,omitzero"`
	Limit     *int        `json:"limit,omitzero"`
	MaxBytes  *int        `json:"max_bytes,omitzero"`
}

// View is all that a batch's reply depends on, besides the log.
type View struct {
	Query
	// History adds the annotations, and lists a row even if it passes the bound.
	History bool
	// Require is what the verdict is on. With none, History takes the recorded criteria.
	Require stats.Require
	// Warnings are the only part of a reply that the log does not determine.
	Warnings []string
	// Programs, if not empty, is the program_sha256 that the trials' events would give.
	Programs string
	// MaxSeconds is for the advice on how to resume.
	MaxSeconds *float64
	// Described has, by index, the cells that Describe has already given. Those of other trials are simulated.
	Described map[int][]byte
}

// Bound is the limit on the reply's bytes. Asking for a number of rows lifts the default.
func (q *Query) Bound() int {
	switch {
	case q.MaxBytes != nil:
		return *q.MaxBytes
	case q.Limit != nil:
		return 8_000_000
	}
	return DefaultMaxBytes
}

// Simulator reaches past states, as a replay.Replayer does.
type Simulator interface {
	WithStateAfter(ctx context.Context, seq uint64, use func(*engine.Sim) error) error
	Workers(runs ...*eventlog.Run) int
}

// WithoutPhysics is a Simulator that leaves out whatever needs a simulation.
type WithoutPhysics struct{}

// WithStateAfter does nothing.
func (WithoutPhysics) WithStateAfter(context.Context, uint64, func(*engine.Sim) error) error {
	return nil
}

// Workers is 1.
func (WithoutPhysics) Workers(...*eventlog.Run) int { return 1 }

// HistoryCall is the call that gives a page of a batch's table.
func HistoryCall(batch uint64, q Query) string {
	text, _ := json.Marshal(struct { // it is plain data
		View  string `json:"view"`
		Batch uint64 `json:"batch"`
		Query
	}{"trials", batch, q})
	return "mujoco_get_history with " + string(text)
}

// ResumeCall is the call that runs what is left of a batch.
func ResumeCall(batch uint64, maxSeconds *float64) string {
	if maxSeconds == nil {
		return fmt.Sprintf(`%s with {"resume":%d}`, record.TrialsTool, batch)
	}
	return fmt.Sprintf(`%s with {"resume":%d,"max_seconds":%v}`, record.TrialsTool, batch, *maxSeconds)
}

// ResumeAdvice says what to do about a batch that was cut short.
func ResumeAdvice(batch uint64) string {
	return fmt.Sprintf("Its finished trials are kept: %s lists them, and %s runs the others",
		HistoryCall(batch, Query{}), ResumeCall(batch, nil))
}

// Reply writes the batch's summary, and as many of its rows as the view allows.
func (b *Batch) Reply(ctx context.Context, simulator Simulator, view View) (string, error) {
	log := b.parts[0].log
	tb, err := b.newTable(simulator, view)
	if err != nil {
		return "", err
	}
	t := reply.New(0).Raw("{").Key("batch").Int(int64(b.Number))
	if c := b.Completeness(); len(c.LeftOut) > 0 || b.Study.Lacking > 0 {
		t.Key("incomplete").Quote(b.String())
	}
	t.Key("trials").Int(int64(len(b.Trials))).Key("remaining").Int(int64(b.Remaining()))
	if b.Running {
		t.Key("state").Quote(StateRunning)
	}
	if err := tb.writePrograms(t); err != nil {
		return "", err
	}
	if tb.changes != nil {
		t.Key("changed").Int(int64(len(tb.changes.Changed)))
	}
	if err := tb.writeResults(ctx, t); err != nil {
		return "", err
	}
	if err := b.writeRemarks(t, view); err != nil {
		return "", err
	}
	chosen, err := tb.choose(log)
	if err != nil {
		return "", err
	}
	const besidesNote = 50
	room := view.Bound() - besidesNote - reply.New(0).Quote(tb.note(len(chosen), b.Study.Size)).Len()
	listed, err := tb.write(ctx, t, chosen, room)
	if err != nil {
		return "", err
	}
	omitted, next := len(chosen)-listed, 0
	if omitted > 0 {
		next = chosen[listed].Index
		t.Key("omitted").Int(int64(omitted)).Key("next_after").Int(int64(next))
	}
	if note := tb.note(omitted, next); note != "" {
		t.Key("note").Quote(note)
	}
	return t.End('}').String(), nil
}

// Remaining counts the trials that the batch has yet to run.
func (b *Batch) Remaining() int {
	finished := len(b.Trials)
	if tally := b.Tally(); tally != nil {
		finished = tally.Finished()
	}
	return max(b.Study.Share()-b.Study.Lacking-finished, 0)
}

func (tb *table) note(omitted, next int) string {
	b, view := tb.batch, tb.view
	var sentences []string
	if leftOut := tb.summary.LeftOut(); leftOut != "" {
		sentences = append(sentences, leftOut)
	}
	if repeats := tb.summary.Repeats(); repeats != "" {
		sentences = append(sentences, repeats)
	}
	if tb.groups != nil && tb.groups.Repeats() != "" {
		sentences = append(sentences, tb.groups.Repeats())
	}
	if tb.groupsAreBrief {
		sentences = append(sentences, "For all groups in full, give mujoco_get_history a larger max_bytes.")
	}
	if b.Running {
		sentences = append(sentences, "It is still running, so these results are not final.")
	} else if b.Remaining() > 0 && b.canResume {
		sentences = append(sentences, fmt.Sprintf("For the remaining trials, call %s.", ResumeCall(b.Number, view.MaxSeconds)))
	}
	if view.After = next; omitted > 0 {
		sentences = append(sentences, fmt.Sprintf("For the other %d rows, call %s.", omitted, HistoryCall(b.Number, view.Query)))
	}
	return strings.Join(sentences, " ")
}

// writeWithin writes items, closes their object or list, and returns how many fitted in room.
// If any did not, it counts them in the member KEY_omitted.
func writeWithin[T any](t *reply.Text, key, brackets string, items []T, room int, write func(T)) (written int) {
	t.Key(key).Raw(brackets[:1])
	for limit := t.Len() + room; written < len(items); written++ {
		before := t.Len()
		if write(items[written]); t.Len() > limit {
			t.Truncate(before)
			break
		}
	}
	if t.End(brackets[1]); written < len(items) {
		t.Key(key + "_omitted").Int(int64(len(items) - written))
	}
	return written
}

// writePrograms names them once, since all rows share them.
func (tb *table) writePrograms(t *reply.Text) error {
	if !tb.showsForces || !tb.batch.Study.Program || tb.batch.firstStarted() == nil {
		return nil
	}
	hashes := tb.view.Programs
	if hashes == "" {
		called, err := tb.batch.programsOfFirstTrial()
		if err != nil {
			return err
		}
		hashes = programs.Hashes(called)
	}
	t.Key("program_sha256").Optional(args.ClipTo(hashes, tb.view.Bound()/8))
	return nil
}

// writeResults writes the verdict, if there are criteria, and the summary.
func (tb *table) writeResults(ctx context.Context, t *reply.Text) (err error) {
	simulators, require := func(*eventlog.Log) Simulator { return tb.simulator }, tb.view.Require
	var verdict *stats.Verdict
	writeSummary := tb.writeSummary
	switch {
	case tb.batch.IsGrid():
		if tb.groups, err = tb.batch.Groups(ctx, simulators, tb.changes, require); err != nil {
			return err
		}
		verdict, writeSummary = tb.groups.Verdict, tb.writeGridSummary
	case len(require) > 0:
		sample, err := tb.batch.Sample(ctx, simulators, tb.changes, require.Statistics())
		if err != nil {
			return err
		}
		verdict = sample.Judge(require)
	}
	if verdict != nil {
		verdict.Write(t.Key("verdict"), func(value float64) *reply.Text { return tb.writeInSummary(t, value) })
	}
	writeSummary(t)
	return nil
}

// writeSummary also notes the metrics that it had room for.
func (tb *table) writeSummary(t *reply.Text) {
	s, bound := tb.summary, tb.view.Bound()
	t.Key("counts").Value(s.Statuses)
	if tb.showsForces {
		tb.writePeaks(t, stats.Peak, s)
	}
	if tb.showsForces && tb.changes != nil {
		earlier := tb.changes.Earlier(tb.batch)
		if tb.writePeaks(t, "was_"+stats.Peak, earlier); len(earlier.Metrics) > 0 {
			tb.writeMetrics(t, "was_metrics", earlier, bound/8)
		}
	}
	if s.Success == nil {
		return
	}
	writeWithin(t, "outcomes", "{}", s.Outcomes, bound/8, func(c Count) { t.Key(c.Name).Int(int64(c.Trials)) })
	if s.HasOutcomes() {
		tb.writeInSummary(t.Key("success").Raw("{").Key("rate"), s.Success.Rate)
		tb.writeInSummary(t.Key("low"), s.Success.Low)
		tb.writeInSummary(t.Key("high"), s.Success.High)
		if s.Distinct < s.Trials {
			t.Key("distinct_trials").Int(int64(s.Distinct))
		}
		t.End('}')
	} else {
		t.Key("success").Raw("null")
	}
	tb.metrics = s.Metrics[:tb.writeMetrics(t, "metrics", s, bound/3)]
}

func (tb *table) writeMetrics(t *reply.Text, key string, s Summary, room int) (written int) {
	return writeWithin(t, key, "{}", s.Metrics, room, func(m stats.Spread) { tb.writeSpread(t.Key(m.Name), m, s.Trials) })
}

// writePeaks writes nothing if nothing was guarded.
func (tb *table) writePeaks(t *reply.Text, key string, s Summary) {
	if s.Peak != nil {
		tb.writeSpread(t.Key(key), *s.Peak, s.Trials)
	}
}

func (tb *table) writeSpread(t *reply.Text, s stats.Spread, trials int) {
	s.Write(t, trials, func(value float64) *reply.Text { return tb.writeInSummary(t, value) })
}

// writeRemarks writes the warnings, the first errors, and the batch's own annotations, newest first.
func (b *Batch) writeRemarks(t *reply.Text, view View) error {
	const mostErrors, mostErrorBytes = 3, 700
	if len(view.Warnings) > 0 {
		t.Key("warnings").Value(view.Warnings)
	}
	failed := slices.DeleteFunc(slices.Clone(b.Trials), func(trial *Trial) bool {
		return !trial.Failed() || trial.Index < view.After
	})
	if failed = failed[:min(len(failed), mostErrors, 1+view.Bound()/2000)]; len(failed) > 0 {
		t.Key("errors").Raw("[")
		for _, trial := range failed {
			problem, err := trial.Problem()
			if err != nil {
				return err
			}
			t.Raw("{").Key("trial").Int(int64(trial.Index)).Key("seq").Int(int64(trial.Seq))
			t.Key("error").Quote(keepEnds(problem, min(mostErrorBytes, view.Bound()/8))).End('}')
		}
		t.End(']')
	}
	own := slices.DeleteFunc(slices.Clone(b.Annotations), func(a Annotation) bool { return a.Batch == 0 })
	if slices.Reverse(own); len(own) > 0 && view.History {
		writeWithin(t, "annotations", "[]", own, view.Bound()/4, func(a Annotation) { t.Value(a.Brief()) })
	}
	return nil
}

// keepEnds shortens an error from the middle, since a traceback ends with its cause.
func keepEnds(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most/2]+" ... "+text[len(text)-most/2:], "")
}
