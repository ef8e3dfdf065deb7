package mjspec

// #include "spec.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/internal/mem"
)

// Places names the bodies and sites to which another model can be attached.
func (s *Spec) Places() (bodies, sites []string) {
	named := func(kind C.mjtObj) (names []string) {
		for element := range s.elements(kind) {
			if name := nameOf(element); name != "" {
				names = append(names, name)
			}
		}
		return names
	}
	return named(C.mjOBJ_BODY), named(C.mjOBJ_SITE)
}

// Place is one of the Places.
type Place struct {
	Name   string
	IsSite bool
	// AsCompiled gives a site the pose that it has in the compiled model. Otherwise MuJoCo
	// ignores its fromto, and reads its angles in the units of the main model's file.
	AsCompiled bool
}

// Attach moves all of part to a place, and puts prefix before its names.
// A free body stays free on a place that cannot move, and is fixed to any other.
func (s *Spec) Attach(part *Spec, place Place, prefix string) error {
	if s.keys == nil {
		s.keys = s.holdKeys()
	}
	s.stripPaths()
	part.stripPaths()
	var target *C.mjsElement
	var body *C.mjsBody
	if place.IsSite {
		target = C.mjs_findElement(s.c, C.mjOBJ_SITE, cString(place.Name))
		body = C.mjs_getParent(target)
		if place.AsCompiled {
			target = frameAtSite(target)
		}
	} else {
		body = s.body(place.Name)
		target = body.element
	}
	var err error
	switch free := part.freeJoints(); {
	case len(free) == 0 || body == s.body("world"):
	case s.canMove(body):
		err = part.removeJoints(free)
	default: // MuJoCo allows free joints only in children of the world
		target, err = s.worldFrameAt(place)
	}
	if err == nil && C.mjs_attach(target, part.c.element, cString(prefix), cString("")) == nil {
		err = s.lastError()
	}
	for name, turned := range part.turned {
		s.noteTurned(prefix+name, turned)
	}
	return err
}

// frameAtSite adds a frame with a site's pose. Compiling will refuse the site if that pose is invalid.
func frameAtSite(element *C.mjsElement) *C.mjsElement {
	site, settings := C.mjs_asSite(element), C.mjs_getCompiler(element)
	frame := C.mjs_addFrame(C.mjs_getParent(element), C.mjs_getFrame(element))
	frame.pos, frame.quat = site.pos, site.quat
	orientation := site.alt
	if !math.IsNaN(float64(site.fromto[0])) {
		orientation._type = C.mjORIENTATION_ZAXIS
		for i := range frame.pos {
			from, to := site.fromto[i], site.fromto[3+i]
			frame.pos[i], orientation.zaxis[i] = (from+to)/2, from-to
		}
	}
	var degrees C.mjtByte
	if settings.degree {
		degrees = 1
	}
	C.mjs_resolveOrientation(&frame.quat[0], degrees, &settings.eulerseq[0], &orientation)
	return frame.element
}

// ApplyTotalMass scales a spec's masses to its settotalmass now, since MuJoCo would
// ignore a part's, and spread the model's over all its parts.
func (s *Spec) ApplyTotalMass() error {
	settings := &s.c.compiler
	wanted := settings.settotalmass
	if wanted <= 0 {
		return nil
	}
	settings.settotalmass = -1
	unscaled, err := s.compileCopy()
	if err != nil {
		return err
	}
	defer unscaled.Close()
	total := C.mj_getTotalmass((*C.mjModel)(unscaled.Pointer()))
	if total == 0 {
		return nil
	}
	scale := func(values ...*C.double) {
		for _, value := range values {
			*value *= wanted / total // NaN, which stands for a value that is not given, stays
		}
	}
	scale(&settings.boundmass, &settings.boundinertia)
	for name, turned := range s.turned {
		for i := range turned.Tensor {
			scale((*C.double)(&turned.Tensor[i]))
		}
		s.turned[name] = turned
	}
	for element := range s.elements(C.mjOBJ_BODY) {
		body := C.mjs_asBody(element)
		if body == s.body("world") {
			continue
		}
		scale(&body.mass, &body.inertia[0], &body.inertia[1], &body.inertia[2])
		for i := range body.fullinertia {
			scale(&body.fullinertia[i])
		}
		for _, child := range children(body, C.mjOBJ_GEOM) {
			geom := C.mjs_asGeom(child)
			scale(&geom.mass, &geom.density)
		}
	}
	return nil
}

// CheckFitting refuses a part whose geoms would get other sizes, since MuJoCo fits all to their meshes in the model's way.
func (s *Spec) CheckFitting(part *Spec) error {
	if part.c.compiler.fitaabb == s.c.compiler.fitaabb {
		return nil
	}
	for element := range part.elements(C.mjOBJ_GEOM) {
		geom := C.mjs_asGeom(element)
		if geom._type != C.mjGEOM_MESH && geom._type != C.mjGEOM_SDF && C.GoString(C.mjs_getString(geom.meshname)) != "" {
			return errors.New("it fits geoms to meshes, and its <compiler fitaabb> differs from the model's, " +
				"which would change their sizes; give both files the same")
		}
	}
	return nil
}

// stripPaths applies a spec's strippath setting now, since MuJoCo would apply the model's to all its parts.
func (s *Spec) stripPaths() {
	if !s.c.strippath {
		return
	}
	s.c.strippath = false
	strip := func(file unsafe.Pointer) {
		path := C.GoString(C.mjs_getString(file))
		C.mjs_setString(file, cString(path[strings.LastIndexAny(path, `/\`)+1:]))
	}
	for element := range s.elements(C.mjOBJ_MESH) {
		strip(C.mjs_asMesh(element).file)
	}
	for element := range s.elements(C.mjOBJ_TEXTURE) {
		strip(C.mjs_asTexture(element).file)
	}
	for element := range s.elements(C.mjOBJ_HFIELD) {
		strip(C.mjs_asHField(element).file)
	}
	for element := range s.elements(C.mjOBJ_SKIN) {
		strip(C.mjs_asSkin(element).file)
	}
}

func (s *Spec) canMove(body *C.mjsBody) bool {
	for world := s.body("world"); body != world; body = C.mjs_getParent(body.element) {
		if bool(body.mocap) || len(children(body, C.mjOBJ_JOINT)) > 0 {
			return true
		}
	}
	return false
}

func (s *Spec) freeJoints() (free []*C.mjsElement) {
	for element := range s.elements(C.mjOBJ_JOINT) {
		if C.mjs_asJoint(element)._type == C.mjJNT_FREE {
			free = append(free, element)
		}
	}
	return free
}

// removeJoints also removes the keyframes, which count on them.
func (s *Spec) removeJoints(joints []*C.mjsElement) error {
	for _, element := range append(slices.Collect(s.elements(C.mjOBJ_KEY)), joints...) {
		if C.mjs_delete(s.c, element) != 0 {
			return s.lastError()
		}
	}
	return nil
}

// compileCopy leaves the spec as it is, and keeps every body.
func (s *Spec) compileCopy() (*mujoco.Model, error) {
	copied := &Spec{c: C.mj_copySpec(s.c), compiler: s.compiler}
	if copied.c == nil {
		return nil, s.lastError()
	}
	defer copied.Close()
	copied.c.compiler.fusestatic = false
	return copied.Compile()
}

// worldFrameAt adds a frame to the world, where a body or a site stands at the start.
func (s *Spec) worldFrameAt(place Place) (*C.mjsElement, error) {
	model, err := s.compileCopy()
	if err != nil {
		return nil, err
	}
	defer model.Close()
	kind := C.int(C.mjOBJ_BODY)
	if place.IsSite {
		kind = C.mjOBJ_SITE
	}
	id := C.mj_name2id((*C.mjModel)(model.Pointer()), kind, cString(place.Name))
	pos, quat, err := model.StartFrame(int(id), place.IsSite)
	if err != nil {
		return nil, err
	}
	frame := C.mjs_addFrame(s.body("world"), nil)
	copy(mem.Reals(&frame.pos[0], 3), pos[:])
	copy(mem.Reals(&frame.quat[0], 4), quat[:])
	return frame.element, nil
}

// heldKeys is a model's own keyframes, kept aside while parts are attached. MuJoCo would only pad them
// at the end, which shifts every joint that comes after an attached one, and misplaces attached free bodies.
type heldKeys struct {
	joints []*C.mjsElement
	keys   []heldKey
}

type heldKey struct {
	element                 *C.mjsElement
	qpos, qvel, mpos, mquat []float64
}

func (s *Spec) holdKeys() *heldKeys {
	take := func(vector unsafe.Pointer) []float64 {
		var size C.int
		first := C.mjs_getDouble(vector, &size)
		defer C.mjs_setDouble(vector, nil, 0)
		return slices.Clone(mem.Reals(first, size))
	}
	held := &heldKeys{joints: slices.Collect(s.elements(C.mjOBJ_JOINT))}
	for element := range s.elements(C.mjOBJ_KEY) {
		key := C.mjs_asKey(element)
		held.keys = append(held.keys, heldKey{element, take(key.qpos), take(key.qvel), take(key.mpos), take(key.mquat)})
	}
	return held
}

// RestoreKeys writes the keyframes that Attach kept aside into a model compiled from the spec.
// What they do not mention keeps its start.
func (s *Spec) RestoreKeys(m *mujoco.Model) error {
	if s.keys == nil {
		return nil
	}
	c := (*C.mjModel)(m.Pointer())
	var joints []int
	for _, element := range s.keys.joints {
		joints = append(joints, int(C.mjs_getId(element)))
	}
	slices.Sort(joints)
	for _, key := range s.keys.keys {
		id, mocaps := int(C.mjs_getId(key.element)), int(c.nmocap)
		qpos, qvel := key.qpos, key.qvel
		for _, index := range joints {
			joint := m.Joints.Items[index]
			positions, velocities := joint.Sizes()
			qpos = qpos[copy(mem.Row(c.key_qpos, m.NQ, id)[joint.QposAdr:][:positions], qpos):]
			qvel = qvel[copy(mem.Row(c.key_qvel, m.NV, id)[joint.DofAdr:][:velocities], qvel):]
		}
		if len(qpos)+len(qvel) > 0 || len(key.mpos) > 3*mocaps || len(key.mquat) > 4*mocaps {
			return fmt.Errorf("keyframe %q has more numbers than the model has without its attachments", m.Keyframes.Names[id])
		}
		copy(mem.Row(c.key_mpos, 3*mocaps, id), key.mpos)
		copy(mem.Row(c.key_mquat, 4*mocaps, id), key.mquat)
	}
	return nil
}
