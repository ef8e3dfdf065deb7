package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

const worldLink = "world"

// robot is a URDF, edited so that MuJoCo reads it as ROS would. Settings in its <mujoco> element are left as they are.
type robot struct {
	// rules is the recipe's URDFRules.
	rules    int
	document *etree.Document
	root     *etree.Element
	// settings is the <compiler> in <mujoco>.
	settings *etree.Element
	links    map[string]*etree.Element
	joints   []*robotJoint
	// leftOut names the visuals that are not shown, each with the reason.
	leftOut []string
	// evenedOut names the links whose inertia no body can have.
	evenedOut []string
	// badMimics names the joints that mimic one that cannot lead them.
	badMimics []string
	// weighed names the links whose mass is that of their shapes.
	weighed []string
	// reversed and jamming name the joints whose range is ignored: its lower end is the higher, or its <mimic> cannot move in it.
	reversed, jamming []string
}

type robotJoint struct {
	element                   *etree.Element
	name, kind, parent, child string
	// leader is the joint that this one mimics, or nil.
	leader             *robotJoint
	multiplier, offset float64
	// ownStart is where a joint with no leader starts, and locked says that its limits keep it there.
	ownStart float64
	locked   bool
}

// isScalar reports whether the joint's position is one number.
func (j *robotJoint) isScalar() bool {
	return j.kind == "revolute" || j.kind == "continuous" || j.kind == "prismatic"
}

// drivenAxes names the model's joints that stand for j and can have an actuator.
func (r *robot) drivenAxes(j *robotJoint) []string {
	switch {
	case j.isScalar():
		return []string{j.name}
	case j.kind == "planar" && r.rules >= urdfMassesAndLimits:
		return []string{j.name + "_TX", j.name + "_TY", j.name + "_RZ"}
	}
	return nil
}

// readRobot reads a URDF that MuJoCo has accepted.
func readRobot(text []byte, part int, recipe content.Recipe) (*robot, error) {
	document, err := readXML(text)
	if err != nil {
		return nil, err
	}
	r := &robot{rules: recipe.URDFRules, document: document, root: document.Root(), links: map[string]*etree.Element{}}
	r.settings = childOrNew(childOrNew(r.root, "mujoco"), "compiler")
	for _, link := range plainChildren(r.root, "link") {
		r.links[attribute(link, "name")] = link
	}
	for _, element := range plainChildren(r.root, "joint") {
		r.joints = append(r.joints, &robotJoint{
			element: element, name: attribute(element, "name"), kind: attribute(element, "type"),
			parent: attribute(element.SelectElement("parent"), "link"), child: attribute(element.SelectElement("child"), "link"),
		})
	}
	r.unlimitContinuousJoints()
	if r.hangFloatingLinksFromWorld() {
		r.setDefault("fusestatic", "false")
	}
	r.setDefault("discardvisual", "false")
	r.prepareVisuals()
	r.markMeshes(part)
	if err = r.readMimics(); err != nil {
		return nil, err
	}
	if r.rules >= urdfMassesAndLimits {
		r.readRanges()
		floats := recipe.FloatingBase && part == 0 && !r.hasFloatingJoint()
		r.declareMasslessLinks(floats)
		r.thickenPointsAndRods(floats)
	}
	return r, nil
}

func (r *robot) text() []byte { return writeXML(r.document) }

func (r *robot) setDefault(name, value string) {
	if r.settings.SelectAttr(name) == nil {
		r.settings.CreateAttr(name, value)
	}
}

// ROS ignores the range of a continuous joint, which exporters often fill in.
func (r *robot) unlimitContinuousJoints() {
	for _, joint := range r.joints {
		if joint.kind == "continuous" {
			joint.dropRange()
		}
	}
}

// hangFloatingLinksFromWorld reports whether each floating joint's parent is now the world, as MuJoCo
// requires. If not, the fixed links above it must be fused into the world.
func (r *robot) hangFloatingLinksFromWorld() bool {
	for _, joint := range r.joints {
		if joint.kind != "floating" || joint.parent == worldLink {
			continue
		}
		if r.jointAbove(joint.parent) != nil {
			return false
		}
		if r.links[worldLink] == nil {
			r.links[worldLink] = r.root.CreateElement("link")
			r.links[worldLink].CreateAttr("name", worldLink)
		}
		joint.parent = worldLink
		joint.element.SelectElement("parent").CreateAttr("link", worldLink)
	}
	return true
}

func (r *robot) hasFloatingJoint() bool {
	return slices.ContainsFunc(r.joints, func(joint *robotJoint) bool { return joint.kind == "floating" })
}

func (r *robot) jointAbove(link string) *robotJoint {
	if i := slices.IndexFunc(r.joints, func(joint *robotJoint) bool { return joint.child == link }); i >= 0 {
		return r.joints[i]
	}
	return nil
}

func (r *robot) readMimics() error {
	for _, joint := range r.joints {
		mimic := joint.element.SelectElement("mimic")
		if mimic == nil || !joint.isScalar() {
			continue
		}
		var errs [2]error
		joint.multiplier, errs[0] = strconv.ParseFloat(cmp.Or(strings.TrimSpace(attribute(mimic, "multiplier")), "1"), 64)
		joint.offset, errs[1] = strconv.ParseFloat(cmp.Or(strings.TrimSpace(attribute(mimic, "offset")), "0"), 64)
		if errors.Join(errs[:]...) != nil || !isFinite(joint.multiplier+joint.offset) {
			return fmt.Errorf("the <mimic> of joint %q needs numbers as its multiplier and offset", joint.name)
		}
		i := slices.IndexFunc(r.joints, func(other *robotJoint) bool { return other.name == attribute(mimic, "joint") })
		if i < 0 || !r.joints[i].isScalar() || r.joints[i].follows(joint) {
			r.badMimics = append(r.badMimics, joint.name)
			continue
		}
		joint.leader = r.joints[i]
	}
	return nil
}

// follows reports whether j is leader, or mimics it through any number of joints.
func (j *robotJoint) follows(leader *robotJoint) bool {
	return j == leader || j.leader != nil && j.leader.follows(leader)
}

func (r *robot) visuals() []*etree.Element { return r.root.FindElements("./link/visual") }

func meshOf(shape *etree.Element) *etree.Element { return shape.FindElement("./geometry/mesh") }

func (r *robot) prepareVisuals() {
	colliders := map[string]bool{}
	for _, collision := range r.root.FindElements("./link/collision") {
		colliders[attribute(collision, "name")] = true
	}
	for _, visual := range r.visuals() {
		if attribute(r.settings, "discardvisual") == "true" {
			visual.Parent().RemoveChild(visual)
			continue
		}
		if colliders[attribute(visual, "name")] { // MuJoCo would give the name to whichever comes first
			visual.RemoveAttr("name")
		}
		format := strings.ToLower(path.Ext(attribute(meshOf(visual), "filename")))
		if meshOf(visual) != nil && !slices.Contains([]string{".stl", ".obj", ".msh"}, format) {
			r.dropVisual(visual, "MuJoCo reads only STL and OBJ")
		}
	}
}

// markMeshes gives each file a name of its own at each scale, since MuJoCo mixes those up too.
func (r *robot) markMeshes(part int) {
	variants := meshVariants{}
	for _, mesh := range r.root.FindElements("./link/*/geometry/mesh") {
		file := variants.mark(attribute(mesh, "filename"), strings.Join(strings.Fields(attribute(mesh, "scale")), " "))
		if isURL(file) {
			file = withPart(file, part)
		}
		mesh.CreateAttr("filename", file)
	}
}

func (r *robot) warnings(recipe content.Recipe) (warnings []string) {
	if len(r.leftOut) > 0 {
		warnings = append(warnings, fmt.Sprintf("%d visual(s) are left out, which does not change the physics: %s. "+
			"To see them, supply them as STL or OBJ", len(r.leftOut), firstFew(r.leftOut)))
	}
	if len(r.evenedOut) > 0 {
		warnings = append(warnings, fmt.Sprintf("these links have an inertia that no body can have, and were given its mean "+
			"about every axis: %s. Correct their <inertia> if their motion matters", firstFew(r.evenedOut)))
	}
	if len(r.badMimics) > 0 {
		warnings = append(warnings, fmt.Sprintf("the <mimic> of %s is ignored: "+
			"it names no joint that moves, or leads in a circle. "+
			"Correct the name", args.List(r.badMimics)))
	}
	var locked []string
	for _, joint := range r.joints {
		if joint.locked {
			locked = append(locked, strconv.Quote(joint.name))
		}
	}
	warn := func(names []string, format string) {
		if len(names) > 0 {
			warnings = append(warnings, fmt.Sprintf(format, firstFew(names)))
		}
	}
	warn(r.weighed, "these links move and have no <inertial>, so their collision shapes are weighed as water: %s. "+
		"Give them an <inertial> if their mass matters")
	warn(locked, "these joints are locked, since their lower and upper limits are equal, and a missing one is 0: %s. "+
		`To free one, give it a range or the type "continuous"`)
	warn(r.reversed, "these joints have no limits, since their lower is above their upper, and a missing one is 0: %s. "+
		"Correct their <limit>")
	warn(r.jamming, "the limits of these joints are ignored, since their <mimic> could not move within them: %s. "+
		"Correct their <limit>")
	var ignored []string
	for _, section := range r.settings.Parent().ChildElements() {
		onlyExcludes := section.Tag == "contact" && len(section.SelectElements("exclude")) == len(section.ChildElements())
		if !onlyExcludes && !slices.Contains([]string{"compiler", "option", "size"}, section.Tag) {
			ignored = append(ignored, "<"+section.Tag+">")
		}
	}
	if len(ignored) == 0 {
		return warnings
	}
	remedy := "Put them in an MJCF file"
	if slices.Contains(ignored, "<actuator>") && recipe.Actuators == "" {
		remedy = `Load with actuators: "position" or "motor" for an actuator on each joint`
	}
	return append(warnings, fmt.Sprintf("MuJoCo ignores %s in a URDF's <mujoco> element. %s", args.List(ignored), remedy))
}
