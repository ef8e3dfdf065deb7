package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// comparison is two studies, trial by trial.
type comparison struct {
	a, b *findings
	// by says what paired the trials.
	by    string
	pairs []pair
}

type pair struct{ a, b *study.Trial }

// compareAll compares each study with the first one before it whose trials it can be paired with.
func compareAll(studies []*findings) (comparisons []*comparison) {
	const most = 20
	for i, b := range firstOf(studies, most) {
		for _, a := range studies[:i] {
			if c := compare(a, b); c != nil {
				comparisons = append(comparisons, c)
				break
			}
		}
	}
	return comparisons
}

// compare is nil if nothing pairs the trials.
func compare(a, b *findings) *comparison {
	for _, way := range []struct {
		by  string
		key func(*findings, *study.Trial, *configs.Config) any
	}{
		{"the run that each rerun repeats", func(s *findings, t *study.Trial, _ *configs.Config) any {
			if s == b {
				return fmt.Sprintf("%p %d", t.Log, t.Reruns)
			}
			return fmt.Sprintf("%p %d", t.Log, t.Run)
		}},
		{"seed", func(_ *findings, _ *study.Trial, config *configs.Config) any { return config.Seed }},
		{"config", func(_ *findings, _ *study.Trial, config *configs.Config) any { return config.Hash() }},
	} {
		inA, inB := a.byKey(way.key), b.byKey(way.key)
		c := &comparison{a: a, b: b, by: way.by}
		for key, trial := range inA {
			if inB[key] != nil {
				c.pairs = append(c.pairs, pair{trial, inB[key]})
			}
		}
		if len(c.pairs) > 0 {
			slices.SortFunc(c.pairs, func(x, y pair) int { return x.a.Index - y.a.Index })
			return c
		}
	}
	return nil
}

// byKey is nil if two different trials have one key.
func (s *findings) byKey(key func(*findings, *study.Trial, *configs.Config) any) map[any]*study.Trial {
	trials := map[any]*study.Trial{}
	for _, trial := range s.Trials {
		config := s.config(trial)
		if config == nil {
			continue
		}
		own := key(s, trial, config)
		if other := trials[own]; other != nil && other.Index != trial.Index {
			return nil
		}
		trials[own] = trial
	}
	return trials
}

// changed lists the pairs that ended differently.
func (c *comparison) changed() []pair {
	return slices.DeleteFunc(slices.Clone(c.pairs), func(p pair) bool { return p.a.Ending() == p.b.Ending() })
}

// discordant counts the pairs in which only one trial reached an ending.
func (c *comparison) discordant(ending string) (onlyA, onlyB int) {
	for _, p := range c.changed() {
		if p.a.Ending() == ending {
			onlyA++
		} else if p.b.Ending() == ending {
			onlyB++
		}
	}
	return onlyA, onlyB
}

// unequalConditions lists the places at which some pair of trials did not meet the same value.
func (c *comparison) unequalConditions() (places []string) {
	for _, p := range c.pairs {
		inA, inB := c.a.valuesOf(p.a), c.b.valuesOf(p.b)
		for _, drawn := range slices.Concat(c.a.conditionsOf(p.a), c.b.conditionsOf(p.b)) {
			if !isSameValue(inA[drawn.Place], inB[drawn.Place]) && !slices.Contains(places, drawn.Place) {
				places = append(places, drawn.Place)
			}
		}
	}
	slices.Sort(places)
	return places
}

// valuesOf has a trial's conditions by place, and what its config and its program's params have in the places that do not vary.
func (s *findings) valuesOf(trial *study.Trial) map[string]string {
	var fixed []configs.Drawn
	if config := s.config(trial); config != nil {
		fixed = study.ValuesOf(config.JSON())
	}
	for _, call := range firstOf(s.traits.programs, 1) {
		fixed = append(fixed, study.ValuesOf(configs.Config{Params: call.Params}.JSON())...)
	}
	fixed = slices.DeleteFunc(fixed, func(value configs.Drawn) bool { return slices.Contains(s.places, value.Place) })
	values := map[string]string{}
	for _, value := range append(fixed, s.conditionsOf(trial)...) {
		values[value.Place] = string(value.Value)
	}
	return values
}

// isSameValue takes 0 and 0.0 for one.
func isSameValue(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return a == b || errA == nil && errB == nil && x == y
}

// shifts gives the spread of b's value less a's, for the peak force and each metric that pairs share.
func (c *comparison) shifts() (spreads []stats.Spread) {
	for _, name := range c.a.quantities(maxSpreads) {
		if differences := c.differences(name); len(differences) > 0 {
			spreads = append(spreads, stats.SpreadOf(name, differences))
		}
	}
	return spreads
}

// differences has b's value of the peak force or a metric less a's, in the pairs that have both.
func (c *comparison) differences(quantity string) (differences []float64) {
	of := func(s *findings, t *study.Trial) (float64, bool) {
		if quantity == peakName {
			return s.runOf[t].peakN, t.Guard != nil
		}
		return t.Metric(quantity)
	}
	for _, p := range c.pairs {
		a, inA := of(c.a, p.a)
		b, inB := of(c.b, p.b)
		if inA && inB {
			differences = append(differences, b-a)
		}
	}
	return differences
}
