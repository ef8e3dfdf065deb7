package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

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
	// separation is from 0 to 1.
	separation float64
}

type sample struct {
	value  jsontext.Value
	x      float64
	ending string
	// reached says that the ending is the study's goal.
	reached bool
}

// rankConditions puts first those that best tell the trials that reached the goal from the others.
func (s *findings) rankConditions() (conditions []*condition) {
	byPlace := map[string]*condition{}
	for _, trial := range s.Distinct() {
		for _, drawn := range s.conditionsOf(trial) {
			c := byPlace[drawn.Place]
			if c == nil && len(conditions) < maxConditions {
				c = &condition{place: drawn.Place}
				byPlace[c.place], conditions = c, append(conditions, c)
			}
			if c != nil {
				c.samples = append(c.samples, sample{value: drawn.Value, ending: trial.Ending(), reached: trial.Ending() == s.goal})
			}
		}
	}
	conditions = slices.DeleteFunc(conditions, func(c *condition) bool { return !c.arrange() })
	for _, c := range conditions {
		c.separation = separation(c.samples)
	}
	slices.SortStableFunc(conditions, func(a, b *condition) int { return cmp.Compare(b.separation, a.separation) })
	return conditions
}

// conditionsOf is what was drawn or listed for a trial, and still held.
func (s *findings) conditionsOf(trial *study.Trial) (held []configs.Drawn) {
	for _, place := range s.places {
		hasLapsed := s.config(trial) != nil && s.runOf[trial].start.HasLapsed(place)
		if value := trial.Condition(place); value != nil && !hasLapsed {
			held = append(held, configs.Drawn{Place: place, Value: value})
		}
	}
	return held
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
		c.categories = append(c.categories, strings.Trim(roundedJSON(string(one.value)), `"`))
	}
	for i, one := range c.samples {
		index, _ := slices.BinarySearchFunc(distinct, one, order)
		c.samples[i].x = float64(index)
	}
	return len(distinct) > 1
}
