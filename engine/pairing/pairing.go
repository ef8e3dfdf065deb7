// Package pairing carries what was recorded on one model over to an edited copy of it, for a rerun.
// Objects are paired by name. Where that cannot be done it gives an error, since the numbers would reach other objects.
package pairing

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/noise"
	"github.com/mujoco-mcp/mujoco-mcp/engine/signals"
)

// Models is a model and an edited copy of it, with their joints and actuators paired.
type Models struct {
	original, edited *mujoco.Layout
	// joints and actuators give, for each id in the original, the id in the copy, or -1.
	joints, actuators []int
}

// New pairs the objects of two models. Both must outlive it.
func New(original, edited *mujoco.Layout) *Models {
	return &Models{
		original: original, edited: edited,
		joints:    pairUp(jointKeys(original), jointKeys(edited)),
		actuators: pairUp(actuatorKeys(original), actuatorKeys(edited)),
	}
}

func pairUp(original, edited []string) []int {
	ids := make(map[string]int, len(edited))
	for id, key := range edited {
		ids[key] = id + 1
	}
	paired := make([]int, len(original))
	for id, key := range original {
		paired[id] = ids[key] - 1
	}
	return paired
}

// keysOf gives each object a key that does not depend on its id: its name, or else a text such as "hinge in arm 0 of 2".
// That has the count, so if the copy has a third such hinge, none of them is paired.
func keysOf[T any](table *mujoco.Table[T], describe func(id int) string) []string {
	keys := slices.Clone(table.Names)
	alike := map[string][]int{}
	for _, id := range table.Unnamed {
		description := describe(id)
		alike[description] = append(alike[description], id)
	}
	for description, ids := range alike {
		for place, id := range ids {
			keys[id] = fmt.Sprintf("\x00%s %d of %d", description, place, len(ids))
		}
	}
	return keys
}

func isNamed[T any](table *mujoco.Table[T], id int) bool {
	_, unnamed := slices.BinarySearch(table.Unnamed, id)
	return !unnamed
}

// landmark is the name of a body, or of its nearest ancestor that has one.
func landmark(m *mujoco.Layout, body int) string {
	for !isNamed(&m.Bodies, body) && body > 0 {
		body = m.Bodies.Items[body].Parent
	}
	return m.Bodies.Names[body]
}

func jointKeys(m *mujoco.Layout) []string {
	return keysOf(&m.Joints, func(id int) string {
		joint := m.Joints.Items[id]
		return joint.Type + " in " + landmark(m, joint.Body)
	})
}

func actuatorKeys(m *mujoco.Layout) []string {
	joints := jointKeys(m)
	return keysOf(&m.Actuators, func(id int) string {
		actuator := m.Actuators.Items[id]
		if actuator.Joint < 0 {
			return actuator.Controls
		}
		return actuator.Controls + " on " + joints[actuator.Joint]
	})
}

// ChangedOrders are those in which the copy's vectors differ from the original's.
func (p *Models) ChangedOrders() (changed lookup.Orders) {
	original, edited := p.original, p.edited
	if !isUnmoved(p.actuators) || original.NU != edited.NU {
		changed |= lookup.ActuatorOrder
	}
	if !isUnmoved(p.joints) || original.NQ != edited.NQ || original.NV != edited.NV {
		changed |= lookup.JointOrder
	}
	return changed
}

func isUnmoved(paired []int) bool {
	for id, now := range paired {
		if id != now {
			return false
		}
	}
	return true
}

func errUnpaired(kind, name string) error {
	return fmt.Errorf("it gives a number to each %s of the recorded model, and this model has no %s like its %q",
		kind, kind, name)
}

// NamedCtrl gives a whole control vector of the original to the copy's actuators.
func (p *Models) NamedCtrl(vector []float64) (map[string]lookup.Inputs, error) {
	named := map[string]lookup.Inputs{}
	for id, actuator := range p.original.Actuators.Items {
		end := actuator.CtrlAdr + len(actuator.Ranges)
		if p.actuators[id] < 0 || len(vector) != p.original.NU {
			return nil, errUnpaired("actuator", p.original.Actuators.Names[id])
		}
		named[p.edited.Actuators.Names[p.actuators[id]]] = vector[actuator.CtrlAdr:end]
	}
	return named, nil
}

// NamedQpos gives a whole qpos of the original to the copy's joints.
func (p *Models) NamedQpos(qpos []float64) (map[string]lookup.Inputs, error) {
	named := map[string]lookup.Inputs{}
	for id, joint := range p.original.Joints.Items {
		if !p.hasJoint(id) || len(qpos) != p.original.NQ {
			return nil, errUnpaired("joint", p.original.Joints.Names[id])
		}
		size, _ := joint.Sizes()
		named[p.edited.Joints.Names[p.joints[id]]] = qpos[joint.QposAdr:][:size]
	}
	return named, nil
}

// Qvel puts a whole qvel of the original in the copy's order. Joints that the original lacks are at rest.
func (p *Models) Qvel(qvel []float64) ([]float64, error) {
	moved := make([]float64, p.edited.NV)
	for id, joint := range p.original.Joints.Items {
		if !p.hasJoint(id) || len(qvel) != p.original.NV {
			return nil, errUnpaired("joint", p.original.Joints.Names[id])
		}
		_, size := joint.Sizes()
		copy(moved[p.edited.Joints.Items[p.joints[id]].DofAdr:], qvel[joint.DofAdr:][:size])
	}
	return moved, nil
}

func (p *Models) hasJoint(id int) bool {
	return p.joints[id] >= 0 && p.edited.Joints.Items[p.joints[id]].Type == p.original.Joints.Items[id].Type
}

var indexedSignal = regexp.MustCompile(`^(\w+)\[ *(\d+) *\]$`)

// Signal names in the copy what a name means in the original, as "qpos.elbow" for "qpos[1]".
func (p *Models) Signal(name string) (string, error) {
	anyBody := func(name string) (int, error) { return lookup.ID(&p.original.Bodies, name) }
	original := signals.Finder{Model: p.original, MeasurableBody: anyBody}
	signal, err := original.Find(name)
	if err != nil || signal.Orders&p.ChangedOrders() == 0 {
		return name, nil // a wrong name is for the call to refuse
	}
	if parts := indexedSignal.FindStringSubmatch(name); parts != nil {
		whole, _ := original.Find(parts[1])
		if index, _ := strconv.Atoi(parts[2]); whole.RowLength == 0 {
			labelled := whole.Labels()[index]
			return labelled, p.CheckNames(labelled)
		}
	}
	return "", fmt.Errorf("the signal %q is a whole vector, and this model has its numbers %w", name, engine.ErrOtherOrder)
}

// CheckNames refuses a text that calls an unnamed object by its number, as "joint3", if the copy may give that to another.
func (p *Models) CheckNames(text string) error {
	original, edited := p.original, p.edited
	doubtful := slices.Concat(
		renumbered(&original.Joints, &edited.Joints, p.joints),
		renumbered(&original.Actuators, &edited.Actuators, p.actuators),
		renumbered(&original.Bodies, &edited.Bodies, nil),
		renumbered(&original.Geoms, &edited.Geoms, nil),
		renumbered(&original.Sites, &edited.Sites, nil),
		renumbered(&original.Sensors, &edited.Sensors, nil),
		renumbered(&original.Tendons, &edited.Tendons, nil),
		renumbered(&original.Equalities, &edited.Equalities, nil),
		renumbered(&original.Pairs, &edited.Pairs, nil),
		renumbered(&original.Flexes, &edited.Flexes, nil),
		renumbered(&original.Keyframes, &edited.Keyframes, nil),
	)
	for _, name := range doubtful {
		if strings.Contains(text, name) && regexp.MustCompile(`\b`+name+`\b`).MatchString(text) {
			return fmt.Errorf("%q stands for an object with no name, by its number in the recorded model, "+
				"and this model numbers them otherwise. Add new objects after it, or name it and record again", name)
		}
	}
	return nil
}

// renumbered lists the made-up names that may mean another object in the copy. Without paired, a name is
// safe only if the copy starts with the original's objects, and adds no unnamed one.
func renumbered[T any](original, edited *mujoco.Table[T], paired []int) (names []string) {
	isExtended := len(edited.Names) >= len(original.Names) && slices.Equal(original.Names, edited.Names[:len(original.Names)])
	if paired == nil && isExtended && slices.Equal(original.Unnamed, edited.Unnamed) {
		return nil
	}
	for _, id := range original.Unnamed {
		if paired == nil || paired[id] != id {
			names = append(names, original.Names[id])
		}
	}
	return names
}

// CheckKeyframe refuses a keyframe that is given by an index which the copy gives to another.
func (p *Models) CheckKeyframe(keyframe *lookup.Keyframe) error {
	was, wasErr := keyframe.Find(p.original)
	now, nowErr := keyframe.Find(p.edited)
	if wasErr != nil || nowErr != nil || was < 0 {
		return nil
	}
	if wasName, name := p.original.Keyframes.Names[was], p.edited.Keyframes.Names[now]; wasName != name {
		return fmt.Errorf("keyframe %d was %q in the recorded model, and is %q in this one; keep their order", was, wasName, name)
	}
	return nil
}

// CheckNoise refuses a config whose noise would be other draws in the copy. That is possible only before NoiseByName.
// Force noise does not count, since no trial reads it.
func (p *Models) CheckNoise(config *configs.Config, rules engine.Rules) error {
	if rules.NoiseByName {
		return nil
	}
	moved := slices.Concat(
		movedNoise(p, noise.Joints, config.JointNoiseStd, &p.original.Joints, &p.edited.Joints),
		movedNoise(p, noise.Sensors, config.SensorNoiseStd, &p.original.Sensors, &p.edited.Sensors),
	)
	if len(moved) == 0 {
		return nil
	}
	return fmt.Errorf("an earlier release recorded it, and drew the noise of %q by its number, which is another in this model. "+
		"Run the study again with this release, whose noise goes by name, and rerun that", slices.Min(moved))
}

func movedNoise[T any](p *Models, stream noise.Stream, stds map[string]float64, original, edited *mujoco.Table[T]) (names []string) {
	for name, std := range stds {
		was, wasFound := original.ID(name)
		now, found := edited.ID(name)
		if std == 0 || !wasFound || !found {
			continue
		}
		_, wasFirst := noise.Source(p.original, stream, was)
		if _, first := noise.Source(p.edited, stream, now); first != wasFirst {
			names = append(names, name)
		}
	}
	return names
}

// CheckState refuses to carry a whole state over unless each of its numbers keeps its meaning.
func (p *Models) CheckState() error {
	original, edited := p.original, p.edited
	isAlike := p.ChangedOrders() == 0 && slices.Equal(original.Bodies.Names, edited.Bodies.Names) &&
		slices.Equal(original.Equalities.Names, edited.Equalities.Names)
	if !isAlike {
		return errors.New("it starts from a saved state, and this model has other joints, actuators, bodies or equalities " +
			"than the recorded one, or lists them otherwise; rerun the run that reached that state")
	}
	return nil
}
