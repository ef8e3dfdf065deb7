package configs

import (
	"maps"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/set"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
)

// Change is one setting in which two configs differ. An absent setting is null.
type Change struct {
	Key string         `json:"key"`
	A   jsontext.Value `json:"a"`
	B   jsontext.Value `json:"b"`
}

// Compare lists how two configs differ, by keys such as "friction.peg".
func Compare(a, b Config) []Change { return changesBetween(a.settings(), b.settings()) }

func changesBetween(a, b map[string]jsontext.Value) []Change {
	changes := []Change{}
	either := maps.Clone(a)
	maps.Copy(either, b)
	for _, key := range slices.Sorted(maps.Keys(either)) {
		if !slices.Equal(a[key], b[key]) {
			changes = append(changes, Change{key, a[key], b[key]})
		}
	}
	return changes
}

func (c Config) settings() map[string]jsontext.Value {
	settings := map[string]jsontext.Value{}
	for _, key := range members(c.JSON()) {
		if key.value.Kind() != '{' {
			settings[key.name] = key.value
		}
		for _, item := range members(key.value) {
			settings[key.name+"."+item.name] = item.value
		}
	}
	return settings
}

// CompareModels lists in which parameters two models differ, by their paths.
// An object that only one of them has is listed once, as true there and null in the other.
func CompareModels(a, b *variant.Model) []Change {
	a, b = a.UnderRules2(), b.UnderRules2() // these read the compiled values, which also differ if what they derive from does
	changes := changesBetween(set.ForComparison(a, b), set.ForComparison(b, a))
	rank := func(change Change) int { // options bear on everything, so they come first
		if strings.HasPrefix(change.Key, "option.") {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return rank(a) - rank(b) })
	return changes
}
