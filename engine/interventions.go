package engine

import (
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/tape"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// Interventions is what a run did to the simulation other than through its actuators. They replay as well as honest
// physics does, so only a list of them shows that a part was put in place, and not driven there. Each list is sorted.
//
// It is a tape.Sink, which takes a program's edits and forces.
type Interventions struct {
	// State names what was overwritten, Forces the bodies that were pushed, and Scene the mocap bodies that were placed.
	// A recorded script's have the names of its fields, and only it can change the Model.
	State, Forces, Scene, Model []string
	// SawSteps says that a tape had some. Format 2 did not count those of a program that failed.
	SawSteps bool
}

// AddCommand takes any command but a script.
func (v *Interventions) AddCommand(command Command) {
	v.AddMoved(Moved(nil, command))
	switch c := command.(type) {
	case *SetState:
		if c.Qvel != nil {
			v.State = withPart(v.State, partQvel)
		}
		if c.Time != nil {
			v.State = withPart(v.State, partTime)
		}
		for name := range c.Equalities {
			v.State = withPart(v.State, partEquality+":"+name)
		}
	case *Step:
		v.addForces(c.Forces, c.Segments)
	case *StepGuarded:
		v.addForces(c.Forces, c.Segments)
	case *Playback:
		for _, span := range c.Spans {
			if span.Push != nil {
				v.Forces = withPart(v.Forces, span.Push.Body)
			}
		}
	}
}

func (v *Interventions) addForces(forces Forces, segments []Segment) {
	for body, wrench := range forces {
		v.addPush(body, wrench)
	}
	for _, segment := range segments {
		v.addForces(segment.Forces, nil)
	}
}

func (v *Interventions) addPush(on string, wrench []float64) {
	if slices.ContainsFunc(wrench, func(value float64) bool { return value != 0 }) {
		v.Forces = withPart(v.Forces, on)
	}
}

// AddMoved takes parts as Moved names them.
func (v *Interventions) AddMoved(parts []string) {
	for _, part := range parts {
		if body, isMocap := strings.CutPrefix(part, configs.MocapPart); isMocap {
			v.Scene = withPart(v.Scene, body)
		} else {
			v.State = withPart(v.State, part)
		}
	}
}

// Begin implements tape.Sink.
func (v *Interventions) Begin(_ tape.Names, every int64) int64 { return every }

// Add implements tape.Sink. A tape does not say which mocap bodies a step moves, so those come from AddMoved.
func (v *Interventions) Add(op *tape.Op) error {
	if v.SawSteps = v.SawSteps || op.Steps > 0; op.Kind == tape.Edit {
		edit, err := editOn(op)
		if err == nil {
			v.AddCommand(edit)
		}
		return err
	}
	for _, part := range op.Parts {
		if part.Name == partForce {
			v.addPush(part.Of, part.Values)
		}
	}
	return nil
}

// AddWrites takes a recorded script's.
func (v *Interventions) AddWrites(writes []content.Write) {
	for _, write := range writes {
		list := &v.State
		switch {
		case strings.HasPrefix(write.Field, "model."):
			list = &v.Model
		case strings.HasPrefix(write.Field, "data.mocap_"):
			list = &v.Scene
		case isAppliedForce(write.Field):
			list = &v.Forces
		}
		*list = withPart(*list, write.Field)
	}
}

// AddStart takes the state in which a recorded script took its first step. A force that it had applied by then stays on.
func (v *Interventions) AddStart(start *Checkpoint) {
	values := start.Physics.Integration
	for _, component := range start.Layout.Components {
		size := min(max(component.Size, 0), len(values))
		if isAppliedForce(component.Name) {
			v.addPush("data."+component.Name, values[:size])
		}
		values = values[size:]
	}
}

// isAppliedForce holds for qfrc_applied and xfrc_applied.
func isAppliedForce(field string) bool { return strings.HasSuffix(field, "frc_applied") }
