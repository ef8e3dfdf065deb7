package engine

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// Edition is a model beside an edited copy of it. It carries what was written for the original over to the copy,
// by name. Where that cannot be done, it gives an error, since the numbers would reach other objects.
type Edition struct {
	original, edited *Model
	// joints and actuators give, for each id in the original, the id in the copy, or -1.
	joints, actuators []int
}

// NewEdition pairs the objects of two models. Both must outlive it.
func NewEdition(original, edited *Model) *Edition {
	return &Edition{
		original: original, edited: edited,
		joints:    pairUp(original.jointKeys(), edited.jointKeys()),
		actuators: pairUp(original.actuatorKeys(), edited.actuatorKeys()),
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

// keysOf identifies each object apart from its id. One with no name is told by its description and by its
// place among those with that description. Their count is in the key, so that adding one pairs none of them.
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
func (m *Model) landmark(body int) string {
	for !isNamed(&m.Bodies, body) && body > 0 {
		body = m.Bodies.Items[body].Parent
	}
	return m.Bodies.Names[body]
}

func (m *Model) jointKeys() []string {
	return keysOf(&m.Joints, func(id int) string {
		joint := m.Joints.Items[id]
		return joint.Type + " in " + m.landmark(joint.Body)
	})
}

func (m *Model) actuatorKeys() []string {
	joints := m.jointKeys()
	return keysOf(&m.Actuators, func(id int) string {
		actuator := m.Actuators.Items[id]
		if actuator.Joint < 0 {
			return actuator.Controls
		}
		return actuator.Controls + " on " + joints[actuator.Joint]
	})
}

// ChangedOrders are those in which the copy's vectors differ from the original's.
func (e *Edition) ChangedOrders() (changed Orders) {
	original, edited := e.original, e.edited
	if !isUnmoved(e.actuators) || original.NU != edited.NU {
		changed |= ActuatorOrder
	}
	if !isUnmoved(e.joints) || original.NQ != edited.NQ || original.NV != edited.NV {
		changed |= JointOrder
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
func (e *Edition) NamedCtrl(vector []float64) (map[string]Inputs, error) {
	named := map[string]Inputs{}
	for id, actuator := range e.original.Actuators.Items {
		end := actuator.CtrlAdr + len(actuator.Ranges)
		if e.actuators[id] < 0 || len(vector) != e.original.NU {
			return nil, errUnpaired("actuator", e.original.Actuators.Names[id])
		}
		named[e.edited.Actuators.Names[e.actuators[id]]] = vector[actuator.CtrlAdr:end]
	}
	return named, nil
}

// NamedQpos gives a whole qpos of the original to the copy's joints.
func (e *Edition) NamedQpos(qpos []float64) (map[string]Inputs, error) {
	named := map[string]Inputs{}
	for id, joint := range e.original.Joints.Items {
		if !e.hasJoint(id) || len(qpos) != e.original.NQ {
			return nil, errUnpaired("joint", e.original.Joints.Names[id])
		}
		size, _ := joint.Sizes()
		named[e.edited.Joints.Names[e.joints[id]]] = qpos[joint.QposAdr:][:size]
	}
	return named, nil
}

// Qvel puts a whole qvel of the original in the copy's order. Joints that the original lacks are at rest.
func (e *Edition) Qvel(qvel []float64) ([]float64, error) {
	moved := make([]float64, e.edited.NV)
	for id, joint := range e.original.Joints.Items {
		if !e.hasJoint(id) || len(qvel) != e.original.NV {
			return nil, errUnpaired("joint", e.original.Joints.Names[id])
		}
		_, size := joint.Sizes()
		copy(moved[e.edited.Joints.Items[e.joints[id]].DofAdr:], qvel[joint.DofAdr:][:size])
	}
	return moved, nil
}

func (e *Edition) hasJoint(id int) bool {
	return e.joints[id] >= 0 && e.edited.Joints.Items[e.joints[id]].Type == e.original.Joints.Items[id].Type
}

var indexedSignal = regexp.MustCompile(`^(\w+)\[ *(\d+) *\]$`)

// Signal names in the copy what a name means in the original, as "qpos.elbow" for "qpos[1]".
func (e *Edition) Signal(name string) (string, error) {
	original := &Sim{Model: e.original}
	signal, err := original.parseSignal(name)
	if err != nil || signal.orders&e.ChangedOrders() == 0 {
		return name, nil // a wrong name is for the call to refuse
	}
	if parts := indexedSignal.FindStringSubmatch(name); parts != nil {
		whole, _ := original.parseSignal(parts[1])
		if index, _ := strconv.Atoi(parts[2]); whole.labels != nil {
			labelled := parts[1] + "." + whole.labels()[index]
			return labelled, e.CheckNames(labelled)
		}
	}
	return "", fmt.Errorf("the signal %q is a whole vector, and this model has its numbers %w", name, ErrOtherOrder)
}

// CheckNames refuses a text that calls an unnamed object by its number, as "joint3", if the copy may give that to another.
func (e *Edition) CheckNames(text string) error {
	original, edited := e.original, e.edited
	doubtful := slices.Concat(
		renumbered(&original.Joints, &edited.Joints, e.joints),
		renumbered(&original.Actuators, &edited.Actuators, e.actuators),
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
func (e *Edition) CheckKeyframe(keyframe *Keyframe) error {
	was, wasErr := keyframe.find(e.original)
	now, nowErr := keyframe.find(e.edited)
	if wasErr != nil || nowErr != nil || was < 0 {
		return nil
	}
	if wasName, name := e.original.Keyframes.Names[was], e.edited.Keyframes.Names[now]; wasName != name {
		return fmt.Errorf("keyframe %d was %q in the recorded model, and is %q in this one; keep their order", was, wasName, name)
	}
	return nil
}

// CheckNoise refuses a config whose noise would be other draws in the copy. That is possible only before NoiseByName.
// Force noise does not count, since no trial reads it.
func (e *Edition) CheckNoise(config *Config, rules Rules) error {
	if rules.NoiseByName {
		return nil
	}
	moved := slices.Concat(
		movedNoise(e, jointNoise, config.JointNoiseStd, &e.original.Joints, &e.edited.Joints),
		movedNoise(e, sensorNoise, config.SensorNoiseStd, &e.original.Sensors, &e.edited.Sensors),
	)
	if len(moved) == 0 {
		return nil
	}
	return fmt.Errorf("an earlier release recorded it, and drew the noise of %q by its number, which is another in this model. "+
		"Run the study again with this release, whose noise goes by name, and rerun that", slices.Min(moved))
}

func movedNoise[T any](e *Edition, stream noiseStream, stds map[string]float64, original, edited *mujoco.Table[T]) (names []string) {
	for name, std := range stds {
		was, wasFound := original.ID(name)
		now, found := edited.ID(name)
		if std == 0 || !wasFound || !found {
			continue
		}
		_, wasFirst := e.original.noiseSource(stream, was)
		if _, first := e.edited.noiseSource(stream, now); first != wasFirst {
			names = append(names, name)
		}
	}
	return names
}

// CheckState refuses to carry a whole state over unless each of its numbers keeps its meaning.
func (e *Edition) CheckState() error {
	original, edited := e.original, e.edited
	isAlike := e.ChangedOrders() == 0 && slices.Equal(original.Bodies.Names, edited.Bodies.Names) &&
		slices.Equal(original.Equalities.Names, edited.Equalities.Names)
	if !isAlike {
		return errors.New("it starts from a saved state, and this model has other joints, actuators, bodies or equalities " +
			"than the recorded one, or lists them otherwise; rerun the run that reached that state")
	}
	return nil
}
