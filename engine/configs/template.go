package configs

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
)

// Template is a config as a caller writes it, which may have distributions and expressions in place of numbers.
// It is immutable, and the zero Template gives the empty Config.
type Template struct {
	// config is the whole result if skeleton is nil. Otherwise only its seed counts.
	config   Config
	skeleton skeleton
	// expressions are in the order in which they are evaluated.
	expressions []*expression
	// given has a bit for each of configKeys that the caller wrote, even with its default value. Over merges only those.
	given uint32
	// text is as the caller wrote it, or nil if a Config gave the template.
	text []byte
}

// Template returns the template that always gives c.
func (c Config) Template() Template {
	t := Template{config: c}
	for _, key := range configKeys {
		if !key.in(&c).IsZero() {
			t.given |= 1 << key.index
		}
	}
	return t
}

// WrittenAs implements args.SelfReader.
func (*Template) WrittenAs() reflect.Type { return reflect.TypeFor[Config]() }

// ReadObject implements args.SelfReader. It refuses a distribution whose bounds or mean are out of its key's range.
func (t *Template) ReadObject(text jsontext.Value) error {
	*t = Template{text: text.Clone()}
	keys := members(text)
	for _, m := range keys {
		if key, known := findConfigKey(m.name); known && m.value.Kind() != 'n' {
			t.given |= 1 << key.index
		}
	}
	if !mayHaveHoles(text) {
		return args.Decode(text, &t.config)
	}
	var err error
	if t.skeleton, err = configSkeleton(keys); err != nil {
		return err
	}
	t.expressions = t.skeleton.expressions()
	compileExpressions(t.expressions)
	for sample := range t.skeleton.samples() {
		t.config = Config{}
		if err := args.Decode(t.skeleton.appendSample(nil, sample), &t.config); err != nil {
			return err
		}
	}
	return nil
}

// JSON is the template as it was written. It leaves out the seed of WithSeed.
func (t Template) JSON() []byte {
	if t.text == nil {
		return t.config.JSON()
	}
	return t.text
}

// rewritten reads an edit of the template's JSON, and keeps its seed.
func (t Template) rewritten(text jsontext.Value) (edited Template, err error) {
	if err = edited.ReadObject(text); t.given&seedGiven != 0 {
		edited = edited.WithSeed(t.config.Seed)
	}
	return edited, err
}

func findConfigKey(name string) (configKey, bool) {
	i := slices.IndexFunc(configKeys, func(key configKey) bool { return key.name == name })
	return configKeys[max(i, 0)], i >= 0
}

// mayHaveHoles is a quick test that rules out most configs. It counts \u, since an escape could spell any name.
func mayHaveHoles(text []byte) bool {
	return slices.ContainsFunc([]string{"uniform", "normal", "choice", exprKey, `\u`}, func(word string) bool {
		return bytes.Contains(text, []byte(word))
	})
}

// Seed is the one under which it draws.
func (t Template) Seed() int64 { return t.config.Seed }

// Draws reports whether it has a distribution.
func (t Template) Draws() bool { return len(t.skeleton) > 1 }

// HasHoles reports whether it has a distribution or an expression.
func (t Template) HasHoles() bool { return t.Draws() || len(t.expressions) > 0 }

// ParamNames lists the names in its params, which are the same under every seed.
func (t Template) ParamNames() []string { return MemberNames(t.config.Params) }

// WithSeed returns the template with another seed.
func (t Template) WithSeed(seed int64) Template {
	t.config.Seed = seed
	t.given |= seedGiven
	return t
}

// seedGiven is the bit of Config's first field.
const seedGiven = 1

// Draw gives the config for the template's seed, and what was drawn, sorted by place as Config.JSON sorts keys.
// A choice among lists or distributions counts as one draw, so every seed gives the same places.
// So does an expression.
func (t Template) Draw() (Config, []Drawn, error) { return t.draw(nil) }

// draw lets expressions see some params besides the template's own.
func (t Template) draw(params args.Object) (config Config, drawn []Drawn, err error) {
	if t.skeleton == nil {
		return t.config, nil, nil
	}
	text, err := fillExpressions(t.expressions, t.skeleton.appendDraw(nil, t.config.Seed, &drawn), params, &drawn)
	if err != nil {
		return config, nil, fmt.Errorf("config.%w", err)
	}
	err = args.Decode(text, &config)
	if err != nil && len(t.expressions) > 0 {
		return config, nil, fmt.Errorf("config.%w. Seed %d gave %s", err, t.config.Seed, args.ClipTo(FormatDrawn(drawn), 400))
	}
	if err != nil {
		return config, nil, fmt.Errorf("config.%w. That was drawn under seed %d; %s", err, t.config.Seed, drawAdvice)
	}
	config.Seed = t.config.Seed
	slices.SortStableFunc(drawn, func(a, b Drawn) int { return placeRank(a.Place) - placeRank(b.Place) })
	return config, drawn, nil
}

const drawAdvice = "narrow the distribution, or use uniform or log_uniform, which keep to their bounds"

func placeRank(place string) int {
	name, _, _ := strings.Cut(place, ".")
	key, _ := findConfigKey(name)
	return key.index
}

// Over merges the template over base, name by name. It draws under its own seed if it has one, and else under base's.
func (t Template) Over(base Config) (Config, []Drawn, error) {
	if t.given&seedGiven == 0 {
		t = t.WithSeed(base.Seed)
	}
	changes, drawn, err := t.draw(base.Params)
	if err != nil {
		return base, nil, err
	}
	for _, key := range configKeys {
		if t.given&(1<<key.index) != 0 {
			base.merge(&changes, key)
		}
	}
	return base, drawn, nil
}

// DrawParams merges more params over the config's, and draws them under its seed.
func (c *Config) DrawParams(params args.Object) (args.Object, []Drawn, error) {
	if !mayHaveHoles(params) {
		return MergeObjects(c.Params, params), nil, nil
	}
	own, err := Template{}.WithParams(params)
	if err != nil {
		return nil, nil, err
	}
	merged, drawn, err := own.Over(*c)
	return merged.Params, drawn, err
}

// StartKey is the first key that the skeleton gives which only says where a run starts, or is empty.
func (t Template) StartKey() string {
	for _, key := range configKeys {
		if key.start && t.given&(1<<key.index) != 0 {
			return key.name
		}
	}
	return ""
}
