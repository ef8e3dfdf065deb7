package ik

// #include "shim.h"
import "C"

import (
	"math"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// chain is the joints that inverse kinematics moves to place a body.
type chain struct {
	joints []int
	// dofs is theirs, in order.
	dofs []int
	// narrowed has the limits of each joint whose servo cannot hold it over all of its range.
	narrowed map[int][2]float64
	// followers is empty, except in ReachByGeometry.
	followers []follower
}

func (m *model) chainOf(joints []int) chain {
	c := chain{joints: joints}
	for _, id := range joints {
		joint := m.Joints.Items[id]
		_, count := joint.Sizes()
		for i := range count {
			c.dofs = append(c.dofs, joint.DofAdr+i)
		}
	}
	return c
}

// jointsAbove lists the joints from the world to a body.
func (m *model) jointsAbove(body int) (joints []int) {
	for ; body != 0; body = m.Bodies.Items[body].Parent {
		first := int(mem.At(m.c.body_jntadr, body))
		for joint := first + int(mem.At(m.c.body_jntnum, body)) - 1; joint >= first; joint-- {
			joints = append(joints, joint)
		}
	}
	slices.Reverse(joints)
	return joints
}

// splitBase parts the joints above a body into a floating base, or -1, and the rest. A lone free joint is no base.
func (m *model) splitBase(joints []int) (base int, rest []int) {
	if len(joints) > 1 && m.Joints.Items[joints[0]].Type == "free" {
		return joints[0], joints[1:]
	}
	return -1, joints
}

// rangeOf is the positions that a hinge or a slide may take.
func rangeOf(j mujoco.Joint) (low, high float64) {
	if j.Range == nil || !j.Scalar() {
		return math.Inf(-1), math.Inf(1)
	}
	return j.Range[0], j.Range[1]
}

// limits is the positions to which the search may bring a hinge or a slide.
func (c *chain) limits(m *model, joint int) (low, high float64) {
	if limits, isNarrowed := c.narrowed[joint]; isNarrowed {
		return limits[0], limits[1]
	}
	return rangeOf(m.Joints.Items[joint])
}

// constrain brings the chain's joints within their limits, and its followers into line.
func (c *chain) constrain(m *model, qpos []float64) {
	for _, id := range c.joints {
		joint := m.Joints.Items[id]
		if joint.Scalar() {
			low, high := c.limits(m, id)
			qpos[joint.QposAdr] = min(max(qpos[joint.QposAdr], low), high)
		} else if joint.Range != nil {
			limitRotation(qpos[joint.QposAdr:][:4], joint.Range[1])
		}
	}
	for _, f := range c.followers {
		qpos[m.Joints.Items[f.joint].QposAdr], _ = f.at(m, qpos)
	}
}

func limitRotation(quat []float64, largest float64) {
	axis := make([]float64, 3)
	C.mju_quat2Vel(firstReal(axis), firstReal(quat), 1)
	if float64(C.mju_normalize3(firstReal(axis))) > largest {
		C.mju_axisAngle2Quat(firstReal(quat), firstReal(axis), C.mjtNum(largest))
	}
}

// move shifts the chain's joints by a number for each of its dofs. mj_integratePos would also round the other joints' quaternions.
func (c *chain) move(m *model, qpos, shift []float64) {
	for _, id := range c.joints {
		joint := m.Joints.Items[id]
		position := qpos[joint.QposAdr:]
		switch joint.Type {
		case "free":
			C.mju_addTo3(firstReal(position), firstReal(shift))
			C.mju_quatIntegrate(firstReal(position[3:]), firstReal(shift[3:]), 1)
		case "ball":
			C.mju_quatIntegrate(firstReal(position), firstReal(shift), 1)
		default:
			position[0] += shift[0]
		}
		_, count := joint.Sizes()
		shift = shift[count:]
	}
}

// copyPositions copies the chain's part of qpos.
func (c *chain) copyPositions(m *model, to, from []float64) {
	for _, id := range c.joints {
		joint := m.Joints.Items[id]
		count, _ := joint.Sizes()
		copy(to[joint.QposAdr:], from[joint.QposAdr:][:count])
	}
}

// gather returns the chain's part of a row of one of MuJoCo's sparse matrices. The chain's dofs must be sorted.
func (c *chain) gather(values *C.mjtNum, counts, starts, columns *C.int, line int) []float64 {
	part, first := make([]float64, len(c.dofs)), int(mem.At(starts, line))
	for i := first; i < first+int(mem.At(counts, line)); i++ {
		if place, found := slices.BinarySearch(c.dofs, int(mem.At(columns, i))); found {
			part[place] = float64(mem.At(values, i))
		}
	}
	return part
}
