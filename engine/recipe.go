package engine

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// Recipe is a config as a caller writes it, which may have distributions in place of numbers.
// It is immutable, and the zero Recipe gives the empty Config.
type Recipe struct {
	// config is the whole result if template is nil. Otherwise only its seed counts.
	config   Config
	template template
	// given has a bit for each of configKeys that was written, if only as its default.
	given uint32
}

// Drawn is the value that one distribution gave.
type Drawn struct {
	// Place is where the distribution stands, such as "friction.plug[0]" or "set.actuator:*.kp.scale".
	Place string
	// Value is a number, or for a choice, any JSON.
	Value jsontext.Value
}

// Recipe returns the recipe that always gives c.
func (c Config) Recipe() Recipe {
	r := Recipe{config: c}
	for _, key := range configKeys {
		if !key.in(&c).IsZero() {
			r.given |= 1 << key.index
		}
	}
	return r
}

// WrittenAs implements args.SelfReader.
func (*Recipe) WrittenAs() reflect.Type { return reflect.TypeFor[Config]() }

// ReadObject implements args.SelfReader. It refuses a distribution whose bounds or mean are out of its key's range.
func (r *Recipe) ReadObject(text jsontext.Value) error {
	*r = Recipe{}
	keys := members(text)
	for _, m := range keys {
		if key, known := findConfigKey(m.name); known && m.value.Kind() != 'n' {
			r.given |= 1 << key.index
		}
	}
	if !mayHoldDistribution(text) {
		return args.Decode(text, &r.config)
	}
	var err error
	if r.template, err = configTemplate(keys); err != nil {
		return err
	}
	for probe := range r.template.probes() {
		r.config = Config{}
		if err := args.Decode(r.template.appendProbe(nil, probe), &r.config); err != nil {
			return err
		}
	}
	return nil
}

func findConfigKey(name string) (configKey, bool) {
	i := slices.IndexFunc(configKeys, func(key configKey) bool { return key.name == name })
	return configKeys[max(i, 0)], i >= 0
}

// mayHoldDistribution spares most configs the search. An escape could spell any name.
func mayHoldDistribution(text []byte) bool {
	return slices.ContainsFunc([]string{"uniform", "normal", "choice", `\u`}, func(word string) bool {
		return bytes.Contains(text, []byte(word))
	})
}

// WithSeed returns the recipe with another seed.
func (r Recipe) WithSeed(seed int64) Recipe {
	r.config.Seed = seed
	r.given |= seedGiven
	return r
}

// seedGiven is the bit of Config's first field.
const seedGiven = 1

// Draw gives the config for the recipe's seed, and what was drawn, sorted by place as Config.JSON sorts keys.
// A choice among lists or distributions counts as one draw, so every seed gives the same places.
func (r Recipe) Draw() (Config, []Drawn, error) {
	if r.template == nil {
		return r.config, nil, nil
	}
	var config Config
	var drawn []Drawn
	err := args.Decode(r.template.appendDraw(nil, r.config.Seed, &drawn), &config)
	if err != nil {
		return config, nil, fmt.Errorf("config.%w. That was drawn under seed %d; %s", err, r.config.Seed, drawAdvice)
	}
	config.Seed = r.config.Seed
	slices.SortStableFunc(drawn, func(a, b Drawn) int { return placeRank(a.Place) - placeRank(b.Place) })
	return config, drawn, nil
}

const drawAdvice = "narrow the distribution, or use uniform or log_uniform, which keep to their bounds"

func placeRank(place string) int {
	name, _, _ := strings.Cut(place, ".")
	key, _ := findConfigKey(name)
	return key.index
}

// Over merges the recipe over base, name by name. It draws under its own seed if it has one, and else under base's.
func (r Recipe) Over(base Config) (Config, []Drawn, error) {
	if r.given&seedGiven == 0 {
		r = r.WithSeed(base.Seed)
	}
	changes, drawn, err := r.Draw()
	if err != nil {
		return base, nil, err
	}
	for _, key := range configKeys {
		if r.given&(1<<key.index) != 0 {
			base.merge(&changes, key)
		}
	}
	return base, drawn, nil
}

// checkKeepsStart refuses the keys that mean nothing to a simulation that goes on from its state.
func (r Recipe) checkKeepsStart() error {
	for _, key := range configKeys {
		if key.start && r.given&(1<<key.index) != 0 {
			return errSetsStart(key.name)
		}
	}
	return nil
}
