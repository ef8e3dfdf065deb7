package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/pairing"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// This file keeps a rerun on an edited model the same experiment.

// MoveTo makes the plan one for a model, which may be an edited copy of the old runs'. Vectors in the calls
// are written again by name. It refuses what would reach other objects there, and cannot be written so.
func (p *Rerun) MoveTo(ctx context.Context, old *replay.Replayer, model *engine.Model) error {
	first, err := old.Log.Event(p.ModelRun)
	if err != nil || first.Start.Model == model.Hash {
		return err
	}
	original, err := old.Model(ctx, first)
	if err != nil {
		return err
	}
	defer original.Release()
	edition := pairing.New(&original.Layout, &model.Layout)
	if err := p.checkStarts(edition); err != nil {
		return fmt.Errorf("the rerun would be another experiment: %w", err)
	}
	for i, call := range p.Calls {
		switch {
		case !isProgram(call):
			p.Calls[i], err = moveCall(edition, call)
		case !p.hasNewProgram:
			var text string
			if text, err = textOf(old.Log, call); err == nil {
				p.Calls[i].UnknownOrders, err = edition.ChangedOrders(), edition.CheckNames(text)
			}
		}
		if err != nil {
			return fmt.Errorf("the rerun would be another experiment: calls[%d]: %w", i, err)
		}
	}
	return nil
}

// IsMovedByName reports whether MoveTo had a part in the trial of a rerun that first starts.
// Releases before version 3 of the rules repeated calls as they were, on any model.
func IsMovedByName(log *eventlog.Log, first *eventlog.Event) (bool, error) {
	old, err := log.Event(first.Trial.Reruns)
	if err != nil || old.Start == nil || old.Start.Model == first.Start.Model {
		return false, err
	}
	build, err := record.RecordedBuild(log, first.Build)
	return err == nil && build.Rules >= 3, err
}

func (p *Rerun) checkStarts(edition *pairing.Models) error {
	if p.fork != nil {
		if err := edition.CheckState(); err != nil {
			return err
		}
	}
	for _, index := range p.Indexes {
		setup, err := p.recordedSetup(index)
		if err == nil {
			config := &setup.Config
			config.Metadata = nil
			err = cmp.Or(edition.CheckNames(string(config.JSON())), edition.CheckKeyframe(config.Keyframe),
				edition.CheckNoise(config, *setup.Rules))
		}
		if err != nil {
			return fmt.Errorf("run %d: %w", setup.Reruns, err)
		}
	}
	return nil
}

// movedArguments are those that take the place of a call's own. The zero value changes none.
type movedArguments struct {
	Ctrl     map[string]lookup.Inputs `json:"ctrl,omitzero"`
	Segments []movedSegment           `json:"segments,omitzero"`
	Until    []movedUntil             `json:"until,omitzero"`
	// Qpos is null once Joints has its numbers.
	Qpos   args.Object              `json:"qpos,omitzero"`
	Joints map[string]lookup.Inputs `json:"joints,omitzero"`
	Qvel   []float64                `json:"qvel,omitzero"`
}

type movedSegment struct {
	NSteps int                      `json:"nsteps"`
	Ctrl   map[string]lookup.Inputs `json:"ctrl,omitzero"`
	Ramp   bool                     `json:"ramp,omitzero"`
	Forces engine.Forces            `json:"forces,omitzero"`
	Mocap  engine.Poses             `json:"mocap,omitzero"`
}

type movedUntil struct {
	Signal string   `json:"signal"`
	Above  *float64 `json:"above,omitzero"`
	Below  *float64 `json:"below,omitzero"`
	Name   string   `json:"name,omitzero"`
}

// mover rewrites one call, and keeps its first error.
type mover struct {
	edition *pairing.Models
	movedArguments
	err error
}

func moveCall(edition *pairing.Models, call TrialCall) (TrialCall, error) {
	m := &mover{edition: edition, err: edition.CheckNames(string(call.Arguments))}
	switch command := call.Command.(type) {
	case *engine.Reset:
		m.note(edition.CheckKeyframe(command.Keyframe))
	case *engine.SetCtrl:
		m.Ctrl = m.namedCtrl(command.Ctrl)
	case *engine.Step:
		m.moveMotion(command.Ctrl, command.Segments, command.Until)
	case *engine.StepGuarded:
		m.moveMotion(command.Ctrl, command.Segments, command.Until)
	case *engine.SetState:
		m.moveState(command)
	}
	if m.err != nil || edition.ChangedOrders() == 0 {
		return call, m.err
	}
	changes, err := json.Marshal(m.movedArguments, json.Deterministic(true))
	if err != nil {
		return call, err
	}
	return recordedCall(calls.Find(call.Tool), configs.MergeObjects(call.Arguments, changes))
}

func (m *mover) note(err error) { m.err = cmp.Or(m.err, err) }

func (m *mover) namedCtrl(ctrl engine.Ctrl) map[string]lookup.Inputs {
	if ctrl.Vector == nil {
		return ctrl.Named
	}
	named, err := m.edition.NamedCtrl(ctrl.Vector)
	m.note(err)
	return named
}

func (m *mover) moveMotion(ctrl engine.Ctrl, segments []engine.Segment, conditions []engine.Until) {
	m.Ctrl = m.namedCtrl(ctrl)
	for _, s := range segments {
		m.Segments = append(m.Segments, movedSegment{s.NSteps, m.namedCtrl(s.Ctrl), s.Ramp, s.Forces, s.Mocap})
	}
	for _, until := range conditions {
		signal, err := m.edition.Signal(until.Signal)
		m.note(err)
		m.Until = append(m.Until, movedUntil{signal, until.Above, until.Below, until.Name})
	}
}

func (m *mover) moveState(command *engine.SetState) {
	var err error
	m.Ctrl = m.namedCtrl(command.Ctrl)
	if command.Qvel != nil {
		m.Qvel, err = m.edition.Qvel(command.Qvel)
		m.note(err)
	}
	if command.Qpos == nil {
		return
	}
	if m.Joints, err = m.edition.NamedQpos(command.Qpos); err == nil {
		m.Qpos = args.Object("null")
		maps.Copy(m.Joints, command.Joints)
	}
	m.note(err)
}
