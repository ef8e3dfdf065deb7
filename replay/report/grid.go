package report

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/chart"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// This file finds what a grid's groups came to, each alone and against the others.

// group is the findings of one point of a grid.
type group struct {
	*findings
	point study.Point
	// sample is nil until the study is judged.
	sample *stats.Sample
}

// splitIntoGroups gives none unless the study is a grid.
func (s *findings) splitIntoGroups() (groups []*group) {
	for _, point := range s.Points() {
		own := &findings{Batch: point.Trials, name: valuesInShort(point.Values), runOf: s.runOf}
		own.sumUp()
		groups = append(groups, &group{findings: own, point: point})
	}
	return groups
}

// valuesInShort is as in "retry, 0.1".
func valuesInShort(values []configs.Drawn) string {
	var labels []string
	for _, swept := range values {
		labels = append(labels, strings.Trim(roundedJSON(string(swept.Value)), `"`))
	}
	return strings.Join(labels, ", ")
}

// label is the group's value at one of the grid's places.
func (one *group) label(place int) string {
	if place >= len(one.point.Values) { // only in a damaged record
		return ""
	}
	return strings.Trim(string(one.point.Values[place].Value), `"`)
}

// judge holds the study to the reader's criteria, or else to its own. In a grid, so it does each group.
func (s *findings) judge(ctx context.Context, simulators study.Simulators, own stats.Require) (err error) {
	if s.search != nil {
		s.verdict, err = s.search.Judge(ctx, simulators, own)
		return err
	}
	if !s.IsGrid() {
		s.verdict, err = s.Judge(ctx, simulators, own)
		return err
	}
	judged, err := s.JudgeGroups(ctx, simulators, own)
	if err != nil {
		return err
	}
	s.verdict = judged.Verdict
	for i, result := range judged.Results {
		s.groups[i].verdict, s.groups[i].sample = result.Verdict, result.Sample
	}
	return nil
}

// sweptPlaces is empty unless the study is a grid.
func (s *findings) sweptPlaces() (places []string) {
	for _, first := range firstOf(s.groups, 1) {
		for _, swept := range first.point.Values {
			places = append(places, swept.Place)
		}
	}
	return places
}

// measure is one figure by which groups are set side by side.
type measure struct {
	title string
	// spread says what the range of an estimate is, or is empty if it has none.
	spread  string
	isShare bool
	of      func(*group) chart.Estimate
}

// measures has the rate, the peak force, the first metrics, and the signals that the criteria bound.
func (s *findings) measures() (all []measure) {
	const mostMetrics = 8
	if aim := s.aim(); aim == study.Success || s.reached(aim) < s.summary.Trials {
		all = append(all, measure{"Share of " + strconv.Quote(aim), "its 95% interval", true, func(one *group) chart.Estimate {
			rate := one.RateOf(aim)
			return chart.Estimate{Value: rate.Rate, Low: rate.Low, High: rate.High}
		}})
	}
	quantities := s.quantities(mostMetrics)
	for _, name := range quantities {
		all = append(all, measure{"Median " + strings.Replace(name, peakName, "peak force (N)", 1), "the least and the greatest", false,
			func(one *group) chart.Estimate {
				spread := one.spread(name)
				return chart.Estimate{Value: spread.Median, Low: spread.Min, High: spread.Max}
			}})
	}
	if s.verdict == nil {
		return all
	}
	for _, criterion := range s.verdict.Criteria {
		if quantity := criterion.Statistic.Quantity(); quantity != "" && quantity != stats.Peak && !slices.Contains(quantities, quantity) {
			all = append(all, measure{inWords(criterion.Statistic), "", false, func(one *group) chart.Estimate {
				value, _ := one.sample.Value(criterion.Statistic)
				return chart.Estimate{Value: value, Low: value, High: value}
			}})
		}
	}
	return all
}

// spreads has that of the peak force, and then those of the first metrics.
func (s *findings) spreads(mostMetrics int) []stats.Spread {
	spreads := firstOf(s.summary.Metrics, mostMetrics)
	if s.summary.Peak != nil {
		spreads = append([]stats.Spread{*s.summary.Peak}, spreads...)
	}
	return spreads
}

func (s *findings) quantities(mostMetrics int) (names []string) {
	for _, spread := range s.spreads(mostMetrics) {
		if spread.Count > 0 {
			names = append(names, spread.Name)
		}
	}
	return names
}

// spread has no values if the group lacks the quantity.
func (one *group) spread(quantity string) stats.Spread {
	for _, spread := range one.spreads(math.MaxInt) {
		if spread.Name == quantity {
			return spread
		}
	}
	return stats.SpreadOf(quantity, nil)
}

// axis is a place at which the groups differ.
type axis struct {
	chart.Axis
	// indexOf gives each group's place along it.
	indexOf map[*group]int
}

// axes has numbers in their order, and other values in the grid's.
func (s *findings) axes() (axes []axis) {
	for place, title := range s.sweptPlaces() {
		numberOf, isNumeric := map[*group]float64{}, true
		for _, one := range s.groups {
			value, err := strconv.ParseFloat(one.label(place), 64)
			numberOf[one], isNumeric = value, isNumeric && err == nil && !math.IsNaN(value-value)
		}
		ordered := slices.Clone(s.groups)
		if isNumeric {
			slices.SortStableFunc(ordered, func(a, b *group) int { return cmp.Compare(numberOf[a], numberOf[b]) })
		}
		a, seen := axis{chart.Axis{Title: title}, map[*group]int{}}, map[string]int{}
		for _, one := range ordered {
			label := one.label(place)
			if _, known := seen[label]; !known {
				seen[label], a.Labels, a.Numbers = len(seen), append(a.Labels, roundedJSON(label)), append(a.Numbers, numberOf[one])
			}
			a.indexOf[one] = seen[label]
		}
		if !isNumeric || a.Numbers[0] == a.Numbers[len(a.Numbers)-1] {
			a.Numbers = nil
		}
		if len(a.Labels) > 1 {
			axes = append(axes, a)
		}
	}
	return axes
}

// maxGroupsPairedInFull is the most groups of which every pair is shown.
const maxGroupsPairedInFull = 8

// pairsOfGroups compares each group with every other, or if they are many, with the one that did best.
func (s *findings) pairsOfGroups() (comparisons []*comparison) {
	if len(s.groups) > maxGroupsPairedInFull {
		_, best := s.worstAndBest()
		for _, other := range firstOf(s.groups, maxGroupRows) {
			if other != best {
				comparisons = append(comparisons, pairBySeed(best, other))
			}
		}
		return comparisons
	}
	for i, a := range s.groups {
		for _, b := range s.groups[i+1:] {
			comparisons = append(comparisons, pairBySeed(a, b))
		}
	}
	return comparisons
}

// worstAndBest are the first groups with the lowest and the highest share of the aim. There must be one.
func (s *findings) worstAndBest() (worst, best *group) {
	aim := s.aim()
	byShare := func(a, b *group) int { return cmp.Compare(a.share(aim), b.share(aim)) }
	return slices.MinFunc(s.groups, byShare), slices.MaxFunc(s.groups, byShare)
}

func (one *group) share(ending string) float64 {
	return float64(one.reached(ending)) / float64(one.summary.Trials)
}

// pairBySeed counts a pair once if both of its trials only repeat others, since that adds no evidence.
func pairBySeed(a, b *group) *comparison {
	c := &comparison{a: a.findings, b: b.findings, by: "seed"}
	inB, isDistinct := map[int]*study.Trial{}, map[*study.Trial]bool{}
	for _, trial := range b.Trials {
		inB[b.RepeatOf(trial)] = trial
	}
	for _, trial := range slices.Concat(a.Distinct(), b.Distinct()) {
		isDistinct[trial] = true
	}
	for _, trial := range a.Trials {
		other := inB[a.RepeatOf(trial)]
		if a.runOf[trial] != nil && b.runOf[other] != nil && (isDistinct[trial] || isDistinct[other]) {
			c.pairs = append(c.pairs, pair{trial, other})
			delete(inB, a.RepeatOf(trial))
		}
	}
	return c
}
