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

// takeDrawnParams moves the params that hold a distribution from the calls to a template, which is nil if there are none.
// They then draw as they would in the config.
func (p *Plan) takeDrawnParams() (*configs.Template, error) {
	var drawn reply.Object
	for i, call := range p.Calls {
		for _, param := range paramsOf(call) {
			template, err := paramsTemplate(reply.Object{param})
			if err != nil {
				return nil, fmt.Errorf("calls[%d].arguments: %w", i, err)
			}
			if _, draws, _ := template.Draw(); len(draws) > 0 && drawn.Get(param.Name) == nil {
				drawn = append(drawn, param)
			}
		}
	}
	if len(drawn) == 0 {
		return nil, nil
	}
	var names []string
	for _, param := range drawn {
		differs := func(call TrialCall) bool {
			own := paramsOf(call).Get(param.Name)
			return own != nil && !reply.Equal(own, param.Value)
		}
		if slices.ContainsFunc(p.Calls, differs) {
			return nil, fmt.Errorf("params.%s is drawn once for a trial, so its calls must agree on it; or give each another name",
				args.Clip(param.Name))
		}
		names = append(names, param.Name)
	}
	if err := p.dropParams(names); err != nil {
		return nil, err
	}
	return paramsTemplate(drawn)
}

// dropParams takes some names out of each program's own params.
func (p *Plan) dropParams(names []string) error {
	for i, call := range p.Calls {
		own := paramsOf(call)
		kept := slices.DeleteFunc(slices.Clone(own), func(param reply.Member) bool { return slices.Contains(names, param.Name) })
		if len(kept) == len(own) {
			continue
		}
		changed, err := recordedCall(calls.RunProgram, configs.MergeObjects(call.Arguments, underParams(kept)))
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

func paramsTemplate(params reply.Object) (*configs.Template, error) {
	template := &configs.Template{}
	return template, template.ReadObject(underParams(params))
}

// underParams writes {"params": {...}}.
func underParams(params reply.Object) []byte {
	t := reply.New(0).Raw("{").Key("params").Raw("{")
	for _, param := range params {
		t.Key(param.Name).Raw(string(param.Value))
	}
	return t.End('}').End('}').Bytes()
}
