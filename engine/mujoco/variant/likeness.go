package variant

// #include "variant.h"
import "C"

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"unsafe"
)

// uncompared matches the arrays that can differ between models with the same physics: those that
// are only for pictures, and inertial frames, which are compared as tensors.
var uncompared = regexp.MustCompile(`^(cam_|light_|body_(ipos|iquat|inertia)$)`)

// Unlike names an array in which two variants of a model differ by more than rounding, or is empty.
func (m *Model) Unlike(other *Model) string {
	ours, theirs := contents(m.c), contents(other.c)
	asReals := func(data []byte) []float64 {
		return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/C.sizeof_mjtNum)
	}
	for i, a := range arrays() {
		switch {
		case a.isAsset || bytes.Equal(ours[i], theirs[i]) || uncompared.MatchString(a.name):
		case a.name == "dof_length" && !m.Sleeps: // nothing else reads it
		case a.element == "mjtBool", a.element == "mjtNum" && !alike(asReals(ours[i]), asReals(theirs[i])):
			return a.name
		}
	}
	if m.c.opt != other.c.opt {
		return "options"
	}
	for body := range m.Bodies.Items {
		a, b := compiledInertial(m.c, body), compiledInertial(other.c, body)
		if a.mass > 0 && !alike(a.frame.Pos[:], b.frame.Pos[:]) {
			return "body_ipos"
		}
		// MuJoCo finds principal axes only to a millionth of a radian.
		if tensor := a.tensor(); !within(tensor, b.tensor(), 1e-5*slices.Max(tensor)) {
			return "body_inertia"
		}
	}
	return ""
}

// pictured matches the arrays that decide how a state looks.
var pictured = regexp.MustCompile(`^(qpos0|(mat|tex|mesh|hfield|skin)_.*|(body|jnt|geom|site|cam|light|flex|tendon)_` +
	`(pos|quat|axis|dir|type|size|width|radius|vert|node|rgba|matid|dataid|group|mode|fovy|active|ambient|diffuse|specular))$`)

// LooksLike reports whether two variants of a model give the same picture of any state, if no forces are drawn.
func (m *Model) LooksLike(other *Model) bool {
	ours, theirs := contents(m.c), contents(other.c)
	for i, a := range arrays() {
		if !bytes.Equal(ours[i], theirs[i]) && pictured.MatchString(a.name) {
			return false
		}
	}
	return true
}

func alike(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool {
		return math.Float64bits(x) == math.Float64bits(y) || math.Abs(x-y) <= 1e-12+1e-5*math.Abs(x)
	})
}

func within(a, b []float64, tolerance float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) <= tolerance })
}
