package scene

// #include <mujoco/mujoco.h>
import "C"

import "image"

// Motion is what a movement of the mouse does.
type Motion C.int

// The vertical plane faces the camera. Turning is about the vertical, and rolling about the line of sight.
const (
	Turn           Motion = C.mjMOUSE_ROTATE_V
	Roll           Motion = C.mjMOUSE_ROTATE_H
	MoveVertical   Motion = C.mjMOUSE_MOVE_V
	MoveHorizontal Motion = C.mjMOUSE_MOVE_H
	Zoom           Motion = C.mjMOUSE_ZOOM
)

// FreeCamera is the camera that is not one of the model's.
const FreeCamera = -1

// Camera is the id of the model's camera that is in use, or FreeCamera.
func (s *Scene) Camera() int { return int(s.camera.fixedcamid) }

// SetCamera looks through one of the model's cameras, or through FreeCamera.
func (s *Scene) SetCamera(id int) {
	s.camera._type, s.camera.fixedcamid = C.mjCAMERA_FIXED, C.int(id)
	if id == FreeCamera {
		s.camera._type = C.mjCAMERA_FREE
	}
}

// MoveCamera moves the free camera. dx and dy are in picture heights, rightward and downward.
func (s *Scene) MoveCamera(motion Motion, dx, dy float64) {
	C.mjv_moveCamera(s.model, C.int(motion), C.mjtNum(dx), C.mjtNum(dy), s.camera)
}

// LookAt centres the free camera on a point.
func (s *Scene) LookAt(point Vector) {
	s.SetCamera(FreeCamera)
	copy(row(&s.camera.lookat[0], 3, 0), point[:])
}

// Track makes the free camera follow a body.
func (s *Scene) Track(body int) {
	s.SetCamera(FreeCamera)
	s.camera._type, s.camera.trackbodyid = C.mjCAMERA_TRACKING, C.int(body)
}

// Pick finds the body at a pixel of the last picture, and the point on it. The body is -1 if there is none.
func (s *Scene) Pick(pixel, size image.Point) (body int, point Vector) {
	var geom, flex, skin C.int
	width, height := C.mjtNum(size.X), C.mjtNum(size.Y)
	body = int(C.mjv_select(s.model, s.data, s.options, width/height, C.mjtNum(pixel.X)/width, 1-C.mjtNum(pixel.Y)/height,
		s.geoms, cReals(point[:]), &geom, &flex, &skin))
	return body, point
}

// Toggle flips what MuJoCo shows under a shortcut key of its own, or the geom group of a digit.
// It returns that thing's name and whether it is now on. The name is empty if the key has no meaning.
func (s *Scene) Toggle(key rune) (name string, on bool) {
	flip := func(flag *C.mjtByte) bool {
		*flag ^= 1
		return *flag != 0
	}
	if group := key - '0'; group >= 0 && group < C.mjNGROUP {
		return "Geom group " + string(key), flip(&s.options.geomgroup[group])
	}
	for flag, about := range C.mjVISSTRING {
		if C.GoString(about[2]) == string(key) {
			return C.GoString(about[0]), flip(&s.options.flags[flag])
		}
	}
	for flag, about := range C.mjRNDSTRING {
		if C.GoString(about[2]) == string(key) {
			return C.GoString(about[0]), flip(&s.geoms.flags[flag])
		}
	}
	return "", false
}
