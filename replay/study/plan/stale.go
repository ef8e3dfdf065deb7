package plan

import (
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// CheckExpressions refuses a rerun that changes a param and keeps what an expression made of the old value.
// A run records only the result, so it would show the new param and run under the old one's conditions.
func (p *Rerun) CheckExpressions(log *eventlog.Log) error {
	if p.changes == nil {
		return nil
	}
	written, err := templatesOf(log, p.ModelRun)
	for _, template := range written {
		dependents := template.Dependents()
		for _, name := range p.changes.ParamNames() {
			for _, place := range dependents[name] {
				if !p.changes.Replaces(place) {
					return fmt.Errorf("config: changes params.%s, and would keep what %s made of the old value for %s; give that expression here too",
						args.Clip(name), args.Clip(string(template.At(place))), args.Clip(place.String()))
				}
			}
		}
	}
	if errors.Is(err, eventlog.ErrNotFound) { // what has been pruned cannot be asked
		return nil
	}
	return err
}

// templatesOf lists those that gave a trial its config: its study's, and those of the reruns that led to it.
func templatesOf(log *eventlog.Log, run uint64) (written []configs.Template, err error) {
	first, err := log.Event(run)
	if err != nil || first.Trial == nil || first.Trial.Study.Open {
		return nil, err
	}
	rules, err := engine.RulesOf(first.Trial.Study.Rules)
	if err != nil || !rules.ConfigsHaveExpressions {
		return nil, err
	}
	event, err := log.Event(first.Start.Batch)
	if err != nil {
		return nil, err
	}
	text, err := log.Arguments(event)
	if err != nil {
		return nil, err
	}
	intent, err := DecodeIntent(event, text)
	if err != nil {
		return nil, err
	}
	if intent.Rerun != nil {
		if first.Trial.Reruns < run {
			written, err = templatesOf(log, first.Trial.Reruns)
		}
		if intent.Rerun.Config != nil {
			written = append(written, *intent.Rerun.Config)
		}
		return written, err
	}
	study, err := Trials(intent.Trials, text, content.Hash{}, Shard{}, rules)
	if err != nil {
		return nil, err
	}
	if event.Batch == nil || !study.Study.Has(first.Trial.Index) {
		return nil, &eventlog.Damage{Seq: run, Problem: "it is not one of the trials of its batch"}
	}
	study.conditions.lists = configs.ParseDrawn(event.Batch.Lists)
	template, err := study.conditions.ofTrial(first.Trial.Index)
	return []configs.Template{template}, err
}
