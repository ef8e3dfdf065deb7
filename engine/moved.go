package engine

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
)

// Moved adds to a sorted list the parts that a command places, as opposed to those that the physics moves.
func Moved(parts []string, command Command) []string {
	switch c := command.(type) {
	case *SetState:
		if c.Qpos != nil {
			parts = withPart(parts, configs.EveryJoint)
		}
		for name := range c.Joints {
			parts = withPart(parts, configs.JointPart+name)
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
		parts = withPart(parts, configs.MocapPart+name)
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
