package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

const (
	// maxConditions bounds those that are ranked.
	maxConditions = 500
	// maxCategories is the most values for which each has a column of its own.
	maxCategories = 8
)

// condition is one thing that varied among a study's trials.
type condition struct {
	place string
	// samples is in order of x.
	samples []sample
	// categories, if there are any, are the values, and each sample's x is an index into them.
	categories []string
	// separation is from 0 to 1. chance is what it stays under, 19 times in 20, if the condition does not matter.
	separation, chance float64
}

type sample struct {
	value  jsontext.Value
	x      float64
	ending string
}

// rankConditions puts first those that best tell the trials that reached the goal from the others.
func (s *findings) rankConditions() (conditions []*condition) {
	byPlace := map[string]*condition{}
	for _, trial := range s.Trials {
		for _, drawn := range s.conditionsOf(trial) {
			c := byPlace[drawn.Place]
			if c == nil && len(conditions) < maxConditions {
				c = &condition{place: drawn.Place}
				byPlace[c.place], conditions = c, append(conditions, c)
			}
			if c != nil {
				c.samples = append(c.samples, sample{value: drawn.Value, ending: trial.Ending()})
			}
		}
	}
	conditions = slices.DeleteFunc(conditions, func(c *condition) bool { return !c.arrange() })
	for _, c := range conditions {
		c.separation, c.chance = separation(c.samples, s.goal)
	}
	slices.SortStableFunc(conditions, func(a, b *condition) int { return cmp.Compare(b.separation, a.separation) })
	return conditions
}

// conditionsOf is what was drawn and still held. If the client did the drawing, it is each value that is not common to the configs.
func (s *findings) conditionsOf(trial *study.Trial) (held []configs.Drawn) {
	config := s.config(trial)
	if len(trial.Drawn) > 0 || config == nil {
		return slices.DeleteFunc(slices.Clone(trial.Drawn), func(drawn configs.Drawn) bool {
			return config != nil && s.runOf[trial].start.HasLapsed(drawn.Place)
		})
	}
	for _, setting := range settingsOf(config) {
		_, isCommon := s.common[setting.Key]
		if !isCommon && setting.Key != "seed" && !strings.HasPrefix(setting.Key, "metadata.") {
			held = appendLeaves(held, setting.Key, setting.B)
		}
	}
	return held
}

func appendLeaves(leaves []configs.Drawn, place string, value jsontext.Value) []configs.Drawn {
	var items []jsontext.Value
	var members map[string]jsontext.Value
	switch {
	case len(leaves) >= maxConditions:
	case value.Kind() == '[' && json.Unmarshal(value, &items) == nil:
		for i, item := range items {
			leaves = appendLeaves(leaves, fmt.Sprintf("%s[%d]", place, i), item)
		}
	case value.Kind() == '{' && json.Unmarshal(value, &members) == nil:
		for _, name := range slices.Sorted(maps.Keys(members)) {
			leaves = appendLeaves(leaves, place+"."+name, members[name])
		}
	default:
		leaves = append(leaves, configs.Drawn{Place: place, Value: value})
	}
	return leaves
}

// arrange gives the samples their places on the axis, and reports whether they differ at all.
func (c *condition) arrange() bool {
	numeric := true
	for i := range c.samples {
		var err error
		c.samples[i].x, err = strconv.ParseFloat(string(c.samples[i].value), 64)
		numeric = numeric && err == nil
	}
	order := func(a, b sample) int {
		if numeric {
			return cmp.Compare(a.x, b.x)
		}
		return slices.Compare(a.value, b.value)
	}
	slices.SortStableFunc(c.samples, order)
	distinct := slices.CompactFunc(slices.Clone(c.samples), func(a, b sample) bool { return order(a, b) == 0 })
	if numeric && (len(distinct) > maxCategories || len(distinct) == len(c.samples)) {
		return len(distinct) > 1
	}
	for _, one := range distinct {
		c.categories = append(c.categories, strings.Trim(string(one.value), `"`))
	}
	for i, one := range c.samples {
		index, _ := slices.BinarySearchFunc(distinct, one, order)
		c.samples[i].x = float64(index)
	}
	return len(distinct) > 1
}

// separation is Kuiper's statistic: over all ranges of x, the most by which the share of the goal's trials that lie in
// the range differs from the share of the others. Unlike a correlation, it finds an offset that fails at both ends.
func separation(sorted []sample, goal string) (statistic, chance float64) {
	good := float64(countEnding(sorted, goal))
	bad := float64(len(sorted)) - good
	if good == 0 || bad == 0 {
		return 0, 1
	}
	var lead, most, least float64
	for i, one := range sorted {
		if one.ending == goal {
			lead += 1 / good
		} else {
			lead -= 1 / bad
		}
		if i+1 == len(sorted) || sorted[i+1].x != one.x {
			most, least = max(most, lead), min(least, lead)
		}
	}
	root := math.Sqrt(good * bad / (good + bad))
	return most - least, 1.747 / (root + 0.155 + 0.24/root) // Stephens's approximation of the 5% point
}

func countEnding(samples []sample, ending string) (count int) {
	for _, one := range samples {
		if one.ending == ending {
			count++
		}
	}
	return count
}
