package report

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search"
)

// A search is shown as one study: its answer's confirmation. Its other trials are replayed, and drawn as its progress.

// searched is a search that was chosen as a whole.
type searched struct {
	*search.Record
	// shown is the answer's confirmation, or a batch without trials.
	shown *study.Batch
	// failing is the run that shows a limit's first failure, or nil.
	failing *run
}

// foldSearches puts each search of a part in place of its rounds.
func (r *Report) foldSearches(ctx context.Context, part *export.Part) error {
	for _, number := range part.Searches {
		record, err := search.Read(ctx, part.Log, part.Replayer, number)
		if err != nil && !r.verifies() {
			continue // verifying has told of it, and its rounds are shown as they are
		}
		if err != nil {
			return err
		}
		s := &searched{Record: record, shown: study.Assemble(part.Log, number, eventlog.Study{}, nil)}
		if record.Answer != nil && record.Answer.Batch.IsGrid() { // it is, unless it was forged
			s.shown = record.Answer.Batch.Points()[0].Trials
		}
		failing := record.FailingTrial()
		for _, run := range r.runsWhere(func(run *run) bool { return run.log() == part.Log && s.HasRound(run.Batch) }) {
			if run.search = s; failing != nil && run.Number == failing.Run {
				s.failing = run
			}
		}
		part.Batches = append(slices.DeleteFunc(part.Batches, func(b *study.Batch) bool { return s.HasRound(b.Number) }), s.shown)
		r.searches[s.shown] = s
	}
	return nil
}

// isOnTheWay reports whether the run is a search's, and has nothing for which to be listed.
func (r *run) isOnTheWay() bool {
	return r.search != nil && r.study == nil && r != r.search.failing && r.reproduces() && len(r.remarks) == 0
}

// readSearchDesign says of the search what the round that confirms its answer would tell wrongly.
func (s *findings) readSearchDesign() {
	s.design.title = sentence(s.search.Title())
	for _, trial := range firstOf(s.Trials, 1) {
		for _, varied := range trial.Group {
			s.design.distributions[varied.Place] = []string{"its range in vary: " + string(varied.Value)}
		}
	}
	for _, place := range s.search.Places {
		s.design.distributions[place] = []string{"the search's answer"}
	}
}

// fitPlots names the plots that set a run's measurements beside their simulations.
// Such a pair is two records whose names differ by "measured" and "simulated", or the only two records.
func fitPlots(c *replay.Cursor) (plots []string, err error) {
	const most = 4
	records, err := c.Records(func(string) bool { return false })
	together := func(a, b string) string { return signals.RecordPrefix + a + "+" + signals.RecordPrefix + b }
	names := slices.Sorted(maps.Keys(records))
	if len(names) == 2 {
		return []string{together(names[0], names[1])}, err
	}
	for _, name := range names {
		if other := strings.Replace(name, "measured", "simulated", 1); other != name && slices.Contains(names, other) {
			plots = append(plots, together(name, other))
		}
	}
	return firstOf(plots, most), err
}
