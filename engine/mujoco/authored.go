package mujoco

// #include "shim.h"
import "C"

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"unsafe"

	"github.com/go-json-experiment/json"
)

// authored is what a model's XML says and its compiled form forgets: which values the compiler derived,
// and from what. A variant needs it to derive them again. Maps go by id, and list only the exceptions.
// A model that came as MJB has none of it, so its values all count as written.
type authored struct {
	// Bodies and Geoms are those whose compiled pose is not the written one.
	Bodies, Geoms map[int]placement
	// Masses has each geom's share, for the bodies whose inertia comes from their geoms.
	Masses map[int]geomMass
	// FromMeshes is the bodies whose inertia comes from several geoms whose shares are not known.
	FromMeshes map[int]bool
	NotSimple  map[int]bool

	// The limited attributes that are not "auto".
	JointLimited, CtrlLimited, ForceLimited map[int]bool

	SpringDampers map[int][2]float64
	DampRatios    map[int]float64
	InheritRanges map[int]float64
	// RestingWelds and RestingTendons take their relative pose and their spring's length from the model's start.
	RestingWelds, RestingTendons map[int]bool
	Young                        map[int]float64
	Keyframes                    map[int]keyParts
	// Statistics is the names of those that are written.
	Statistics map[string]bool
}

// keyParts says which parts a keyframe gives. The others are the model's start.
type keyParts struct{ Qpos, MocapPos, MocapQuat bool }

// packedMark ends the packed form. Its number changes with the fields of authored.
const packedMark = "mujoco-mcp authored 1"

// Packed is the model's MJB form, followed by what that forgets of the XML. Only LoadModel reads it.
func (m *Model) Packed() []byte {
	text, err := json.Marshal(&m.authored, json.Deterministic(true))
	if err != nil { // the XML has a number that is not finite
		return m.MJB()
	}
	packed := append(m.MJB(), text...)
	return append(binary.LittleEndian.AppendUint32(packed, uint32(len(text))), packedMark...)
}

// unpack splits what Packed wrote. Anything else it leaves whole, for MuJoCo to judge.
func unpack(packed []byte) (mjb []byte, a authored) {
	rest, marked := bytes.CutSuffix(packed, []byte(packedMark))
	end := len(rest) - 4
	if !marked || end < 0 {
		return packed, a
	}
	start := end - int(binary.LittleEndian.Uint32(rest[end:]))
	if start < 0 || json.Unmarshal(rest[start:end], &a) != nil {
		return packed, authored{}
	}
	return rest[:start], a
}

// numbered visits the elements of one kind with their ids, which compiling gives them.
func (s *Spec) numbered(kind C.mjtObj) iter.Seq2[int, *C.mjsElement] {
	return func(yield func(int, *C.mjsElement) bool) {
		for element := range s.elements(kind) {
			if !yield(int(C.mjs_getId(element)), element) {
				return
			}
		}
	}
}

// writtenKeyframes reads the keyframes of a spec that has not been compiled.
// With attachments, a keyframe gives only some of the joints, so none is read.
func writtenKeyframes(spec *Spec) map[*C.mjsElement]keyParts {
	if spec.keys != nil {
		return nil
	}
	given := func(values unsafe.Pointer) bool {
		var size C.int
		C.mjs_getDouble(values, &size)
		return size > 0
	}
	keys := map[*C.mjsElement]keyParts{}
	for element := range spec.elements(C.mjOBJ_KEY) {
		key := C.mjs_asKey(element)
		keys[element] = keyParts{given(key.qpos), given(key.mpos), given(key.mquat)}
	}
	return keys
}

// put sets an entry of a map that may be nil.
func put[K comparable, V any](items *map[K]V, key K, value V) {
	if *items == nil {
		*items = map[K]V{}
	}
	(*items)[key] = value
}

func readAuthored(spec *Spec, m *C.mjModel, keys map[*C.mjsElement]keyParts) (a authored) {
	a.readBodies(spec, m)
	a.readDrives(spec)
	for id, element := range spec.numbered(C.mjOBJ_EQUALITY) {
		weld := C.mjs_asEquality(element)
		if weld._type == C.mjEQ_WELD && [4]C.double(weld.data[6:]) == [4]C.double{} {
			put(&a.RestingWelds, id, true)
		}
	}
	for id, element := range spec.numbered(C.mjOBJ_TENDON) {
		if C.mjs_asTendon(element).springlength == [2]C.double{-1, -1} {
			put(&a.RestingTendons, id, true)
		}
	}
	for id, element := range spec.numbered(C.mjOBJ_FLEX) {
		if young := C.mjs_asFlex(element).young; young > 0 {
			put(&a.Young, id, float64(young))
		}
	}
	for id, element := range spec.numbered(C.mjOBJ_KEY) {
		if parts, written := keys[element]; written {
			put(&a.Keyframes, id, parts)
		}
	}
	for name, values := range statistics(&spec.c.stat) {
		if !math.IsNaN(values[0]) {
			put(&a.Statistics, name, true)
		}
	}
	return a
}

func statistics(stat *C.mjStatistic) map[string][]float64 {
	return map[string][]float64{
		"extent": reals(&stat.extent, 1), "center": reals(&stat.center[0], 3), "meansize": reals(&stat.meansize, 1),
		"meanmass": reals(&stat.meanmass, 1), "meaninertia": reals(&stat.meaninertia, 1),
	}
}

// readDrives reads the joints and the actuators.
func (a *authored) readDrives(spec *Spec) {
	noteLimited := func(limits *map[int]bool, id int, limited C.mjtLimited) {
		if limited != C.mjLIMITED_AUTO {
			put(limits, id, limited == C.mjLIMITED_TRUE)
		}
	}
	for id, element := range spec.numbered(C.mjOBJ_JOINT) {
		joint := C.mjs_asJoint(element)
		noteLimited(&a.JointLimited, id, joint.limited)
		if joint.springdamper[0] > 0 {
			put(&a.SpringDampers, id, [2]float64{float64(joint.springdamper[0]), float64(joint.springdamper[1])})
		}
	}
	for id, element := range spec.numbered(C.mjOBJ_ACTUATOR) {
		actuator := C.mjs_asActuator(element)
		noteLimited(&a.CtrlLimited, id, actuator.ctrllimited)
		noteLimited(&a.ForceLimited, id, actuator.forcelimited)
		isServo := actuator.gaintype == C.mjGAIN_PID || actuator.gainprm[0] == -actuator.biasprm[1]
		if isServo && actuator.biasprm[2] > 0 {
			put(&a.DampRatios, id, float64(actuator.biasprm[2]))
		}
		if isServo && actuator.biastype == C.mjBIAS_AFFINE && actuator.inheritrange > 0 {
			put(&a.InheritRanges, id, float64(actuator.inheritrange))
		}
	}
}

func (a *authored) readBodies(spec *Spec, m *C.mjModel) {
	weighed := map[int][]*C.mjsGeom{}
	for id, element := range spec.numbered(C.mjOBJ_GEOM) {
		geom := C.mjs_asGeom(element)
		if p, differs := geomPlacement(geom, m, id); differs {
			put(&a.Geoms, id, p)
		}
		if mayWeigh(geom) {
			body := int(at(m.geom_bodyid, id))
			weighed[body] = append(weighed[body], geom)
		}
	}
	scales := geomScales{}
	for id, element := range spec.numbered(C.mjOBJ_BODY) {
		body := C.mjs_asBody(element)
		if p, differs := bodyPlacement(body, m, id); differs {
			put(&a.Bodies, id, p)
		}
		if body.simple == 0 {
			put(&a.NotSimple, id, true)
		}
		if id > 0 && takesInertiaFromGeoms(body) {
			a.readMasses(m, id, weighed[id], scales)
		}
	}
}
