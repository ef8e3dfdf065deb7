package plan

import (
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
)

// A program's own params come before its config's. This file takes out of the calls those that each trial's config must give.

// takeParams moves from the calls to the conditions the params that are drawn, swept, or used by an expression.
// They then act as they would in the config, and keep their order.
// It also copies those that hide a config's. Else trials would seem to differ in a value that no program gets.
func (p *Plan) takeParams() error {
	c := p.conditions
	var all reply.Object
	varies := map[string]bool{}
	for i, call := range p.Calls {
		for _, param := range paramsOf(call) {
			template, err := configs.Template{}.WithParams(objectOf(reply.Object{param}))
			if err != nil {
				return fmt.Errorf("calls[%d].arguments: %w", i, err)
			}
			if varies[param.Name] = varies[param.Name] || template.HasHoles(); all.Get(param.Name) == nil {
				all = append(all, param)
			}
		}
	}
	c.params = objectOf(slices.DeleteFunc(slices.Clone(all), func(param reply.Member) bool { return !varies[param.Name] }))
	uses := c.usedNames()
	var taken, left reply.Object
	for _, param := range all {
		if varies[param.Name] || c.sweeps(param.Name) || uses[param.Name] {
			taken = append(taken, param)
		} else {
			left = append(left, param)
		}
	}
	var names []string
	for _, param := range taken {
		differs := func(call TrialCall) bool {
			own := paramsOf(call).Get(param.Name)
			return own != nil && !reply.Equal(own, param.Value)
		}
		if slices.ContainsFunc(p.Calls, differs) {
			return fmt.Errorf("params.%s has one value in a trial, so its calls must agree on it; or give each another name",
				args.Clip(param.Name))
		}
		names = append(names, param.Name)
	}
	given := c.paramNames()
	for _, param := range left {
		if given[param.Name] && p.hides(param.Name) {
			taken = append(taken, param)
		}
	}
	if c.params, c.otherParams = nil, objectOf(left); len(taken) > 0 {
		c.params = objectOf(taken)
	}
	return p.dropParams(names)
}

// hides reports whether every program has a param of its own with that name.
func (p *Plan) hides(name string) bool {
	lacks := func(call TrialCall) bool { return isProgram(call) && paramsOf(call).Get(name) == nil }
	return p.Study.Program && !slices.ContainsFunc(p.Calls, lacks)
}

// HiddenParams has a note for each of a config's params that every program's own params replace.
func (p *Plan) HiddenParams(config *configs.Config) (notes []string) {
	for _, name := range configs.MemberNames(config.Params) {
		if p.hides(name) {
			notes = append(notes, fmt.Sprintf("the config's params.%s has no effect: the call's own params replace it", name))
		}
	}
	return notes
}

// dropParams takes some names out of each program's own params.
func (p *Plan) dropParams(names []string) error {
	for i, call := range p.Calls {
		own := paramsOf(call)
		kept := slices.DeleteFunc(slices.Clone(own), func(param reply.Member) bool { return slices.Contains(names, param.Name) })
		if len(kept) == len(own) {
			continue
		}
		changed, err := recordedCall(calls.RunProgram, configs.MergeObjects(call.Arguments, fmt.Appendf(nil, `{"params":%s}`, objectOf(kept))))
		if err != nil {
			return err
		}
		p.Calls[i].Arguments, p.Calls[i].Command = changed.Arguments, changed.Command
	}
	return nil
}

func paramsOf(call TrialCall) reply.Object {
	if !isProgram(call) {
		return nil
	}
	params, _ := reply.ParseObject(programOf(call).Params) // it is valid, or empty
	return params
}

func objectOf(params reply.Object) args.Object {
	t := reply.New(0).Raw("{")
	for _, param := range params {
		t.Key(param.Name).Raw(string(param.Value))
	}
	return t.End('}').Bytes()
}
