package configs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/engine/set"
)

// The parts that can be placed are "joint:NAME", "mocap:NAME", and "qpos" for every joint.
const (
	JointPart  = "joint:"
	MocapPart  = "mocap:"
	EveryJoint = "qpos"
)

const keyframeKey = "keyframe"

// Placement is a setting that only says where something starts. It stops being true once a command has placed that elsewhere.
type Placement struct {
	// Key and Value are as in Compare.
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
	isJoint := func(part string) bool { return part == EveryJoint || strings.HasPrefix(part, JointPart) }
	return slices.ContainsFunc(p.parts, func(part string) bool {
		return part == moved || (part == EveryJoint || moved == EveryJoint) && isJoint(part) && isJoint(moved)
	})
}

// Placements lists those in the config's keyframe, joint and mocap keys.
func (c Config) Placements() (placements []Placement) {
	starts := Config{Keyframe: c.Keyframe, JointOffsets: c.JointOffsets, JointNoiseStd: c.JointNoiseStd, Mocap: c.Mocap}
	for _, setting := range Compare(Config{}, starts) {
		key, name, _ := strings.Cut(setting.Key, ".")
		part := JointPart + name
		switch key {
		case keyframeKey:
			part = EveryJoint
		case "mocap":
			part = MocapPart + name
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
func (c Config) PlacementsOfSet(m *variant.Model, keyframe *lookup.Keyframe) (placements []Placement) {
	key, unknown := cmp.Or(keyframe, c.Keyframe).Find(&m.Layout)
	for _, setting := range Compare(Config{}, Config{Set: c.Set}) {
		placement := Placement{Key: setting.Key, Value: setting.B}
		for _, start := range set.Starts(m, strings.TrimPrefix(setting.Key, "set.")) {
			byMocap := gives(c.Mocap[m.Bodies.Names[start.Body]], start.Part)
			byKeyframe := unknown == nil && key >= 0 && m.KeyframePlaces(key, start.Body, start.Part)
			placement.Overruled = placement.Overruled || byMocap || byKeyframe
			placement.parts = append(placement.parts, partOf(m, start.Body))
		}
		if placement.parts != nil {
			placements = append(placements, placement)
		}
	}
	return placements
}

// partOf names what places a free or a mocap body.
func partOf(m *variant.Model, body int) string {
	for id, joint := range m.Joints.Items {
		if joint.Body == body {
			return JointPart + m.Joints.Names[id]
		}
	}
	return MocapPart + m.Bodies.Names[body]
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
