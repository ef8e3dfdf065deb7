// Package mjspec binds MuJoCo's parser and compiler, and the edits that are made to a model between the two.
package mjspec

// #cgo CFLAGS: -I${SRCDIR}/.. -I${SRCDIR}/../../../.deps/mujoco/include
// #include "spec.h"
import "C"

import (
	"errors"
	"iter"
	"slices"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// Spec is a parsed model, which may be edited before it is compiled.
// The names given to its methods must be those of its bodies and joints.
type Spec struct {
	c        *C.mjSpec
	compiler *Compiler
	// keys is set from the first attachment on.
	keys *heldKeys
	// turned goes by the names of bodies.
	turned map[string]TurnedInertia
}

// Close frees the spec. The models compiled from it stay valid.
// It is safe to call twice.
func (s *Spec) Close() {
	if s.c != nil {
		C.mj_deleteSpec(s.c)
		s.c = nil
	}
}

// Pointer is the mjSpec, for package variant.
func (s *Spec) Pointer() unsafe.Pointer { return unsafe.Pointer(s.c) }

// CompileBare returns an mjModel that is not described, and lacks the keyframes of RestoreKeys. The caller deletes it.
func (s *Spec) CompileBare() (unsafe.Pointer, error) {
	var failure message
	c := C.shim_compile_spec(s.c, s.compiler.vfs, &failure[0])
	if c == nil {
		return nil, failure.err()
	}
	return unsafe.Pointer(c), nil
}

// Compile compiles the spec as it is now.
func (s *Spec) Compile() (*mujoco.Model, error) {
	lengths := s.qposLengths() // compiling fills in what they leave out
	c, err := s.CompileBare()
	if err != nil {
		return nil, err
	}
	model := mujoco.Wrap(c)
	model.WrittenQpos = map[int]int{}
	for element, length := range lengths {
		model.WrittenQpos[int(C.mjs_getId(element))] = length
	}
	return model, s.RestoreKeys(model)
}

// Copy returns a spec that the caller closes. It shares the specs of attached parts with s.
func (s *Spec) Copy() (*Spec, error) {
	copied := &Spec{c: C.mj_copySpec(s.c), compiler: s.compiler}
	if copied.c == nil {
		return nil, s.lastError()
	}
	if s.keys == nil {
		return copied, nil
	}
	twins := map[*C.mjsElement]*C.mjsElement{}
	for _, kind := range []C.mjtObj{C.mjOBJ_JOINT, C.mjOBJ_KEY} {
		theirs := slices.Collect(copied.elements(kind))
		for position, element := range slices.Collect(s.elements(kind)) {
			twins[element] = theirs[position]
		}
	}
	copied.keys = &heldKeys{joints: slices.Clone(s.keys.joints), keys: slices.Clone(s.keys.keys)}
	for i, joint := range s.keys.joints {
		copied.keys.joints[i] = twins[joint]
	}
	for i, key := range s.keys.keys {
		copied.keys.keys[i].element = twins[key.element]
	}
	return copied, nil
}

// qposLengths counts the numbers in each keyframe's qpos.
func (s *Spec) qposLengths() map[*C.mjsElement]int {
	lengths := map[*C.mjsElement]int{}
	for element := range s.elements(C.mjOBJ_KEY) {
		var length C.int
		C.mjs_getDouble(C.mjs_asKey(element).qpos, &length)
		lengths[element] = int(length)
	}
	return lengths
}

// Warnings is what MuJoCo has remarked on so far.
func (s *Spec) Warnings() (warnings []string) {
	for i := range C.mjs_numWarnings(s.c) {
		warnings = append(warnings, C.GoString(C.mjs_getWarning(s.c, i)))
	}
	return warnings
}

func (s *Spec) lastError() error { return errors.New(C.GoString(C.mjs_getError(s.c))) }

func (s *Spec) body(name string) *C.mjsBody { return C.mjs_findBody(s.c, cString(name)) }

func (s *Spec) elements(kind C.mjtObj) iter.Seq[*C.mjsElement] {
	return func(yield func(*C.mjsElement) bool) {
		for e := C.mjs_firstElement(s.c, kind); e != nil && yield(e); e = C.mjs_nextElement(s.c, e) {
			continue
		}
	}
}

// children lists what body itself holds of one kind.
func children(body *C.mjsBody, kind C.mjtObj) (list []*C.mjsElement) {
	for e := C.mjs_firstChild(body, kind, 0); e != nil; e = C.mjs_nextChild(body, e, 0) {
		list = append(list, e)
	}
	return list
}

func nameOf(element *C.mjsElement) string { return C.GoString(C.mjs_getString(C.mjs_getName(element))) }

func (s *Spec) name(element *C.mjsElement, name string) error {
	if C.mjs_setName(element, cString(name)) != 0 {
		return s.lastError()
	}
	return nil
}

// Exclude stops two bodies from colliding with each other.
func (s *Spec) Exclude(body1, body2 string) {
	exclude := C.mjs_addExclude(s.c)
	C.mjs_setString(exclude.bodyname1, cString(body1))
	C.mjs_setString(exclude.bodyname2, cString(body2))
}

// HideColliders moves a body's colliding geoms to the group that is by custom theirs, and is not drawn.
func (s *Spec) HideColliders(body string) {
	const colliderGroup = 3
	for _, element := range children(s.body(body), C.mjOBJ_GEOM) {
		if geom := C.mjs_asGeom(element); geom.contype != 0 {
			geom.group = colliderGroup
		}
	}
}

// AddFreeJoint lets a child of the world move freely.
func (s *Spec) AddFreeJoint(body, name string) error {
	return s.name(C.mjs_addFreeJoint(s.body(body)).element, name)
}

// Couple keeps follower's travel from its start at ratio times leader's, about as firmly as a gear.
func (s *Spec) Couple(follower, leader string, ratio float64) error {
	equality := C.mjs_addEquality(s.c, nil)
	equality._type, equality.objtype = C.mjEQ_JOINT, C.mjOBJ_JOINT
	C.mjs_setString(equality.name1, cString(follower))
	C.mjs_setString(equality.name2, cString(leader))
	equality.data = [len(equality.data)]C.double{1: C.double(ratio)}
	equality.solref[0] = 2.5 * s.c.option.timestep
	equality.solimp[0], equality.solimp[1] = 0.999, 0.999
	return s.name(equality.element, follower)
}

// StartAt makes a hinge or a slide start at position. It must be its body's only joint, and lie at the body's origin.
func (s *Spec) StartAt(name string, position float64) {
	element := C.mjs_findElement(s.c, C.mjOBJ_JOINT, cString(name))
	joint, body := C.mjs_asJoint(element), C.mjs_getParent(element)
	joint.ref = C.double(position)
	axis := joint.axis
	C.mju_normalize3(&axis[0])
	if joint._type == C.mjJNT_SLIDE {
		C.mju_rotVecQuat(&axis[0], &axis[0], &body.quat[0])
		C.mju_addToScl3(&body.pos[0], &axis[0], joint.ref)
		return
	}
	var turn [4]C.double
	C.mju_axisAngle2Quat(&turn[0], &axis[0], joint.ref)
	C.mju_mulQuat(&body.quat[0], &body.quat[0], &turn[0])
}

// AddMotor adds an actuator, named after its joint, whose control is a force within the joint's limit.
func (s *Spec) AddMotor(name string) error {
	actuator, joint := s.addActuator(name)
	actuator.ctrlrange = joint.actfrcrange
	return s.name(actuator.element, name)
}

// AddServo adds an actuator, named after its joint, whose control is a position within the joint's range.
// It has no gains until Model.Tune gives it some.
func (s *Spec) AddServo(name string) error {
	actuator, joint := s.addActuator(name)
	actuator.biastype = C.mjBIAS_AFFINE
	actuator.forcerange = joint.actfrcrange // the joint clamps it anyway, but then the actuator would report more
	if joint.limited != C.mjLIMITED_FALSE {
		actuator.ctrlrange = joint._range
	}
	return s.name(actuator.element, name)
}

func (s *Spec) addActuator(joint string) (*C.mjsActuator, *C.mjsJoint) {
	actuator := C.mjs_addActuator(s.c, nil)
	actuator.trntype = C.mjTRN_JOINT
	C.mjs_setString(actuator.target, cString(joint))
	return actuator, C.mjs_asJoint(C.mjs_findElement(s.c, C.mjOBJ_JOINT, cString(joint)))
}

// Tune is Model.Tune for the spec that the model was compiled from.
func (s *Spec) Tune(servos map[int]mujoco.Gains) {
	actuators := slices.Collect(s.elements(C.mjOBJ_ACTUATOR))
	for id, gains := range servos {
		servo := C.mjs_asActuator(actuators[id])
		servo.gainprm[0] = C.double(gains.KP)
		copy(mem.Reals(&servo.biasprm[0], 3), []float64{0, -gains.KP, -gains.KV})
		joint := C.mjs_asJoint(C.mjs_findElement(s.c, C.mjOBJ_JOINT, C.mjs_getString(servo.target)))
		joint.armature += C.double(gains.Armature)
	}
}
