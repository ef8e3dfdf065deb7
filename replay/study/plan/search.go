package plan

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cpython"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// This file has what a search must know of its study before any trial runs. Each of its rounds is a grid.

// Seeds lists those of a study's trials.
func Seeds(a *study.TrialsArguments) (seeds []int64, err error) {
	c, err := readConditions(a, engine.CurrentRules)
	if err != nil {
		return nil, err
	}
	for i := range c.repeats {
		seeds = append(seeds, c.written(i).Seed())
	}
	return seeds, nil
}

// AsVary words an error about a round's grid for the search that made it.
func AsVary(err error) error {
	if rest, isGrids := strings.CutPrefix(err.Error(), "grid: "); isGrids {
		return errors.New("vary: " + rest)
	}
	return err
}

// CheckSought refuses a statistic that the trials cannot give. It reports whether any is of a signal.
func (p *Plan) CheckSought(model *engine.Model, sought []stats.Statistic, code func(content.Hash) *cpython.Code) (hasSignal bool, err error) {
	sim, err := engine.NewSim(model, configs.Config{})
	if err != nil {
		return false, err
	}
	defer sim.Close()
	metrics, areKnown := metricsIn(p.programText(code))
	for _, statistic := range sought {
		name := statistic.Quantity()
		_, unknown := sim.Signal(name)
		isSignal := unknown == nil || strings.HasPrefix(name, "record:")
		isMetric := !isSignal && name != "" && name != stats.Peak && !strings.Contains(name, ":")
		switch err = p.checkQuantity(sim, name); {
		case statistic.NeedsRerun():
			err = errors.New("only a rerun has it")
		case err == nil && isMetric && areKnown && !slices.Contains(metrics, name):
			err = fmt.Errorf("the program records no such metric%s. If a library records it, write metric:%s",
				args.Suggest(name, append(metrics, stats.Peak)), args.Clip(name))
		case !p.Study.Program && name == "" && statistic != stats.Errors && statistic != stats.Trips:
			err = errors.New("only a program gives outcomes; without one, use trips, errors, peak_force_N or a signal")
		}
		if hasSignal = hasSignal || isSignal; err != nil {
			return false, fmt.Errorf("%s: %w", args.Clip(string(statistic)), err)
		}
	}
	return hasSignal, nil
}

// metricUse finds each .metric, and its name if that is written out.
var metricUse = regexp.MustCompile(`\.metric\b(?:\(\s*["']([^"'\\\n]+)["']\s*,)?`)

// metricsIn lists the metrics that a program's text records. They are not known if it computes a name.
func metricsIn(text string) (names []string, areKnown bool) {
	for _, use := range metricUse.FindAllStringSubmatch(text, -1) {
		if use[1] == "" {
			return nil, false
		}
		if !slices.Contains(names, use[1]) {
			names = append(names, use[1])
		}
	}
	return names, true
}

// StartingValues gives what the study, or else its model, has at the places of its grid. It leaves out a place that has no one number,
// such as a param for which the program has a default. A param without which the trials could not run gets its value in middle.
func (p *Plan) StartingValues(
	model *engine.Model, middle []configs.Drawn, code func(content.Hash) *cpython.Code,
) (values []configs.Drawn, err error) {
	c := p.conditions
	for i, place := range c.grid.Places {
		var agreed []byte
		for repeat := range c.listed {
			template, err := c.template(repeat)
			if err != nil {
				return nil, err
			}
			value := template.At(place)
			if value == nil && p.isNeeded(template, place, code) {
				value = middle[i].Value
			} else if value == nil {
				value, _ = template.Default(model.Model, place) // FitGrid has checked the place
			}
			if value.Kind() != '0' || repeat > 0 && !bytes.Equal(value, agreed) {
				agreed = nil
				break
			}
			agreed = value
		}
		if agreed != nil {
			values = append(values, configs.Drawn{Place: place.String(), Value: agreed})
		}
	}
	return values, nil
}

// isNeeded reports whether an expression uses a param that the template lacks, or a program takes it by subscript.
func (p *Plan) isNeeded(template configs.Template, place configs.Place, code func(content.Hash) *cpython.Code) bool {
	names := place.Params()
	if len(names) == 0 {
		return false
	}
	lacking := names[min(len(template.Reach(place).Params()), len(names)-1):]
	subscript := regexp.MustCompile(`\[\s*["']` + regexp.QuoteMeta(lacking[0]) + `["']\s*\]`)
	return p.conditions.usedNames()[names[0]] || subscript.MatchString(p.programText(code))
}
