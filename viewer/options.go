package viewer

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"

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

// farthest bounds the camera's numbers, in metres and degrees, to what OpenGL's floats can draw.
const farthest = 1e9

// Options say how to draw. The zero value is a quick 640×480 picture that frames the model.
// They are also the tools' arguments.
type Options struct {
	Camera    string   `json:"camera" doc:"One of the model's. Default: a free one that frames it."`
	LookAt    LookAt   `json:"lookat" doc:"A body, a site or [x,y,z]."`
	Distance  *float64 `json:"distance"`
	Azimuth   *float64 `json:"azimuth" doc:"Degrees. 0 looks along +x, 90 along +y."`
	Elevation *float64 `json:"elevation" doc:"Degrees. -90 looks down."`
	Contacts  bool     `json:"contacts" doc:"Draw contact points and forces."`
	Width     int      `json:"width" min:"16" max:"4096" doc:"Default 640."`
	Height    int      `json:"height" min:"16" max:"4096" doc:"Default 480."`
	Quality   bool     `json:"quality" doc:"Shadows and smoothing. Slower."`
}

// LookAt is what the free camera centres on and, in a movie, follows: a point, or a body, a site or a geom.
// Name may begin with its kind, as in site:tip, and may be a point as text.
type LookAt struct {
	args.OneOf
	Name  string
	Point []float64
}

func (o Options) resolve(model *engine.Model) (shot scene.Shot, err error) {
	size := image.Pt(cmp.Or(o.Width, DefaultWidth), cmp.Or(o.Height, DefaultHeight))
	if min(size.X, size.Y) < MinSide || max(size.X, size.Y) > MaxSide {
		return shot, fmt.Errorf("cannot draw %d×%d pixels; width and height must be from %d to %d",
			size.X, size.Y, MinSide, MaxSide)
	}
	shot = scene.Shot{Size: size, Quality: o.Quality, Contacts: o.Contacts, Camera: scene.FreeCamera}
	if err := o.steer(&shot, model); err != nil || o.Camera == "" {
		return shot, err
	}
	if shot.Target.Kind != scene.WholeModel || cmp.Or(o.Distance, o.Azimuth, o.Elevation) != nil {
		return shot, errors.New("a model's camera has its own place; " +
			"give either camera, or lookat, distance, azimuth and elevation")
	}
	var found bool
	if shot.Camera, found = model.Cameras.ID(o.Camera); !found {
		return shot, fmt.Errorf("unknown camera %q%s. Omit it for a view of the whole model",
			args.Clip(o.Camera), args.Suggest(o.Camera, model.Cameras.Names))
	}
	return shot, nil
}

// steer sets the free camera.
func (o Options) steer(shot *scene.Shot, model *engine.Model) (err error) {
	if o.Distance != nil {
		if shot.Distance = *o.Distance; !(shot.Distance > 0 && shot.Distance <= farthest) {
			return fmt.Errorf("distance must be above 0 and at most %g metres, not %g", farthest, shot.Distance)
		}
	}
	if shot.Azimuth, err = angle("azimuth", o.Azimuth, farthest); err != nil {
		return err
	}
	if shot.Elevation, err = angle("elevation", o.Elevation, 90); err != nil {
		return err
	}
	shot.Target, err = o.LookAt.find(model)
	return err
}

func angle(name string, degrees *float64, most float64) (scene.Angle, error) {
	switch {
	case degrees == nil:
		return scene.Angle{}, nil
	case math.Abs(*degrees) <= most:
		return scene.Angle{Degrees: *degrees, Given: true}, nil
	}
	return scene.Angle{}, fmt.Errorf("%s must be from %g to %g degrees, not %g", name, -most, most, *degrees)
}

func (l LookAt) find(model *engine.Model) (scene.Target, error) {
	if l.Point != nil {
		if len(l.Point) != 3 || !(math.Abs(l.Point[0])+math.Abs(l.Point[1])+math.Abs(l.Point[2]) <= farthest) {
			return scene.Target{}, fmt.Errorf("lookat: a point is three numbers, x, y and z, "+
				"within %g metres of the origin", farthest)
		}
		return scene.Target{Kind: scene.AtPoint, Point: scene.Vector(l.Point)}, nil
	}
	if l.Name == "" {
		return scene.Target{}, nil
	}
	kinds := []struct {
		prefix string
		kind   scene.TargetKind
		id     func(name string) (int, bool)
	}{
		{"body:", scene.AtBody, model.Bodies.ID},
		{"site:", scene.AtSite, model.Sites.ID},
		{"geom:", scene.AtGeom, model.Geoms.ID},
	}
	for _, each := range kinds {
		if id, found := each.id(strings.TrimPrefix(l.Name, each.prefix)); found {
			return scene.Target{Kind: each.kind, ID: id}, nil
		}
	}
	if point := parsePoint(l.Name); point != nil {
		return LookAt{Point: point}.find(model)
	}
	var valid []string
	for _, name := range model.Bodies.Names {
		valid = append(valid, "body:"+name)
	}
	for _, name := range model.Sites.Names {
		valid = append(valid, "site:"+name)
	}
	return scene.Target{}, fmt.Errorf("lookat: no body, site or geom is named %q%s",
		args.Clip(l.Name), args.Suggest(l.Name, valid))
}

// parsePoint reads numbers between commas, with or without brackets. It returns nil for any other text.
func parsePoint(text string) (point []float64) {
	for part := range strings.SplitSeq(strings.Trim(text, "[] "), ",") {
		number, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil {
			return nil
		}
		point = append(point, number)
	}
	return point
}
