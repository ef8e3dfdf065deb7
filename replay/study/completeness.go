package study

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// Completeness says how much of a batch or a study is here, and what became of the rest.
type Completeness struct {
	// Present counts different trials. Size is only a lower bound if AtLeast is set.
	Present int  `json:"present"`
	Size    int  `json:"size"`
	AtLeast bool `json:"size_is_lower_bound,omitzero"`
	// LeftOut counts, by ending, the trials that finished and were pruned or not chosen.
	LeftOut Counts `json:"left_out,omitempty"`
	// CutOff says that a recorded script, or its recording, has not ended well. AtLeast is then set.
	CutOff bool `json:"cut_off,omitzero"`
	// SignersWord says that LeftOut and NeverRan rest on a bundle's manifest, and not on a sealed event.
	SignersWord bool `json:"counts_are_signers_word,omitzero"`
	NeverRan    int  `json:"never_ran,omitzero"`
	// Running says that a call is at work on those.
	Running bool `json:"running,omitzero"`
	// Unknown counts the trials of which the record says nothing, such as those of an absent shard.
	Unknown int `json:"unknown,omitzero"`
	// AbsentShards lists those of which no batch is here, if all that are here split the study alike.
	AbsentShards []Span `json:"absent_shards,omitempty"`
	// These list trials by index, each run of indexes as its first and last.
	Missing    []Span `json:"missing,omitempty"`
	Doubled    []Span `json:"doubled,omitempty"`
	StopsShort []Span `json:"stop_short,omitempty"`
}

// Span is the indexes from its first to its second, both included.
type Span [2]int

// IsWhole reports whether every trial is here, once and to its end.
func (c *Completeness) IsWhole() bool {
	return c.Present == c.Size && !c.CutOff && len(c.Doubled)+len(c.StopsShort) == 0
}

// Completeness accounts for every trial of the batch's study, those of other shards too.
func (b *Batch) Completeness() *Completeness {
	c := &Completeness{Size: b.Study.Size, AtLeast: b.Study.Size == 0, Running: b.Running}
	if b.Study.Open {
		c.Size, c.AtLeast, c.CutOff = b.Share(), b.isCutOff(), b.isCutOff()
	}
	next := 0
	for _, t := range b.Trials {
		if t.StopsShort {
			c.StopsShort = extend(c.StopsShort, Span{t.Index, t.Index})
		}
		if t.Index < next {
			c.Doubled = extend(c.Doubled, Span{t.Index, t.Index})
			continue
		}
		c.Missing = extend(c.Missing, Span{next, t.Index - 1})
		c.Present++
		next = t.Index + 1
	}
	c.Size = max(c.Size, next)
	c.Missing = extend(c.Missing, Span{next, c.Size - 1})
	b.accountForTheRest(c)
	c.AbsentShards = b.absentShards()
	return c
}

// isCutOff holds for a recording without a tally, since nothing else says how many episodes there were.
func (b *Batch) isCutOff() bool { return b.Study.Open && len(b.parts) > 0 && !b.parts[0].isTallied }

func (b *Batch) absentShards() (absent []Span) {
	present := map[int]bool{}
	for _, p := range b.parts {
		if p.study.Shards != b.Study.Shards {
			return nil
		}
		present[p.study.Shard] = true
	}
	const most = 1 << 20 // the number is the record's claim
	for shard := range min(b.Study.Shards, b.Study.Size, most) {
		if !present[shard] {
			absent = extend(absent, Span{shard, shard})
		}
	}
	return absent
}

// Indexes names the batch's trials, as in "trials 0, 4, 8".
func (b *Batch) Indexes() string {
	if len(b.Trials) == 0 {
		return "no trial"
	}
	var spans []Span
	for _, t := range b.Trials {
		spans = extend(spans, Span{t.Index, t.Index})
	}
	return listSpans("trial", spans)
}

func extend(spans []Span, next Span) []Span {
	last := len(spans) - 1
	switch {
	case next[1] < next[0]:
	case last >= 0 && spans[last][1]+1 >= next[0]:
		spans[last][1] = next[1]
	default:
		spans = append(spans, next)
	}
	return spans
}

func (b *Batch) accountForTheRest(c *Completeness) {
	leftOut, counted := map[string]int{}, map[eventlog.Study]bool{}
	for _, p := range b.parts {
		if p.tally == nil || counted[p.study] {
			continue
		}
		counted[p.study] = true
		rest := without(p.tally, slices.DeleteFunc(distinct(b.Trials), func(t *Trial) bool { return !p.has(t) }))
		for _, count := range rest.Counts {
			if count.Trials > 0 {
				leftOut[ending(count.Status, count.Outcome)] += count.Trials
			}
		}
		neverRan := max(p.study.Share()-p.tally.Finished(), 0)
		c.NeverRan += neverRan
		c.SignersWord = c.SignersWord || !p.sealed && (neverRan > 0 || len(rest.Counts) > 0)
	}
	c.LeftOut = countsOf(leftOut)
	c.Unknown = max(c.Size-c.Present-c.LeftOut.Total()-c.NeverRan, 0)
}

func (p *part) has(t *Trial) bool { return p.study.Size == 0 || p.study.Has(t.Index) }

// distinct returns a new list with the first trial of each index.
func distinct(sorted []*Trial) []*Trial {
	return slices.CompactFunc(slices.Clone(sorted), func(a, b *Trial) bool { return a.Index == b.Index })
}

func without(tally *eventlog.Tally, trials []*Trial) *eventlog.Tally {
	rest := &eventlog.Tally{Counts: slices.Clone(tally.Counts)}
	for _, t := range trials {
		if !t.StopsShort { // how it really ended is among the rest
			rest.Add(t.Status, t.Outcome, -1)
		}
	}
	return rest
}

// check compares the tally with the trials and with the last tally that the log recorded.
func (p *part) check(batch uint64) error {
	if p.tally == nil {
		return nil
	}
	isNegative := func(count eventlog.Count) bool { return count.Trials < 0 }
	overfull := p.study.Size > 0 && p.tally.Finished() > p.study.Share()
	if p.tally.Study != p.study || overfull || slices.ContainsFunc(without(p.tally, p.trials).Counts, isNegative) {
		return contradiction(0, "the counts of batch %d are not those of its trials", batch)
	}
	p.sealed = p.log.BundleSeal() == nil
	query := eventlog.EventQuery{Tool: eventlog.TallyTool, About: batch, Range: eventlog.Range{NewestFirst: true}}
	recorded, err := eventlog.First(p.log.Events(query))
	if recorded == nil || recorded.Tally == nil {
		return err
	}
	since := without(p.tally, nil)
	for _, count := range recorded.Tally.Counts {
		since.Add(count.Status, count.Outcome, -count.Trials)
	}
	if slices.ContainsFunc(since.Counts, isNegative) {
		return contradiction(recorded.Seq, "it counts other endings of batch %d than are stated for it", batch)
	}
	// An earlier tally could be shown in place of the last, so only a full one is proof.
	p.sealed = p.sealed || recorded.Tally.Finished() == p.study.Share()-p.study.Lacking
	p.isTallied = recorded.Tally.Finished() == p.tally.Finished()
	p.sealed = p.sealed || p.study.Open && p.isTallied // a recording has only one
	return nil
}

// Headline is as in "14 of 20 trials".
func (c *Completeness) Headline() string {
	if c.AtLeast {
		return fmt.Sprintf("%d of at least %d trials", c.Present, c.Size)
	}
	return fmt.Sprintf("%d of %d trials", c.Present, c.Size)
}

// Rest says what became of the trials that are not here, and what is wrong with those that are.
func (c *Completeness) Rest() (clauses []string) {
	say := func(applies bool, format string, values ...any) {
		if applies {
			clauses = append(clauses, fmt.Sprintf(format, values...))
		}
	}
	say(len(c.LeftOut) > 0, "%d left out (%s)", c.LeftOut.Total(), c.LeftOut)
	say(c.NeverRan > 0 && !c.Running, "%d not run", c.NeverRan)
	say(c.Running, "it is still running")
	say(c.SignersWord, "those counts are the signer's word")
	say(c.Unknown > 0, "%d unaccounted for", c.Unknown)
	say(len(c.AbsentShards) > 0, "absent: %s", listSpans("shard", c.AbsentShards))
	say(c.CutOff && !c.Running, "the script or its recording did not end well, so episodes may be missing")
	say(c.AtLeast && !c.CutOff, "this record of format 1 tells neither the batch's size nor how other trials ended")
	say(len(c.Missing) > 0 && !c.Running, "missing: %s", listSpans("trial", c.Missing))
	say(len(c.Doubled) > 0, "doubled: %s", listSpans("trial", c.Doubled))
	say(len(c.StopsShort) > 0, "stopping short of the end: %s", listSpans("trial", c.StopsShort))
	return clauses
}

func listSpans(noun string, spans []Span) string {
	const most = 30
	var words []string
	for _, span := range spans[:min(len(spans), most)] {
		if span[0] == span[1] {
			words = append(words, fmt.Sprint(span[0]))
		} else {
			words = append(words, fmt.Sprintf("%d-%d", span[0], span[1]))
		}
	}
	if len(spans) > most {
		words = append(words, "and more")
	}
	if len(spans) == 1 && spans[0][0] == spans[0][1] {
		return noun + " " + words[0]
	}
	return noun + "s " + strings.Join(words, ", ")
}

// Name is as in "batch 5", or for shards, "study 3fa91c02e7b1".
func (b *Batch) Name() string {
	switch {
	case len(b.parts) > 1:
		return "study " + b.Study.Hash.Short()
	case b.Study.Shards > 1:
		return fmt.Sprintf("batch %d (shard %d/%d of study %s)", b.Number, b.Study.Shard, b.Study.Shards, b.Study.Hash.Short())
	}
	return fmt.Sprintf("batch %d", b.Number)
}

// String is the one line to say first of a batch:
// "14 of 20 trials of batch 5: 14 success; 6 left out (6 jammed); missing: trials 2, 9-13".
func (b *Batch) String() string {
	c := b.Completeness()
	line := c.Headline() + " of " + b.Name()
	summary := b.Summary()
	if summary.Unfinished > 0 {
		summary.Endings = append(summary.Endings, Count{record.Unfinished, summary.Unfinished})
	}
	if len(b.Trials) > 0 {
		line += fmt.Sprintf(": %s", summary.Endings)
	}
	return strings.Join(append([]string{line}, c.Rest()...), "; ")
}

// Combine joins the batches that are shards of one study, and returns the studies with the fullest first.
// Batches that are no shards stay as they are.
func Combine(batches []*Batch) (studies []*Batch) {
	for _, b := range batches {
		i := slices.IndexFunc(studies, func(s *Batch) bool {
			return b.Study.Shards > 0 && s.Study.Shards > 0 && s.Study.Hash == b.Study.Hash && s.Study.Size == b.Study.Size
		})
		if i < 0 {
			studies = append(studies, new(*b))
			continue
		}
		s := studies[i]
		s.Trials, s.parts = slices.Concat(s.Trials, b.Trials), slices.Concat(s.parts, b.parts)
		s.Annotations = slices.Concat(s.Annotations, b.Annotations)
		sortByIndex(s.Trials)
	}
	slices.SortStableFunc(studies, func(a, b *Batch) int { return cmp.Compare(len(b.Trials), len(a.Trials)) })
	return studies
}

// Logs lists those that the batch was read from.
func (b *Batch) Logs() (logs []*eventlog.Log) {
	for _, p := range b.parts {
		logs = append(logs, p.log)
	}
	return logs
}
