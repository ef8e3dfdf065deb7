package compiler

import (
	"math"
	"strconv"
	"strings"
)

// This file reads a URDF's joint limits as ROS does, and starts each joint within them.

// interval is a range of positions.
type interval struct{ lower, upper float64 }

var unlimited = interval{math.Inf(-1), math.Inf(1)}

func (r *robot) readRanges() {
	free := map[*robotJoint]interval{}
	for _, joint := range r.joints {
		if joint.leader == nil {
			free[joint] = r.readRange(joint)
			joint.locked = free[joint].lower == free[joint].upper
		}
	}
	for _, joint := range r.joints {
		if joint.leader == nil {
			continue
		}
		// ROS places a follower by its <mimic> alone, so many files have limits there that would jam its leader.
		const leastTravel = 1e-6
		leader, _ := joint.drive()
		if both := joint.leaderWithin(r.readRange(joint), free[leader]); both.upper-both.lower > leastTravel {
			free[leader] = both
		} else if joint.dropRange() && !leader.locked {
			r.jamming = append(r.jamming, strconv.Quote(joint.name))
		}
	}
	// The nearest limit is also where a servo's first control, 0, holds the joint.
	for joint, within := range free {
		joint.ownStart = min(max(0, within.lower), within.upper)
	}
}

// readRange also writes the range out in full, since MuJoCo takes half of one for none.
func (r *robot) readRange(joint *robotJoint) interval {
	limit := joint.element.SelectElement("limit")
	if joint.kind == "planar" { // MuJoCo would limit the first of its three axes
		joint.dropRange()
	}
	if limit == nil || joint.kind != "revolute" && joint.kind != "prismatic" {
		return unlimited
	}
	end := func(name string) float64 {
		text := strings.TrimSpace(attribute(limit, name))
		if text == "" {
			limit.CreateAttr(name, "0")
		}
		position, _ := strconv.ParseFloat(text, 64) // MuJoCo has parsed it
		return position
	}
	if within := (interval{end("lower"), end("upper")}); within.lower <= within.upper {
		return within
	}
	r.reversed = append(r.reversed, strconv.Quote(joint.name))
	return unlimited
}

// dropRange reports whether the joint had a <limit>.
func (j *robotJoint) dropRange() bool {
	limit := j.element.SelectElement("limit")
	if limit != nil {
		limit.RemoveAttr("lower")
		limit.RemoveAttr("upper")
	}
	return limit != nil
}

// leaderWithin narrows the positions of the joint that drives j to those that keep j within its own range.
func (j *robotJoint) leaderWithin(own, leaders interval) interval {
	_, ratio := j.drive()
	offset := j.positionAt(0)
	if ratio == 0 {
		if own.lower < offset && offset < own.upper {
			return leaders
		}
		return interval{}
	}
	a, b := (own.lower-offset)/ratio, (own.upper-offset)/ratio
	return interval{max(leaders.lower, min(a, b)), min(leaders.upper, max(a, b))}
}

// positionAt is where j stands when the joint that drives it is at a position.
func (j *robotJoint) positionAt(leaders float64) float64 {
	if j.leader == nil {
		return leaders
	}
	return j.offset + float64(j.multiplier*j.leader.positionAt(leaders)) // the conversion forbids a fused multiply-add
}

// start is where the joint stands before the first step.
func (j *robotJoint) start() float64 {
	leader, _ := j.drive()
	return j.positionAt(leader.ownStart)
}
