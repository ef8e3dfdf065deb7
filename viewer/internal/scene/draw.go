package scene

// #include <mujoco/mujoco.h>
import "C"

import (
	"image"
)

const qualitySamples = 4

// AttachWindow sends the model's meshes and textures to the current context, which is a window's.
// contentScale is the display's pixel density, 1 being ordinary.
func (s *Scene) AttachWindow(contentScale float64, quality bool) {
	s.model.vis.quality.offsamples = 0
	s.attach(C.int(100*contentScale), quality)
}

func (s *Scene) attach(fontPercent C.int, quality bool) {
	s.geoms.flags[C.mjRND_SHADOW], s.geoms.flags[C.mjRND_REFLECTION] = 0, 0
	if quality {
		s.geoms.flags[C.mjRND_SHADOW], s.geoms.flags[C.mjRND_REFLECTION] = 1, 1
	}
	s.model.vis.global.offwidth, s.model.vis.global.offheight = 1, 1 // Photograph sets the size
	C.mjr_makeContext(s.model, s.context, fontPercent)
}

// Draw draws the current state into the current buffer.
func (s *Scene) Draw(size image.Point) {
	s.updateGeoms()
	C.mjr_render(viewport(size), s.geoms, s.context)
}

// updateGeoms lists what is to be drawn of the current state.
func (s *Scene) updateGeoms() {
	s.fitClipping()
	C.mjv_updateScene(s.model, s.data, s.options, s.perturb, s.camera, C.mjCAT_ALL, s.geoms)
	s.addBackdrop()
}

func (s *Scene) prepareOffscreen(size image.Point, quality bool) {
	var samples C.int
	if quality {
		samples = qualitySamples
	}
	if s.context.offFBO == 0 || s.model.vis.quality.offsamples != samples {
		s.model.vis.quality.offsamples, s.model.vis.quality.shadowsize = samples, 0
		if quality {
			s.model.vis.quality.shadowsize = s.authored.quality.shadowsize
		}
		s.attach(C.mjFONTSCALE_100, quality)
	}
	C.mjr_resizeOffscreen(C.int(size.X), C.int(size.Y), s.context)
	C.mjr_setBuffer(C.mjFB_OFFSCREEN, s.context)
}

// renderOffscreen returns rows of RGB bytes from the bottom up.
func (s *Scene) renderOffscreen(size image.Point) []byte {
	C.mjr_render(viewport(size), s.geoms, s.context)
	pixels := make([]byte, 3*size.X*size.Y)
	C.mjr_readPixels((*C.uchar)(&pixels[0]), nil, viewport(size), s.context)
	return pixels
}

func viewport(size image.Point) C.mjrRect {
	return C.mjrRect{width: C.int(size.X), height: C.int(size.Y)}
}
