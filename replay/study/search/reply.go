package search

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search/strategy"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// Reply is the answer so far. The log determines all of it but the warnings.
func (r *Record) Reply(warnings []string, maxSeconds *float64) string {
	remaining := 0
	if !r.IsFinished() {
		remaining = r.Problem.Budget - r.Used()
	}
	t := reply.New(0).Raw("{").Key("search").Int(int64(r.Event.Seq))
	t.Key("trials_used").Int(int64(r.Used())).Key("remaining").Int(int64(remaining))
	t.Key("candidates").Int(int64(len(r.State.Candidates)))
	if best := r.State.Best(); best == nil {
		t.Key("best").Raw("null")
	} else {
		t.Key("best").Raw(configs.FormatDrawn(r.Values(best.Point))).Key("batch").Int(int64(r.Rounds[best.Round].Batch.Number))
	}
	if r.IsLimit() {
		r.writeLimit(t.Key("limit"))
	}
	if r.Answer != nil {
		r.writeConfirmation(t.Key("confirmation"))
	}
	if verdict := r.Verdict(); verdict != nil && r.IsFinished() {
		verdict.Write(t.Key("verdict"), t.Exact)
	}
	if len(warnings) > 0 {
		t.Key("warnings").Value(warnings)
	}
	notes := r.Notes()
	if remaining > 0 {
		notes = []string{fmt.Sprintf("To go on, call %s.", ResumeCall(r.Event.Seq, maxSeconds))}
	}
	if len(notes) > 0 {
		t.Key("note").Quote(strings.Join(notes, " "))
	}
	return t.End('}').String()
}

// ResumeCall is the call that goes on with a search.
func ResumeCall(search uint64, maxSeconds *float64) string {
	return record.SearchTool + strings.TrimPrefix(study.ResumeCall(search, maxSeconds), record.TrialsTool)
}

// Verdict is the confirmation's. If there are criteria and no confirmed answer, it fails. Without criteria it is nil.
func (r *Record) Verdict() *stats.Verdict {
	if r.Answer != nil {
		return r.Answer.Verdict
	}
	return (&stats.Sample{}).Judge(r.Problem.Require)
}

// Judge is Verdict under the reader's own criteria, if there are any.
func (r *Record) Judge(ctx context.Context, simulators study.Simulators, own stats.Require) (*stats.Verdict, error) {
	switch {
	case len(own) == 0:
		return r.Verdict(), nil
	case r.Answer == nil:
		return (&stats.Sample{}).Judge(own), nil
	}
	sample, err := r.Answer.Batch.Sample(ctx, simulators, nil, own.Statistics())
	if err != nil {
		return nil, err
	}
	return sample.Judge(own), nil
}

func (r *Record) writeLimit(t *reply.Text) {
	b := r.State.Bracket()
	value := func(key string, c *strategy.Candidate) {
		if t.Key(key); c == nil {
			t.Raw("null")
		} else {
			t.Exact(c.Point[0])
		}
	}
	t.Raw("{")
	value("held", b.Held)
	value("failed", b.Failed)
	if trial := r.FailingTrial(); trial != nil && trial.Run != 0 {
		t.Key("failing_run").Int(int64(trial.Run))
	}
	t.Key("monotonic").Bool(b.HeldAgain == nil).End('}')
}

// FailingTrial is the one that best shows why a limit's first failure failed, or nil.
func (r *Record) FailingTrial() *study.Trial {
	if !r.IsLimit() {
		return nil
	}
	failed := r.State.Bracket().Failed
	if failed == nil {
		return nil
	}
	_, trial := r.State.Culprit(failed)
	return r.Trials(failed)[trial]
}

const peakStatistic = stats.Peak + ".max"

// Shown lists the statistics by which the answer is compared with the starting values.
func (r *Record) Shown() (shown []stats.Statistic) {
	for _, statistic := range slices.Concat([]stats.Statistic{r.Problem.Objective}, r.Problem.Require.Statistics()) {
		if statistic != "" && !slices.Contains(shown, statistic) {
			shown = append(shown, statistic)
		}
	}
	for _, statistic := range []stats.Statistic{stats.SuccessRate, stats.SuccessLow, stats.SuccessHigh, peakStatistic, stats.Errors} {
		if value, _ := r.Answer.Sample.Value(statistic); !math.IsNaN(value) && !slices.Contains(shown, statistic) {
			shown = append(shown, statistic)
		}
	}
	return shown
}

func (r *Record) writeConfirmation(t *reply.Text) {
	write := func(c *Confirmation) {
		t.Key("batch").Int(int64(c.Batch.Number)).Key("trials").Int(int64(c.Sample.Trials)).Key("statistics").Raw("{")
		for _, statistic := range r.Shown() {
			switch value, _ := c.Sample.Value(statistic); {
			case math.IsNaN(value):
				t.Key(string(statistic)).Raw("null")
			case statistic.IsCount():
				t.Key(string(statistic)).Int(int64(value))
			default:
				t.Key(string(statistic)).Exact(value)
			}
		}
		if t.End('}'); c.Verdict != nil {
			t.Key("passed").Bool(c.Verdict.Passed)
		}
	}
	t.Raw("{")
	if write(r.Answer); r.Baseline != nil {
		t.Key("start").Raw("{")
		if len(r.Start) > 0 {
			t.Key("values").Raw(configs.FormatDrawn(r.Start))
		}
		write(r.Baseline)
		t.End('}')
	}
	if gain, isKnown := r.gain(); isKnown {
		t.Key("gain").Exact(gain).Key("within_chance").Bool(r.isWithinChance())
	}
	t.End('}')
}

func (r *Record) gain() (gain float64, isKnown bool) {
	if r.Baseline == nil || r.IsLimit() {
		return 0, false
	}
	gain = r.State.Gain()
	return gain, !math.IsNaN(gain) && !math.IsInf(gain, 0)
}

// isWithinChance holds for no gain, too. Where the seed changes nothing, there is no chance.
func (r *Record) isWithinChance() bool {
	if r.SeedsHaveNoEffect() {
		return r.State.Gain() <= 0
	}
	return r.State.GainIsWithinChance()
}

// SeedsHaveNoEffect reports whether the answer's fresh trials repeat its first ones exactly, and the start draws nothing more.
func (r *Record) SeedsHaveNoEffect() bool {
	first := r.Trials(r.State.Best())
	for i, fresh := range r.Answer.Batch.Trials {
		if !fresh.Repeats(first[i]) || r.Baseline != nil && len(r.Baseline.Batch.Trials[i].Drawn) > len(r.Start)+len(fresh.Drawn)-len(r.Places) {
			return false
		}
	}
	return true
}

// Notes are sentences on what the answer of a finished search does not show.
func (r *Record) Notes() []string {
	switch {
	case !r.IsFinished():
		return nil
	case r.IsLimit():
		return r.notesOnLimit()
	}
	return r.notesOnOptimum()
}

type sentences []string

func (s *sentences) add(applies bool, format string, values ...any) {
	if applies {
		*s = append(*s, fmt.Sprintf(format, values...))
	}
}

func (r *Record) failsAfresh() bool { return r.Answer.Verdict != nil && !r.Answer.Verdict.Passed }

func (r *Record) notesOnOptimum() (notes sentences) {
	best, objective := r.State.Best(), args.Clip(string(r.Problem.Objective))
	notes.add(!best.Holds(), "No candidate met require and gave %s a value without errors; best came the nearest.", objective)
	notes.add(best.Holds() && r.failsAfresh(),
		"On fresh seeds the answer does not meet require, so it met it by luck. Give more trials, or search with stricter bounds.")
	switch gain, isKnown := r.gain(); {
	case !isKnown:
		notes.add(true, "There is no gain to give, since the answer or the starting values gave %s no value.", objective)
	case gain <= 0 && r.Baseline.Verdict != nil && !r.Baseline.Verdict.Passed:
		notes.add(true, "The answer is no better in %s than the starting values, but those do not meet require.", objective)
	case gain <= 0:
		notes.add(true, "On fresh seeds the answer is no better than the starting values, so any gain in the search was within chance.")
	case r.isWithinChance():
		notes.add(true, "The gain over the starting values is within chance at %s.", wording.Count(r.Problem.Trials, "trial"))
	}
	if _, lacking := r.Answer.Sample.Value(r.Problem.Objective); lacking > 0 {
		notes.add(true, "%s leaves out %s of the confirmation that gave it no value.", objective, wording.Count(lacking, "trial"))
	}
	differs := func(c *strategy.Candidate) bool { return !r.Trials(c)[0].Repeats(r.Trials(best)[0]) }
	if len(r.State.Candidates) > 1 && !slices.ContainsFunc(r.State.Candidates, differs) {
		return append(notes, "Every candidate's trial went exactly alike, so the places of vary have no effect.")
	}
	for i, within := range r.Problem.Ranges {
		notes.add(best.Point[i] == within.Lo || best.Point[i] == within.Hi,
			"%s is at an end of its range, so a better value may lie beyond.", args.Clip(r.Places[i]))
	}
	return notes
}

func (r *Record) notesOnLimit() (notes sentences) {
	b, within := r.State.Bracket(), r.Problem.Ranges[0]
	switch {
	case b.Held == nil && b.Failed == nil:
	case b.Held == nil:
		missed, _ := r.State.Culprit(b.Failed)
		notes.add(true, "require does not hold even at %v, where %s is not %s.", b.Failed.Point[0], args.Clip(string(missed.Statistic)), missed.Needs())
	case b.Failed == nil:
		notes.add(true, "require held at every value that was tried, up to %v, so the limit may lie beyond.", b.Held.Point[0])
	case !within.IsNarrow(b.Held.Point[0], b.Failed.Point[0]):
		notes.add(true, "The budget ran out before the limit was known to 1%%.")
	}
	if b.HeldAgain != nil {
		notes.add(true, "The results are not monotonic: require fails at %v, and holds again at %v. It may also fail between values that held.",
			b.Failed.Point[0], b.HeldAgain.Point[0])
	}
	if trial := r.FailingTrial(); trial != nil {
		notes.add(trial.Failed(), "The first failure is a trial that ended in an error, at event %d.", trial.Seq)
	}
	notes.add(r.Answer != nil && r.failsAfresh(),
		"On fresh seeds require fails at the value that held, so the limit depends on the seeds. Leave a margin, or give more trials.")
	return notes
}

// String is one line, as in "search 3: 40 of up to 60 trials in 19 rounds; best {...}".
func (r *Record) String() string {
	line := fmt.Sprintf("%s: %d of up to %s, in %s", r.Label(), r.Used(),
		wording.Count(r.Problem.Budget, "trial"), wording.Count(len(r.Batches()), "round"))
	switch best := r.State.Best(); {
	case !r.IsFinished():
		return line + "; it is not finished"
	case best == nil:
		return line + "; no value held"
	default:
		return line + "; best " + args.ClipTo(configs.FormatDrawn(r.Values(best.Point)), 1000)
	}
}
