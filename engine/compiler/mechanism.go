package compiler

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/mjspec"
)

// This file adds to a parsed URDF what MuJoCo's parser drops or a URDF cannot say.

// floatingJoint is the name of the joint that floating_base adds.
const floatingJoint = "floating_base"

func (r *robot) complete(spec *mjspec.Spec, actuators string) error {
	r.excludeAdjacentLinks(spec)
	r.hideColliders(spec)
	if r.rules >= urdfMassesAndLimits {
		r.turnInertias(spec)
	}
	errs := []error{r.excludeDeclaredPairs(spec)}
	for _, joint := range r.joints {
		if joint.leader != nil || joint.ownStart != 0 {
			spec.StartAt(joint.name, joint.start())
		}
		if joint.locked {
			spec.Lock(joint.name, joint.ownStart)
		}
		if joint.leader != nil {
			errs = append(errs, spec.Couple(joint.name, joint.leader.name, joint.multiplier))
		} else if actuators != "" {
			errs = append(errs, r.addActuators(spec, joint, actuators))
		}
	}
	return errors.Join(errs...)
}

func (r *robot) addActuators(spec *mjspec.Spec, joint *robotJoint, kind string) error {
	add, axes := spec.AddMotor, r.drivenAxes(joint)
	if kind == PositionActuators {
		add = spec.AddServo
	}
	for _, axis := range axes {
		spec.CopyEffort(axis, axes[0]) // MuJoCo gives a planar joint's effort to its first axis only
		if err := add(axis); err != nil {
			return err
		}
		if r.rules >= urdfMassesAndLimits {
			spec.LeaveLimitsToActuator(axis)
		}
	}
	return nil
}

func (r *robot) has(link, element string) bool { return r.links[link].SelectElement(element) != nil }

// excludeAdjacentLinks does for the fixed base what MuJoCo does only for a parent that moves.
func (r *robot) excludeAdjacentLinks(spec *mjspec.Spec) {
	if attribute(r.settings.Parent().FindElement("./option/flag"), "filterparent") == "disable" {
		return
	}
	for _, joint := range r.joints {
		if joint.kind == "fixed" || joint.kind == "floating" || !r.isFixed(joint.parent) {
			continue
		}
		for _, parent := range r.nearestColliders(joint.parent, nil) {
			for _, child := range r.nearestColliders(joint.child, nil) {
				spec.Exclude(parent, child)
			}
		}
	}
}

// excludeDeclaredPairs honours MJCF's <contact><exclude>, without which a URDF has no cure for links that overlap.
func (r *robot) excludeDeclaredPairs(spec *mjspec.Spec) error {
	for _, pair := range r.settings.Parent().FindElements("./contact/exclude") {
		link1, link2 := attribute(pair, "body1"), attribute(pair, "body2")
		if r.links[link1] == nil || r.links[link2] == nil {
			return fmt.Errorf("an <exclude> needs two links as body1 and body2, and has %q and %q",
				args.Clip(link1), args.Clip(link2))
		}
		spec.Exclude(link1, link2)
	}
	return nil
}

func (r *robot) isFixed(link string) bool {
	above := r.jointAbove(link)
	return above == nil || above.kind == "fixed" && r.isFixed(above.parent)
}

// nearestColliders is link itself, or if that is only a frame, the nearest links fixed to it that can collide.
func (r *robot) nearestColliders(link string, cameBy *robotJoint) (links []string) {
	if r.has(link, "collision") {
		return []string{link}
	}
	for _, joint := range r.joints {
		switch {
		case joint.kind != "fixed" || joint == cameBy:
		case joint.parent == link:
			links = append(links, r.nearestColliders(joint.child, joint)...)
		case joint.child == link && joint.parent != worldLink: // what else is fixed to the world is the robot's surroundings
			links = append(links, r.nearestColliders(joint.parent, joint)...)
		}
	}
	return links
}

// hideColliders leaves a link's visuals to be seen, unless groups decide its inertia.
func (r *robot) hideColliders(spec *mjspec.Spec) {
	if r.settings.SelectAttr("inertiagrouprange") != nil {
		return
	}
	for link := range r.links {
		if r.has(link, "visual") {
			spec.HideColliders(link)
		}
	}
}

// float frees the root link, or the link that is fixed to a link named "world".
func (r *robot) float(spec *mjspec.Spec) error {
	if r.hasFloatingJoint() {
		return nil
	}
	var bases []string
	for link := range r.links {
		above := r.jointAbove(link)
		if link != worldLink && (above == nil || above.parent == worldLink && above.kind == "fixed") {
			bases = append(bases, link)
		}
	}
	if len(bases) != 1 {
		slices.Sort(bases)
		return fmt.Errorf("floating_base needs exactly one link that is fixed to the world, and there are %d (%s); "+
			`give the base a joint of type "floating" instead`, len(bases), args.List(bases))
	}
	return spec.AddFreeJoint(bases[0], floatingJoint)
}
