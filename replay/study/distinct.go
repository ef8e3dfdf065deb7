package study

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// This file finds the trials that are one experiment made several times, and so add no evidence.

// likeness is what tells one trial from another.
type likeness struct {
	// conditions covers what was drawn, or if nothing was, the config without its seed. So a label in a config
	// does not make a second sample of one draw.
	conditions content.Hash
	seed       int64
	// result covers the last state, the ending, the peak and the metrics.
	result content.Hash
}

// cutSeed splits a recorded config, which starts with its seed unless that is 0.
func cutSeed(config string) (seed int64, unseeded string) {
	unseeded = strings.TrimPrefix(config, "{")
	if rest, hasSeed := strings.CutPrefix(unseeded, `"seed":`); hasSeed {
		unseeded = strings.TrimLeft(rest, "-0123456789")
		seed, _ = strconv.ParseInt(rest[:len(rest)-len(unseeded)], 10, 64) // verify reports a config that cannot be read
	}
	return seed, strings.TrimPrefix(unseeded, ",")
}

func (t *Trial) likenessOf(run *eventlog.Run, first *eventlog.Event) likeness {
	seed, conditions := cutSeed(first.Start.Config)
	if len(t.Drawn) > len(t.Group) {
		conditions = first.Trial.Drawn
	}
	result := fmt.Append(run.State[:len(run.State):len(run.State)], run.Status(), run.Outcome, run.Guard, run.Metrics)
	return likeness{content.Sum([]byte(conditions)), seed, content.Sum(result)}
}

// Repeats reports whether a trial came to the very state and results of another.
func (t *Trial) Repeats(other *Trial) bool { return t.like.result == other.like.result }

// Distinct has the first of each set of identical trials, which have the same conditions and result. It must not be changed.
// Two seeds are two samples, even with one result, if seeds have any effect under those conditions: if their trials
// differ in result, or if they are one draw of several.
func (b *Batch) Distinct() (trials []*Trial) {
	counted := b.counted()
	// Both are by the conditions.
	anyResult, resultsDiffer := make(map[content.Hash]content.Hash, len(counted)), map[content.Hash]bool{}
	for _, t := range counted {
		if other, seen := anyResult[t.like.conditions]; seen && other != t.like.result {
			resultsDiffer[t.like.conditions] = true
		}
		anyResult[t.like.conditions] = t.like.result
	}
	if len(anyResult) == len(counted) { // no two have the same conditions
		return counted
	}
	seen := make(map[likeness]bool, len(counted))
	for _, t := range counted {
		key := t.like
		if seedMatters := resultsDiffer[key.conditions] || len(t.Drawn) > 0 && len(anyResult) > 1; !seedMatters {
			key.seed = 0
		}
		if t.Run == 0 || !seen[key] {
			trials, seen[key] = append(trials, t), true
		}
	}
	return trials
}

func endAlike(distinct []*Trial) bool {
	differs := func(t *Trial) bool { return t.Failed() || !t.Repeats(distinct[0]) }
	return len(distinct) > 1 && !slices.ContainsFunc(distinct, differs)
}

// EndAlikeNote is for a reader of a Summary with EndAlike.
const EndAlikeNote = "Every trial came to the very same state and results. Check that the program or the physics uses what varies."

// Repeats says which trials may add nothing to the interval, and what to do. It is empty if there are none, or no interval.
func (s Summary) Repeats() string {
	switch {
	case !s.HasOutcomes():
	case s.Distinct < s.Trials:
		return fmt.Sprintf("The interval counts identical trials once, which leaves %d of %d. "+
			"To vary them, give each its own seed, and put a distribution or noise in the config.", s.Distinct, s.Trials)
	case s.EndAlike:
		return EndAlikeNote
	}
	return ""
}
