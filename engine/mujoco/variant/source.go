package variant

// #include "variant.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/mjspec"
)

// source is a model's spec without its assets. Each variant is compiled from an edited copy of it.
//
// That happens in this process. The spec has the structure that a child process has compiled
// safely, and an edit changes only numbers, within the range that MuJoCo takes when it steps.
// The one step whose length depends on those numbers is left to findLengthRanges.
type source struct {
	parse func() (*mjspec.Spec, StandIns, error)
	once  sync.Once
	err   error

	spec     *cSpec
	standIns StandIns
	// lengthRanges is the XML's options for findLengthRanges.
	lengthRanges C.mjLROpt
	// positions gives, by kind and id, an object's position among the spec's elements of that kind.
	// The two differ where the compiler fuses bodies or discards geoms.
	positions map[string][]int
	// bodies and geoms go by position, young and keys by id.
	bodies []sourceBody
	geoms  []sourceGeom
	young  []float64
	keys   []keyLengths

	// copying is held to make or free a copy, which counts references to the specs of attached parts.
	copying sync.Mutex
	// partSettings guards the <compiler> settings of attached parts, which all copies share.
	partSettings sync.RWMutex
}

type sourceBody struct {
	pose                    pose
	inertial                inertial
	leastMass, leastInertia float64
}

type sourceGeom struct {
	pose pose
	// body is the position of the body in which it is written.
	body int
}

// SetSource says how to get the spec that the model was compiled from, which is done when an edit first needs it.
// Call it before the model is shared.
func (m *Model) SetSource(parse func() (*mjspec.Spec, StandIns, error)) {
	m.source = &source{parse: parse}
}

// ErrNoSource refuses an edit of a model that came as MJB.
var ErrNoSource = errors.New("other values are derived from it, and an MJB file does not say how; load the model's XML")

// openSource says why the model cannot be compiled again, or is nil.
func (m *Model) openSource() error {
	m = m.Original()
	s := m.source
	if s == nil {
		return ErrNoSource
	}
	s.once.Do(func() {
		if err := s.open(m); err != nil {
			s.err = fmt.Errorf("other values are derived from it, and this model cannot be compiled without its assets (%w); "+
				"change it in the XML", err)
		}
	})
	return s.err
}

// opened is the model's source, or nil if it has none that works.
func (m *Model) opened() *source {
	if m.openSource() != nil {
		return nil
	}
	return m.Original().source
}

func (s *source) close() {
	if s != nil && s.spec != nil {
		s.spec.Close()
		s.spec = nil
	}
}

func (s *source) position(kind string, id int) int { return s.positions[kind][id] }

// suppliesMass reports whether a body may have mass and inertia that its own <inertial> does not give.
func (s *source) suppliesMass(body int) bool {
	own := s.bodies[s.position("body", body)]
	return bool(s.spec.c.compiler.fusestatic) || own.leastMass > 0 || own.leastInertia > 0
}

func (s *source) open(m *Model) error {
	parsed, standIns, err := s.parse()
	if err != nil {
		return err
	}
	s.spec, s.standIns = typed(parsed), standIns
	settings := &s.spec.c.compiler
	s.lengthRanges = settings.LRopt
	settings.usethread, settings.LRopt.mode = false, C.mjLRMODE_NONE
	weighed := s.readWritten()
	if err = s.spec.dropAssets(s.standIns, map[string]bool{}); err != nil {
		return err
	}
	if len(weighed) > 0 {
		var inertials []inertial
		err = s.withCopy(s.spec, func(spec *cSpec) (err error) {
			inertials, err = s.weigh(spec)
			return err
		})
		if err != nil {
			return err
		}
		for _, position := range weighed {
			s.bodies[position].inertial = inertials[position]
		}
	}
	return s.withCopy(s.spec, func(spec *cSpec) error { return s.compareWith(m, spec) })
}

// readWritten reads what a compiled model forgets. It returns the bodies whose inertial has yet to be worked out.
func (s *source) readWritten() (weighed []int) {
	positions := map[*C.mjsBody]int{}
	for element := range s.spec.elements(C.mjOBJ_BODY) {
		body, settings := C.mjs_asBody(element), C.mjs_getCompiler(element)
		if positions[body] = len(s.bodies); isWeighed(body) {
			weighed = append(weighed, len(s.bodies))
		}
		s.bodies = append(s.bodies,
			sourceBody{writtenBodyPose(body), s.spec.writtenInertial(body), float64(settings.boundmass), float64(settings.boundinertia)})
	}
	for element := range s.spec.elements(C.mjOBJ_GEOM) {
		s.geoms = append(s.geoms, sourceGeom{writtenGeomPose(C.mjs_asGeom(element)), positions[C.mjs_getParent(element)]})
	}
	for element := range s.spec.elements(C.mjOBJ_FLEX) {
		s.young = append(s.young, float64(C.mjs_asFlex(element).young))
	}
	for element := range s.spec.elements(C.mjOBJ_KEY) {
		s.keys = append(s.keys, lengthsOf(C.mjs_asKey(element)))
	}
	return weighed
}

// compareWith compiles an unedited copy. That gives the positions, and shows that the spec is the model's.
func (s *source) compareWith(m *Model, spec *cSpec) error {
	positions := map[*C.mjsElement]int{}
	for _, kind := range objectTypes {
		for position, element := range slices.Collect(spec.elements(kind)) {
			positions[element] = position
		}
	}
	twin, err := s.compile(m, spec)
	if err != nil {
		return err
	}
	defer twin.Close()
	if !m.SameSizes(twin) {
		return errors.New("its sizes come out otherwise")
	}
	if array := m.Unlike(twin); array != "" {
		return fmt.Errorf("its %s comes out otherwise", array)
	}
	s.positions = map[string][]int{}
	for name, kind := range objectTypes {
		s.positions[name] = make([]int, len(m.Names(name)))
		for element := range spec.elements(kind) {
			s.positions[name][C.mjs_getId(element)] = positions[element]
		}
	}
	return nil
}

// compile makes a variant of m from a copy of the spec.
func (s *source) compile(m *Model, spec *cSpec) (*Model, error) {
	s.partSettings.RLock()
	c, err := spec.compileBare()
	s.partSettings.RUnlock()
	if err != nil {
		return nil, err
	}
	defer C.mj_deleteModel(c)
	if c.nbody != m.c.nbody || c.ngeom != m.c.ngeom || c.nsensor != m.c.nsensor || c.nkey != m.c.nkey {
		return nil, errors.New("it comes out with other objects")
	}
	v := m.openVariant(c)
	if err = v.restoreShapes(); err == nil {
		err = v.findLengthRanges(s.lengthRanges)
	}
	if err == nil {
		err = spec.RestoreKeys(v.Model)
	}
	if err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

// withCopy passes use a copy of the source's spec, or of a copy of that. Compiling changes a spec for good.
func (s *source) withCopy(spec *cSpec, use func(*cSpec) error) error {
	s.copying.Lock()
	copied, err := spec.Copy()
	s.copying.Unlock()
	if err != nil {
		return err
	}
	defer func() {
		s.copying.Lock()
		defer s.copying.Unlock()
		copied.Close()
	}()
	return use(typed(copied))
}
