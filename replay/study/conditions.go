package study

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
)

// This file finds what varies among a batch's trials: what they drew, and the values in which listed configs differ.

const (
	// maxListedConfigs is the limit on the argument configs.
	maxListedConfigs = 10_000
	// maxListedPlaces bounds the columns for their values. A list of more than maxSplitElements numbers is one value.
	maxListedPlaces, maxSplitElements = 100, 16
)

// listedValues gives a function that splits a trial's config into its values. It is nil unless the batch may have listed its configs.
func listedValues(first *eventlog.Event) func() []configs.Drawn {
	if trial := first.Trial; trial != nil {
		isUntold := trial.Study.Rules == 0 && !trial.Study.Open && trial.Study.Size <= maxListedConfigs
		if !trial.Study.Listed && !isUntold {
			return nil
		}
	}
	config := first.Start.Config
	return sync.OnceValue(func() []configs.Drawn { return ValuesOf([]byte(config)) })
}

// ValuesOf splits the JSON of a config into its places. It leaves out the seed and the tags.
func ValuesOf(config []byte) (values []configs.Drawn) {
	keys, _ := reply.ParseObject(config) // verify reports one that is not JSON
	for _, key := range keys {
		if key.Name != "seed" && key.Name != "metadata" {
			values = appendValues(values, key.Name, key.Value)
		}
	}
	return values
}

func appendValues(values []configs.Drawn, place string, value jsontext.Value) []configs.Drawn {
	if value.Kind() == '{' {
		members, _ := reply.ParseObject(value)
		for _, member := range members {
			values = appendValues(values, place+"."+member.Name, member.Value)
		}
		return values
	}
	if value.Kind() == '[' {
		if elements := reply.Elements(value); len(elements) <= maxSplitElements {
			for i, element := range elements {
				values = appendValues(values, fmt.Sprintf("%s[%d]", place, i), element)
			}
			return values
		}
	}
	return append(values, configs.Drawn{Place: place, Value: value})
}

// Condition is the trial's value at one of its batch's Places, or nil if it has none.
func (t *Trial) Condition(place string) jsontext.Value {
	isThere := func(d configs.Drawn) bool { return d.Place == place }
	if i := slices.IndexFunc(t.Drawn, isThere); i >= 0 {
		return t.Drawn[i].Value
	}
	if t.listed != nil {
		if i := slices.IndexFunc(t.listed(), isThere); i >= 0 {
			return t.listed()[i].Value
		}
	}
	return nil
}

// Places lists where the trials' conditions were drawn, and then where their listed configs differ, in order of first use.
func (b *Batch) Places() (places []string) {
	seen := map[string]bool{}
	for _, t := range b.Trials {
		for _, drawn := range t.Drawn {
			if !seen[drawn.Place] {
				seen[drawn.Place] = true
				places = append(places, drawn.Place)
			}
		}
	}
	listed := slices.DeleteFunc(b.listedPlaces(), func(place string) bool { return seen[place] })
	return append(places, listed[:min(len(listed), maxListedPlaces)]...)
}

// listedPlaces has those at which a value was written out, and some trial has another or none.
func (b *Batch) listedPlaces() (places []string) {
	type use struct {
		first             jsontext.Value
		alike             int
		wasEverWrittenOut bool
	}
	uses, trials := map[string]*use{}, 0
	for _, t := range b.Trials {
		if t.listed == nil {
			continue
		}
		trials++
		for _, value := range t.listed() {
			u := uses[value.Place]
			if u == nil {
				u = &use{first: value.Value}
				uses[value.Place], places = u, append(places, value.Place)
			}
			if bytes.Equal(u.first, value.Value) {
				u.alike++
			}
			u.wasEverWrittenOut = u.wasEverWrittenOut ||
				!slices.ContainsFunc(t.Drawn, func(d configs.Drawn) bool { return isWithin(value.Place, d.Place) || isWithin(d.Place, value.Place) })
		}
	}
	return slices.DeleteFunc(places, func(place string) bool { return uses[place].alike == trials || !uses[place].wasEverWrittenOut })
}

// isWithin holds for "friction.peg[0]" and "friction.peg", and for a place and itself.
func isWithin(place, outer string) bool {
	rest, starts := strings.CutPrefix(place, outer)
	return starts && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
