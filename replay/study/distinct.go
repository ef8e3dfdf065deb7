package study

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// This file finds the trials that are one experiment made several times, and so add no evidence.

// likeness is what tells one trial from another.
type likeness struct {
	// config covers the seed, and unseeded does not. Both are zero for a trial that could not start.
	config, unseeded content.Hash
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

func likenessOf(run *eventlog.Run, start *eventlog.RunStart) likeness {
	_, unseeded := cutSeed(start.Config)
	result := fmt.Append(run.State[:len(run.State):len(run.State)], run.Status(), run.Outcome, run.Guard, run.Metrics)
	return likeness{start.ConfigHash, content.Sum([]byte(unseeded)), content.Sum(result)}
}

// Repeats reports whether a trial came to the very state and results of another.
func (t *Trial) Repeats(other *Trial) bool { return t.like.result == other.like.result }

// Distinct has the first of each set of identical trials, which have one config and one result.
// Two seeds are two samples, even with one result, if seeds have any effect on that config: if its trials
// differ in result, or if it is one of several that were drawn.
func (b *Batch) Distinct() (trials []*Trial) {
	// Both are by the config without its seed.
	anyResult, resultsDiffer := map[content.Hash]content.Hash{}, map[content.Hash]bool{}
	for _, t := range b.Trials {
		if other, seen := anyResult[t.like.unseeded]; seen && other != t.like.result {
			resultsDiffer[t.like.unseeded] = true
		}
		anyResult[t.like.unseeded] = t.like.result
	}
	seen := map[likeness]bool{}
	for _, t := range b.Trials {
		key := t.like
		if seedMatters := resultsDiffer[key.unseeded] || len(t.Drawn) > 0 && len(anyResult) > 1; !seedMatters {
			key.config = content.Hash{}
		}
		if t.Run == 0 || !seen[key] {
			trials, seen[key] = append(trials, t), true
		}
	}
	return trials
}

// Repeats says how many trials are identical and how to vary them, or is empty if no interval is affected.
func (s Summary) Repeats() string {
	if s.Distinct == s.Trials || !s.HasOutcomes() {
		return ""
	}
	return fmt.Sprintf("The interval counts identical trials once, which leaves %d of %d. "+
		"To vary them, give each its own seed, and put a distribution or noise in the config.", s.Distinct, s.Trials)
}
