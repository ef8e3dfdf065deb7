package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
)

// Some settings only say where something starts, and stop being true once a command has placed it elsewhere.
// The parts that can be placed are "joint:NAME", "mocap:NAME", and "qpos" for every joint.
const (
	jointPart   = "joint:"
	mocapPart   = "mocap:"
	everyJoint  = "qpos"
	keyframeKey = "keyframe"
)

// Placement is one such setting.
type Placement struct {
	// Key and Value are as in ConfigChanges.
	Key   string
	Value jsontext.Value
	// Overruled says that it has no effect even on the start.
	Overruled bool
	parts     []string
}

// IsKeyframe reports whether it is the config's keyframe.
func (p Placement) IsKeyframe() bool { return p.Key == keyframeKey }

// IsShift reports whether it is a joint's offset or noise.
func (p Placement) IsShift() bool { return strings.HasPrefix(p.Key, "joint_") }

// Places reports whether moving a part undoes it.
func (p Placement) Places(moved string) bool {
	isJoint := func(part string) bool { return part == everyJoint || strings.HasPrefix(part, jointPart) }
	return slices.ContainsFunc(p.parts, func(part string) bool {
		return part == moved || (part == everyJoint || moved == everyJoint) && isJoint(part) && isJoint(moved)
	})
}

// Placements lists those of the config's own keys. PlacementsOfSet has the others.
func (c Config) Placements() (placements []Placement) {
	starts := Config{Keyframe: c.Keyframe, JointOffsets: c.JointOffsets, JointNoiseStd: c.JointNoiseStd, Mocap: c.Mocap}
	for _, setting := range ConfigChanges(Config{}, starts) {
		key, name, _ := strings.Cut(setting.Key, ".")
		part := jointPart + name
		switch key {
		case keyframeKey:
			part = everyJoint
		case "mocap":
			part = mocapPart + name
		}
		placements = append(placements, Placement{Key: setting.Key, Value: setting.B, parts: []string{part}})
	}
	return placements
}

func setsPose(path string) bool {
	return strings.HasPrefix(path, "body:") && (strings.HasSuffix(path, ".pos") || strings.HasSuffix(path, ".quat"))
}

// SetsPoses reports whether the config's set gives any body's pose, which for some is only where they start.
func (c Config) SetsPoses() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(c.Set)), setsPose)
}

// PlacementsOfSet lists the poses of free and mocap bodies in a config's set.
// keyframe, if not nil, takes the place of the config's.
func (m *Model) PlacementsOfSet(c Config, keyframe *lookup.Keyframe) (placements []Placement) {
	key, unknown := cmp.Or(keyframe, c.Keyframe).Find(&m.Layout)
	for _, setting := range ConfigChanges(Config{}, Config{Set: c.Set}) {
		placement := Placement{Key: setting.Key, Value: setting.B}
		named, _ := m.parametersAt(strings.TrimPrefix(setting.Key, "set.")) // a path that names nothing places nothing
		for _, p := range slices.DeleteFunc(named, func(p parameter) bool { return !isStart(m, p) }) {
			pose := c.Mocap[m.Bodies.Names[p.id]]
			byMocap := p.field.Name == "pos" && pose.Pos != nil || p.field.Name == "quat" && pose.Quat != nil
			byKeyframe := unknown == nil && key >= 0 && m.KeyframePlaces(key, p.id, p.field.Name)
			placement.Overruled = placement.Overruled || byMocap || byKeyframe
			placement.parts = append(placement.parts, m.partOf(p.id))
		}
		if placement.parts != nil {
			placements = append(placements, placement)
		}
	}
	return placements
}

// partOf names what places a free or a mocap body.
func (m *Model) partOf(body int) string {
	for id, joint := range m.Joints.Items {
		if joint.Body == body {
			return jointPart + m.Joints.Names[id]
		}
	}
	return mocapPart + m.Bodies.Names[body]
}

// Without returns the config with one of its placements left out.
func (c Config) Without(p Placement) Config {
	switch key, name, _ := strings.Cut(p.Key, "."); key {
	case keyframeKey:
		c.Keyframe = nil
	case "joint_offsets":
		c.JointOffsets = without(c.JointOffsets, name)
	case "joint_noise_std":
		c.JointNoiseStd = without(c.JointNoiseStd, name)
	case "mocap":
		c.Mocap = without(c.Mocap, name)
	case "set":
		c.Set = without(c.Set, name)
	}
	return c
}

func without[M ~map[string]V, V any](settings M, name string) M {
	rest := maps.Clone(settings)
	delete(rest, name)
	return rest
}

// Moved adds to a sorted list the parts that a command places, as opposed to those that the physics moves.
func Moved(parts []string, command Command) []string {
	switch c := command.(type) {
	case *SetState:
		if c.Qpos != nil {
			parts = withPart(parts, everyJoint)
		}
		for name := range c.Joints {
			parts = withPart(parts, jointPart+name)
		}
		return withPoses(parts, c.Mocap, nil)
	case *Step:
		return withPoses(parts, c.Mocap, c.Segments)
	case *StepGuarded:
		return withPoses(parts, c.Mocap, c.Segments)
	}
	return parts
}

func withPoses(parts []string, poses Poses, segments []Segment) []string {
	for name := range poses {
		parts = withPart(parts, mocapPart+name)
	}
	for _, segment := range segments {
		parts = withPoses(parts, segment.Mocap, nil)
	}
	return parts
}

func withPart(parts []string, part string) []string {
	if i, found := slices.BinarySearch(parts, part); !found {
		return slices.Insert(parts, i, part)
	}
	return parts
}
