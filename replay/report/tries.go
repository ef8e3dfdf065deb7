package report

import (
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// A study that passed at the tenth try, or whose program was tuned on its own seeds, shows less than it seems to.

// tries is the other batches that ran a study's program or some of its seeds.
type tries struct {
	// all has those of the same program first, and is otherwise in the order of the log.
	all []try
	// isPartial says that a log is a bundle or has been pruned, and so has only what somebody chose.
	isPartial bool
	// unread is why the other batches could not be read, if they could not.
	unread error
}

type try struct {
	*eventlog.Tally
	title                  string
	isEarlier              bool
	sameProgram, sameSeeds bool
}

func (s *findings) findTries() error {
	var seeds []int64
	if !s.Study.Open { // a script's seeds are its own matter
		seeds = s.seeds()
	}
	for _, log := range s.Logs() {
		pruning, err := eventlog.First(log.Seqs(eventlog.EventQuery{Tool: eventlog.PruneTool}))
		if err != nil {
			return err
		}
		s.others.isPartial = s.others.isPartial || log.BundleSeal() != nil || pruning != nil
		numbers, err := study.Numbers(log)
		if err != nil {
			return err
		}
		var place uint64 // of the study's own batch in this log
		for _, run := range s.runs() {
			if run.log() == log {
				place = run.Batch
			}
		}
		own, err := programsOfBatch(log, place)
		if err != nil {
			return err
		}
		for _, number := range slices.DeleteFunc(numbers, func(number uint64) bool { return number == place || place == 0 }) {
			other, err := compareBatch(log, number, own, seeds)
			if err != nil {
				return err
			}
			isOwnShard := other.Tally != nil && s.Study.Shards > 0 && other.Study.Shards > 0 && other.Study.Hash == s.Study.Hash
			if other.isEarlier = number < place; (other.sameProgram || other.sameSeeds) && !isOwnShard {
				s.others.all = append(s.others.all, other)
			}
		}
	}
	rank := map[bool]int{false: 1}
	slices.SortStableFunc(s.others.all, func(a, b try) int { return rank[a.sameProgram] - rank[b.sameProgram] })
	return nil
}

// compareBatch takes the batch's counts from its tally, which also has the trials that were pruned.
func compareBatch(log *eventlog.Log, number uint64, programs []content.Hash, seeds []int64) (other try, err error) {
	if other.Tally, err = log.Tally(number); other.Tally == nil {
		return other, err
	}
	theirs, err := programsOfBatch(log, number)
	if err != nil {
		return other, err
	}
	other.sameProgram = slices.ContainsFunc(theirs, func(hash content.Hash) bool { return slices.Contains(programs, hash) })
	if definition, err := study.Assemble(log, number, other.Study, nil).Definition(); err != nil {
		return other, err
	} else if definition != nil {
		other.title = definition.Name
	}
	if len(seeds) > 0 && !other.Study.Open {
		other.sameSeeds, err = hasSeed(log, number, seeds)
	}
	return other, err
}

// programsOfBatch has the hashes of those that its first trial ran.
func programsOfBatch(log *eventlog.Log, batch uint64) (hashes []content.Hash, err error) {
	first, err := eventlog.First(log.Runs(eventlog.RunQuery{Batch: batch}))
	if first == nil || batch == 0 {
		return nil, err
	}
	var d detail
	err = d.readTimeline(log, first)
	for _, p := range d.programs {
		hashes = append(hashes, p.hash)
	}
	return hashes, err
}

// hasSeed reports whether a batch has a trial with one of some seeds, which are sorted.
func hasSeed(log *eventlog.Log, batch uint64, seeds []int64) (bool, error) {
	for run, err := range log.Runs(eventlog.RunQuery{Batch: batch}) {
		if err != nil {
			return false, err
		}
		first, err := log.Event(run.Number)
		if err != nil {
			return false, err
		}
		config, err := record.RunConfig(first.Start)
		if _, found := slices.BinarySearch(seeds, config.Seed); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

func (t *tries) withSameProgram() (count int) {
	for _, other := range t.all {
		if other.sameProgram {
			count++
		}
	}
	return count
}

func (t *tries) node() g.Node {
	const most = 20
	sameSeeds := len(slices.DeleteFunc(slices.Clone(t.all), func(other try) bool { return !other.sameSeeds }))
	scope := "The log cannot tell of tries that were made in another store."
	if t.isPartial {
		scope = "There may have been more: a bundle or a pruned store has only what somebody chose to keep."
	}
	if t.unread != nil {
		return h.P(h.Class("problem warning"), textf("The other batches could not be read: %v.", t.unread))
	}
	if len(t.all) == 0 {
		return h.P(text("No other batch here ran this program or these seeds. "), h.Span(soft, text(scope)))
	}
	heads := g.Group{head("Batch"), head("When"), head("This program"), head("These seeds"), numberHead("Trials"), head("Endings")}
	yes := map[bool]string{true: "yes", false: "no"}
	when := map[bool]string{true: "earlier", false: "later"}
	return g.Group{
		h.P(textf("%s ran this program, and %d ran some of these seeds. ", countBatches(t.withSameProgram(), "other "), sameSeeds),
			h.Span(soft, text(scope))),
		table("tries", heads, g.Map(firstOf(t.all, most), func(other try) g.Node {
			return h.Tr(h.Td(h.Class("name"), textf("%d %s", other.Batch, other.title)), h.Td(text(when[other.isEarlier])),
				h.Td(text(yes[other.sameProgram])), h.Td(text(yes[other.sameSeeds])),
				countCell(other.Finished()), h.Td(h.Class("name"), text(study.EndingsOf(other.Tally).String())))
		})),
		g.If(len(t.all) > most, h.P(soft, textf("These are the first %d of %d.", most, len(t.all)))),
	}
}
