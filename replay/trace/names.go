package trace

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
)

// A past run has two forms of signal that a live one lacks: "record:NAME", and "a+b", which stands for both on one plot.

// selection is what some names of signals stand for in one run.
type selection struct {
	// Overlays has the signals of each name with a plus.
	Overlays [][]string
	// Lacking has the error for each record that the run does not have. Those are left out, since its siblings may have them.
	Lacking map[string]error

	plain   []string
	records signals.Records
}

// NamesRecords reports whether the signals' columns can differ between runs of one model.
func NamesRecords(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, signals.RecordPrefix) })
}

func selectSignals(c *replay.Cursor, names []string) (s selection, err error) {
	if NamesRecords(names) {
		all := strings.Join(names, "\n")
		if s.records, err = c.Records(func(record string) bool { return strings.Contains(all, signals.RecordPrefix+record) }); err != nil {
			return s, err
		}
		c.Sim.UseRecords(s.records)
	}
	s.Lacking = map[string]error{}
	for _, name := range names {
		var found []string
		terms := termsOf(c.Sim, name)
		for _, term := range terms {
			if _, err := c.Sim.Signal(term); errors.Is(err, signals.ErrNoRecord) {
				s.Lacking[term] = err
			} else {
				found = append(found, signals.ExpandFamily(&c.Model.Layout, term)...)
			}
		}
		if s.plain = append(s.plain, found...); len(terms) > 1 {
			s.Overlays = append(s.Overlays, found)
		}
	}
	return s, nil
}

// termsOf splits a name at each plus that is not part of a signal's own name, as in "sensor:x++sensor:x-".
func termsOf(sim *engine.Sim, name string) (terms []string) {
	const mostPluses = 64
	parts := strings.SplitN(name, "+", mostPluses+1)
	for len(parts) > 0 {
		count := len(parts)
		for ; count > 1; count-- {
			if _, err := sim.Signal(strings.Join(parts[:count], "+")); err == nil {
				break
			}
		}
		terms, parts = append(terms, strings.Join(parts[:count], "+")), parts[count:]
	}
	return terms
}

// RecordCheck finds a record that was asked of some runs, and that none of them has.
type RecordCheck struct {
	lacking map[string]error
}

// Add takes in a run's sampler.
func (n *RecordCheck) Add(s *Sampler) {
	if n.lacking == nil {
		n.lacking = maps.Clone(s.Lacking)
	}
	maps.DeleteFunc(n.lacking, func(name string, _ error) bool { return s.Lacking[name] == nil })
}

// Err is for a record that all of the runs so far have lacked.
func (n *RecordCheck) Err() error {
	if len(n.lacking) == 0 {
		return nil
	}
	return n.lacking[slices.Min(slices.Collect(maps.Keys(n.lacking)))]
}
