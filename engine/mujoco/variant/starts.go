package variant

// #include "variant.h"
import "C"

import (
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// The pos and quat of a free or a mocap body only say where it starts, and a keyframe may say otherwise.

// StartsAtItsPose reports whether a body's pos and quat only say where it starts, as for a free or a mocap body.
func (m *Model) StartsAtItsPose(body int) bool {
	return m.freeQpos(body) >= 0 || m.Bodies.Items[body].Mocap >= 0
}

// KeyframePlaces reports whether a keyframe gives a body its own "pos" or "quat".
func (m *Model) KeyframePlaces(key, body int, part string) bool {
	_, written := m.Original().keyframePose(key, body, part)
	return written
}

// freeQpos is where a free body's pose is in qpos, or -1 for any other body.
func (m *Model) freeQpos(body int) int {
	if joint := int(mem.At(m.c.body_jntadr, body)); joint >= 0 && m.Joints.Items[joint].Type == "free" {
		return m.Joints.Items[joint].QposAdr
	}
	return -1
}

// keyframePose is where a keyframe has the "pos" or the "quat" of a free or mocap body, and whether its XML gives that.
// Where that is not known, it counts as given if it differs from the model's start.
func (m *Model) keyframePose(key, body int, part string) (values []float64, written bool) {
	c, free, mocap := m.c, m.freeQpos(body), m.Bodies.Items[body].Mocap
	var given keyLengths
	if source := m.opened(); source != nil && key < len(source.keys) {
		given = source.keys[key]
	}
	switch {
	case free >= 0 && part == "pos":
		values, written = mem.Row(c.key_qpos, m.NQ, key)[free:][:3], given.qpos > free
	case free >= 0:
		values, written = mem.Row(c.key_qpos, m.NQ, key)[free+3:][:4], given.qpos > free+3
	case mocap >= 0 && part == "pos":
		values, written = mem.Row(c.key_mpos, 3, key*int(c.nmocap)+mocap), given.mpos > 3*mocap
	case mocap >= 0:
		values, written = mem.Row(c.key_mquat, 4, key*int(c.nmocap)+mocap), given.mquat > 4*mocap
	default:
		return nil, false
	}
	start := m.Original().bodyPose(body)
	return values, written || !slices.Equal(values, start.part(part))
}

// keyLengths counts the numbers that a keyframe's XML gives. MuJoCo fills in the rest from the model's start.
type keyLengths struct{ qpos, mpos, mquat int }

func lengthsOf(key *C.mjsKey) keyLengths {
	var qpos, mpos, mquat C.int
	C.mjs_getDouble(key.qpos, &qpos)
	C.mjs_getDouble(key.mpos, &mpos)
	C.mjs_getDouble(key.mquat, &mquat)
	return keyLengths{int(qpos), int(mpos), int(mquat)}
}
