package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/python"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// conditions gives each trial of a study its config. A grid's groups take turns, so that a study which is cut short
// has met them all under the same seeds: with n groups, trial i is group i%n under the seed or config i/n.
type conditions struct {
	rules engine.Rules
	// repeats counts the seeds or the configs, and written gives the template of each.
	repeats int
	written func(repeat int) configs.Template
	// listed is the templates that differ in more than their seed.
	listed []configs.Template
	// params are those that the calls give to every config, and otherParams those that stay in the calls.
	params, otherParams args.Object
	// grid may be nil. lists are those that it needs and the config lacks.
	grid  *configs.Grid
	lists []configs.Drawn
}

// seedsPerReplicate keeps apart the trials of studies that differ in config.seed. No study has more.
const seedsPerReplicate = 1_000_000

func readConditions(a *study.TrialsArguments, rules engine.Rules) (_ *conditions, err error) {
	var common configs.Template
	if a.Config != nil {
		common = *a.Config
	}
	c := &conditions{rules: rules, listed: []configs.Template{common}}
	switch {
	case a.Configs != nil && a.Config == nil && a.Seeds == nil && a.Trials == nil:
		c.repeats, c.written, c.listed = len(a.Configs), func(i int) configs.Template { return a.Configs[i] }, a.Configs
	case a.Configs == nil && a.Seeds != nil && a.Trials == nil:
		c.repeats, c.written = len(a.Seeds), func(i int) configs.Template { return common.WithSeed(a.Seeds[i]) }
	case a.Configs == nil && a.Seeds == nil && a.Trials != nil:
		var first int64
		if rules.BatchesUseAllGiven {
			first = common.Seed() * seedsPerReplicate
		}
		c.repeats, c.written = *a.Trials, func(i int) configs.Template { return common.WithSeed(first + int64(i)) }
	case a.Configs == nil && a.Seeds == nil && a.Grid != nil:
		c.repeats, c.written = 1, func(int) configs.Template { return common }
	default:
		return nil, errors.New("give either configs, or config and seeds, or config and trials")
	}
	if c.repeats < 1 {
		return nil, fmt.Errorf("a call takes 1 to 10000 trials, not %d", c.repeats)
	}
	if a.Grid != nil {
		if c.grid, err = c.written(0).Grid(*a.Grid); err != nil {
			return nil, fmt.Errorf("grid: %w", err)
		}
	}
	return c, nil
}

// groups is 0 without a grid.
func (c *conditions) groups() int {
	if c.grid == nil {
		return 0
	}
	return c.grid.Size
}

func (c *conditions) size() int { return c.repeats * max(c.groups(), 1) }

// Size counts the trials that a call asks for, and refuses a grid that makes them more than a limit.
func Size(a *study.TrialsArguments, most int) (int, error) {
	c, err := readConditions(a, engine.CurrentRules)
	if err != nil {
		return 0, err
	}
	if c.grid != nil && c.size() > most {
		return 0, fmt.Errorf("grid: %d groups of %d trials make %d, and the limit is %d", c.groups(), c.repeats, c.size(), most)
	}
	return c.size(), nil
}

// usedNames has every name in an expression.
func (c *conditions) usedNames() map[string]bool {
	own, _ := configs.Template{}.WithParams(c.params) // takeParams has checked them
	templates := append([]configs.Template{own}, c.listed...)
	if c.grid != nil {
		templates = append(templates, c.grid.Expressions()...)
	}
	used := map[string]bool{}
	for _, template := range templates {
		for name := range template.Dependents() {
			used[name] = true
		}
	}
	return used
}

// sweeps reports whether the grid has a place in a param.
func (c *conditions) sweeps(name string) bool {
	return c.grid != nil && slices.ContainsFunc(c.grid.Places, func(p configs.Place) bool {
		return len(p.Params()) > 0 && p.Params()[0] == name
	})
}

// paramNames has every name in the params of a config.
func (c *conditions) paramNames() map[string]bool {
	given := map[string]bool{}
	for _, template := range c.listed {
		for _, name := range template.ParamNames() {
			given[name] = true
		}
	}
	return given
}

// template is that of a seed or a config, before the grid.
func (c *conditions) template(repeat int) (configs.Template, error) {
	template, err := c.written(repeat).WithParams(c.params)
	for _, list := range c.lists {
		place, wrong := template.Place(list.Place)
		if err = errors.Join(err, wrong); err == nil && template.At(place) == nil {
			template, err = template.With(place, list.Value)
		}
	}
	return template, err
}

// sharedSeeds warns of listed configs that draw under the same seed, which their author may take for separate samples.
func (c *conditions) sharedSeeds() (warnings []string) {
	drawing, seeds := 0, map[int64]bool{}
	for i := range c.listed {
		if template, err := c.template(i); err == nil && template.Draws() { // Check tells of the error
			drawing, seeds[template.Seed()] = drawing+1, true
		}
	}
	if len(seeds) == drawing {
		return nil
	}
	return []string{fmt.Sprintf("%d configs draw under only %s, and one seed always draws the same; to vary the draws, give each its own seed",
		drawing, wording.Count(len(seeds), "seed"))}
}

// ofTrial is the template that a trial draws from.
func (c *conditions) ofTrial(index int) (configs.Template, error) {
	if c.grid == nil {
		return c.template(index)
	}
	template, err := c.template(index / c.grid.Size)
	if err != nil {
		return template, err
	}
	return template.AtPoint(c.grid, index%c.grid.Size)
}

// setup names the trial's group even with an error.
func (c *conditions) setup(index int) (setup Setup, err error) {
	if c.grid != nil {
		setup.Group = c.grid.Point(index % c.grid.Size)
	}
	template, err := c.ofTrial(index)
	var drawn []configs.Drawn
	if err == nil {
		setup.Config, drawn, err = c.rules.Template(template).Draw()
	}
	if errors.As(err, new(*python.UnknownName)) { // again, so that the error lists all that the expression could have named
		template, _ = template.WithParams(c.otherParams)
		_, _, listing := template.Draw()
		err = cmp.Or(listing, err)
	}
	// Where a group's value is a distribution, the trial has what that gave.
	plain := slices.DeleteFunc(slices.Clone(setup.Group), func(swept configs.Drawn) bool {
		return slices.ContainsFunc(drawn, func(d configs.Drawn) bool { return d.Place == swept.Place })
	})
	setup.Drawn = append(plain, drawn...)
	return setup, err
}
