package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cpython"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// This file holds a grid to the model and to the program before any trial runs, and keeps a rerun from undoing it.

// FitGrid refuses a grid with a place or a value that no trial could use. It gives each list of which the grid sweeps
// an element, and which the config lacks, the model's own values. It returns those for the batch's intent to record.
// code gives the files of a program for real Python.
func (p *Plan) FitGrid(model *engine.Model, code func(content.Hash) *cpython.Code) (lists string, err error) {
	c := p.conditions
	if c == nil || c.grid == nil {
		return "", nil
	}
	base, err := c.template(0)
	if err != nil {
		return "", err
	}
	for _, place := range c.grid.Places {
		list, err := base.ListFor(model.Model, place)
		if err == nil {
			err = p.checkIsRead(base, place, code)
		}
		if err != nil {
			return "", fmt.Errorf("grid: %s: %w", args.Clip(place.String()), err)
		}
		if list != nil && !slices.ContainsFunc(c.lists, func(other configs.Drawn) bool { return other.Place == list.Place }) {
			c.lists = append(c.lists, *list)
		}
	}
	for group := range c.grid.Size {
		if err := p.checkGroup(model, group); err != nil {
			return "", fmt.Errorf("grid: at %s: %w", args.ClipTo(configs.FormatDrawn(c.grid.Point(group)), 300), err)
		}
	}
	return configs.FormatDrawn(c.lists), nil
}

// checkGroup refuses a group whose first trials all have an invalid config. A single one may be chance.
func (p *Plan) checkGroup(model *engine.Model, group int) (first error) {
	for index := group; index < min(p.Study.Size, Sampled*p.Study.Groups); index += p.Study.Groups {
		setup, err := p.Setup(index)
		if err == nil {
			err = model.CheckConfig(setup.Config)
		}
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

var (
	word = regexp.MustCompile(`[\pL\pN_]+`)
	// paramRead finds x in params["x"] and in params.get("x").
	paramRead = regexp.MustCompile(`params(?:\[|\.get\()\s*["']([^"'\n]+)["']`)
)

// checkIsRead refuses a place in params that the study does not have, and that nothing names.
// It is most likely misspelt, and its groups would all be the same.
func (p *Plan) checkIsRead(base configs.Template, place configs.Place, code func(content.Hash) *cpython.Code) error {
	names := place.Params()
	if len(names) == 0 || base.At(place) != nil || p.conditions.usedNames()[names[0]] {
		return nil
	}
	text := p.programText(code)
	words := word.FindAllString(text, -1)
	// A name that the study's params lead through need not be in the program.
	needed := word.FindAllString(strings.Join(names[len(base.Reach(place).Params()):], " "), -1)
	unnamed := slices.IndexFunc(needed, func(w string) bool { return !slices.Contains(words, w) })
	if unnamed < 0 {
		return nil
	}
	valid := base.Places()
	for _, read := range paramRead.FindAllStringSubmatch(text, -1) {
		valid = append(valid, "params."+read[1])
	}
	if before, isLast := strings.CutSuffix(place.String(), needed[unnamed]); isLast && len(names) > 1 {
		for _, w := range words {
			if levenshtein.ComputeDistance(w, args.Clip(needed[unnamed])) == 1 {
				valid = append(valid, before+w)
			}
		}
	}
	slices.Sort(valid)
	return fmt.Errorf("the params do not have it, and no program or expression names it%s. "+
		"If a program reads it all the same, give it a value in params", args.Suggest(place.String(), slices.Compact(valid)))
}

// programText joins the text of every program's files.
func (p *Plan) programText(code func(content.Hash) *cpython.Code) string {
	var text strings.Builder
	for _, call := range p.Calls {
		if !isProgram(call) {
			continue
		}
		text.WriteString(programOf(call).Source + "\n")
		if hash, err := programOf(call).Code(); err == nil && code(hash) != nil {
			for i, file := range code(hash).Listing.Files {
				if i == 0 || strings.HasSuffix(file.Path, ".py") {
					text.Write(append(slices.Clip(code(hash).Contents[i]), '\n'))
				}
			}
		}
	}
	return text.String()
}

// checkKeepsGroups refuses a rerun's config that replaces what the old trials' grid swept. Its groups would be one and the same.
func checkKeepsGroups(changes *configs.Template, old *study.Trial) error {
	for _, swept := range old.Group {
		if place, err := changes.Place(swept.Place); err == nil && changes.Replaces(place) {
			return fmt.Errorf("config: would replace %s, which the batch's grid sweeps; leave that out, or run a new grid",
				args.Clip(swept.Place))
		}
	}
	return nil
}
