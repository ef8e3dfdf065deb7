package viewer

import (
	"cmp"
	"fmt"
	"image"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

// The size of a picture by default, and the limits of each side, in pixels.
const (
	DefaultWidth  = 640
	DefaultHeight = 480
	MinSide       = 16
	MaxSide       = 4096
)

// Options say how to draw. The zero value is a quick 640×480 picture that frames the model.
type Options struct {
	// Camera names one of the model's cameras.
	Camera        string
	Width, Height int
	// Quality adds shadows, reflections and multisampling, which are slow without a GPU.
	Quality bool
}

// view is Options, checked against a model.
type view struct {
	Camera  int
	Size    image.Point
	Quality bool
	// Bounds, if set, is what the free camera frames in place of the state's own bounds.
	Bounds *scene.Box
}

func (o Options) resolve(model *engine.Model) (view, error) {
	v := view{Camera: scene.FreeCamera, Size: image.Pt(cmp.Or(o.Width, DefaultWidth), cmp.Or(o.Height, DefaultHeight)), Quality: o.Quality}
	if min(v.Size.X, v.Size.Y) < MinSide || max(v.Size.X, v.Size.Y) > MaxSide {
		return v, fmt.Errorf("cannot draw %d×%d pixels; width and height must be from %d to %d", v.Size.X, v.Size.Y, MinSide, MaxSide)
	}
	if o.Camera != "" {
		var found bool
		if v.Camera, found = model.Cameras.ID(o.Camera); !found {
			return v, fmt.Errorf("unknown camera %q%s. Omit it for a view of the whole model", args.Clip(o.Camera), args.Suggest(o.Camera, model.Cameras.Names))
		}
	}
	return v, nil
}
