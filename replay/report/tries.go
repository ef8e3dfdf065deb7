package report

import (
	"context"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search"
)

// A study that passed at the tenth try, or whose program was tuned on its own seeds, shows less than it seems to.

// try is any batch or search of a log.
type try struct {
	*study.Entry
	study eventlog.Study
	seeds []int64
	// model is that of its first trial, in short.
	model string
}

// tries is the other batches that ran a study's program or some of its seeds.
type tries struct {
	// all has those of the same program first, and is otherwise in the order of the log.
	all []relatedTry
	// isPartial says that a log is a bundle or has been pruned, and so has only what somebody chose.
	isPartial bool
	// unread is why the other batches could not be read, if they could not.
	unread error
}

type relatedTry struct {
	*try
	isEarlier, sameProgram, sameSeeds bool
}

func readTries(ctx context.Context, r *replay.Replayer) (all []*try, err error) {
	numbers, err := study.FoldRounds(r.Log)
	if err != nil {
		return nil, err
	}
	for _, number := range numbers {
		entry, batches, err := search.DescribeWithBatches(ctx, r.Log, r, number)
		if err != nil {
			return nil, err
		}
		t := &try{Entry: entry}
		for _, batch := range batches {
			t.study, t.seeds, t.model = batch.Study, append(t.seeds, seedsOf(batch)...), modelOf(batch)
		}
		all = append(all, t)
	}
	return all, nil
}

func (r *Report) findTries(s *findings) error {
	seeds := seedsOf(s.Batch)
	isOwnSeed := func(seed int64) bool {
		_, found := slices.BinarySearch(seeds, seed)
		return found
	}
	isOwnProgram := func(call programs.Invocation) bool {
		return slices.ContainsFunc(s.traits.programs, func(own programs.Invocation) bool { return own.Hash == call.Hash })
	}
	for _, log := range slices.Compact(s.Logs()) {
		pruning, err := eventlog.First(log.Seqs(eventlog.EventQuery{Tool: eventlog.PruneTool}))
		if err != nil {
			return err
		}
		s.others.isPartial = s.others.isPartial || log.BundleSeal() != nil || pruning != nil
		batches, err := r.recordOf(log).batches()
		if err != nil {
			return err
		}
		isOwn := func(t *try) bool {
			if s.Study.Shards > 0 {
				return t.study.Shards > 0 && t.study.Hash == s.Study.Hash
			}
			return t.Batch == s.Number || s.search != nil && t.Batch == s.search.Event.Seq
		}
		place := slices.IndexFunc(batches, isOwn)
		for i, t := range batches {
			sameWork := slices.ContainsFunc(t.Programs, isOwnProgram) || s.Study.Open && t.study.Open && t.model == s.model()
			other := relatedTry{t, i < place, sameWork, slices.ContainsFunc(t.seeds, isOwnSeed)}
			if !isOwn(t) && (other.sameProgram || other.sameSeeds) {
				s.others.all = append(s.others.all, other)
			}
		}
	}
	rank := map[bool]int{false: 1}
	slices.SortStableFunc(s.others.all, func(a, b relatedTry) int { return rank[a.sameProgram] - rank[b.sameProgram] })
	return nil
}

func (t *tries) withSameProgram() int {
	return len(slices.DeleteFunc(slices.Clone(t.all), func(other relatedTry) bool { return !other.sameProgram }))
}

func (t *tries) node(work string) g.Node {
	const most = 20
	scope := "The log cannot tell of tries that were not recorded in it."
	if t.isPartial {
		scope = "There may have been more: a bundle or a pruned store has only what somebody chose to keep."
	}
	switch {
	case t.unread != nil:
		return h.P(h.Class("problem warning"), textf("The other batches could not be read: %v.", t.unread))
	case len(t.all) == 0:
		return h.P(text("No other batch here ran "+work+" or these seeds. "), h.Span(soft, text(scope)))
	}
	sameSeeds := len(slices.DeleteFunc(slices.Clone(t.all), func(other relatedTry) bool { return !other.sameSeeds }))
	heads := g.Group{
		head("Batch"), head("When"), head(sentence(work)), head("These seeds"), numberHead("Trials"), head("Endings"), head("Verdict"),
	}
	yes, when := map[bool]string{true: "yes", false: "no"}, map[bool]string{true: "earlier", false: "later"}
	return g.Group{
		h.P(textf("%s ran %s, and %d ran some of these seeds. ", countBatches(t.withSameProgram(), "other "), work, sameSeeds),
			h.Span(soft, text(scope))),
		table("tries", heads, g.Map(firstOf(t.all, most), func(other relatedTry) g.Node {
			return h.Tr(h.Td(h.Class("name"), textf("%d %s", other.Batch, other.Name)), h.Td(h.Class("whole"), text(when[other.isEarlier])),
				h.Td(text(yes[other.sameProgram])), h.Td(text(yes[other.sameSeeds])),
				h.Td(number, textf("%d of %d", other.Summary.Present(), other.Size)),
				h.Td(h.Class("name"), text(other.Summary.Endings.String())), h.Td(h.Class("whole"), text(other.Judgement())))
		})),
		g.If(len(t.all) > most, h.P(soft, textf("These are the first %d of %d.", most, len(t.all)))),
	}
}
