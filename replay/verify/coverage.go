package verify

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// Coverage says how much of each batch and each run a sound log has.
type Coverage struct {
	Batches []Account `json:"batches,omitempty"`
	// These list runs by their study.End. A store's open runs are not listed.
	EndClaimed []uint64 `json:"runs_ended_on_signers_word,omitempty"`
	StillOpen  []uint64 `json:"runs_still_open,omitempty"`
	StopsShort []uint64 `json:"runs_stopping_short,omitempty"`

	// shards has the batches that are, to be joined with those of other logs.
	shards []*study.Batch
}

// Account is the completeness of one batch, or of a study's shards together.
type Account struct {
	Name  string `json:"name"`
	Batch uint64 `json:"batch,omitzero"`
	// Search is that of a round, if the log has it. Its own account then stands for the round's.
	Search uint64 `json:"search,omitzero"`
	Whole  bool   `json:"whole"`
	*study.Completeness
	Line string `json:"text"`
	// Verdict is set by Criteria.Judge.
	Verdict *stats.Verdict `json:"verdict,omitempty"`

	// shards is nil unless the account is of a sharded study.
	shards *study.Batch
	// search is nil unless the account is of one.
	search *search.Record
}

func accountOf(b *study.Batch) Account {
	c := b.Completeness()
	account := Account{Name: b.Name(), Whole: c.IsWhole(), Completeness: c, Line: b.String()}
	if b.Study.Shards > 0 {
		account.shards = b
	}
	return account
}

// Cover reads one batch at a time. The error is Damage if a batch's counts contradict its trials.
func Cover(log *eventlog.Log) (c Coverage, err error) {
	numbers, err := study.Numbers(log)
	if err != nil {
		return c, err
	}
	for _, number := range numbers {
		batch, err := study.Read(log, number)
		if err != nil {
			return c, err
		}
		if batch.Study.Shards > 0 {
			c.shards = append(c.shards, batch)
			continue
		}
		account := accountOf(batch)
		account.Batch = number
		c.Batches = append(c.Batches, account)
	}
	for _, joined := range study.Combine(c.shards) {
		c.Batches = append(c.Batches, accountOf(joined))
	}
	ends, err := study.Ends(log)
	for _, run := range slices.Sorted(maps.Keys(ends)) {
		switch end := ends[run]; {
		case end == study.StopsShort:
			c.StopsShort = append(c.StopsShort, run)
		case end == study.EndClaimed:
			c.EndClaimed = append(c.EndClaimed, run)
		case log.BundleSeal() != nil:
			c.StillOpen = append(c.StillOpen, run)
		}
	}
	return c, err
}

// Gaps has a line for each batch that is not whole, and one for trials that stop short. They are to be said first.
func (c *Coverage) Gaps() (lines []string) {
	for _, account := range c.Batches {
		if !account.Whole && account.Search == 0 {
			lines = append(lines, account.Line)
		}
	}
	return appendEnd(lines, study.StopsShort, c.StopsShort)
}

// Remarks has the lines for whole batches, and for ordinary runs whose end is not shown.
func (c *Coverage) Remarks() (lines []string) {
	const mostListed = 5
	for _, account := range c.Batches {
		if account.Whole && account.Search == 0 {
			lines = append(lines, account.Line)
		}
	}
	if len(lines) > mostListed {
		lines = []string{fmt.Sprintf("%d batches have all their trials", len(lines))}
	}
	return appendEnd(appendEnd(lines, study.StillOpen, c.StillOpen), study.EndClaimed, c.EndClaimed)
}

func appendEnd(lines []string, end study.End, runs []uint64) []string {
	const mostListed = 20
	if len(runs) == 0 {
		return lines
	}
	var numbers []string
	for _, run := range runs[:min(len(runs), mostListed)] {
		numbers = append(numbers, fmt.Sprint(run))
	}
	named := "runs " + strings.Join(numbers, ", ")
	if len(runs) == 1 {
		named = "run " + numbers[0]
	} else if len(runs) > mostListed {
		named += fmt.Sprintf(" and %d more", len(runs)-mostListed)
	}
	return append(lines, end.Of(named))
}

// Study is what several logs that hold shards come to, taken together.
type Study struct {
	// OK says that every trial is there once, and that no bundle is of another study.
	OK      bool    `json:"ok"`
	Account Account `json:"study"`
	// Strangers has a line for each log with trials of another study.
	Strangers []string `json:"strangers,omitempty"`
}

// JoinShards takes the fullest sharded study among several verdicts, whose own accounts of it are then dropped.
// It is nil if there is only one verdict, or no shard.
func JoinShards(verdicts []*Verdict) *Study {
	var shards []*study.Batch
	for _, v := range verdicts {
		shards = append(shards, v.shards...)
	}
	if len(verdicts) < 2 || len(shards) == 0 {
		return nil
	}
	fullest := study.Combine(shards)[0]
	s := &Study{Account: accountOf(fullest)}
	for _, v := range verdicts {
		v.Batches = slices.DeleteFunc(v.Batches, func(a Account) bool { return a.Batch == 0 })
		for _, other := range v.shards {
			if other.Study.Hash != fullest.Study.Hash {
				s.noteStranger(v, other.Name(), other.Indexes())
			}
		}
		for _, other := range v.Batches {
			if v.Bundle {
				s.noteStranger(v, other.Name, other.Headline())
			}
		}
	}
	s.OK = s.Account.Whole && len(s.Strangers) == 0
	return s
}

func (s *Study) noteStranger(v *Verdict, batch, trials string) {
	s.Strangers = append(s.Strangers, fmt.Sprintf("%s is from another study: it has %s of %s", v.Path, trials, batch))
}
