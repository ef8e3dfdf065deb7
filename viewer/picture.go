package viewer

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"math"
	"slices"

	"golang.org/x/image/draw"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

// Picture is a PNG, with what it does not tell by itself.
type Picture struct {
	PNG  []byte
	Size image.Point
	// Pose is where the free camera stood, if it took the picture.
	Pose *scene.Pose
	// LongestArrowN is the greatest contact force in a single picture that draws them.
	LongestArrowN float64
	// Warnings say why the subject cannot be seen, or what was done to show it.
	Warnings []string
}

// Picture draws a state, which is the model's mjSTATE_INTEGRATION.
func (r *Renderer) Picture(ctx context.Context, model *engine.Model, state []float64, options Options) (*Picture, error) {
	shot, err := options.resolve(model)
	if err != nil {
		return nil, err
	}
	camera := &photographer{renderer: r, model: model, options: options, shot: shot}
	pixels, err := camera.take(ctx, state)
	if err != nil {
		return nil, err
	}
	picture, err := camera.develop(pixels)
	picture.LongestArrowN = camera.last.LongestArrowN
	return picture, err
}

// PNG is Picture, for a caller that wants only the file.
func (r *Renderer) PNG(ctx context.Context, model *engine.Model, state []float64, options Options) ([]byte, error) {
	picture, err := r.Picture(ctx, model, state, options)
	if err != nil {
		return nil, err
	}
	return picture.PNG, nil
}

// photographer takes any number of pictures in one way, and gathers what went wrong.
type photographer struct {
	renderer *Renderer
	model    *engine.Model
	options  Options
	shot     scene.Shot

	last     scene.Photo
	problems []scene.Problem
	blockers []string
}

// include widens the view to hold a state, so that the camera can stand still through a motion.
func (p *photographer) include(ctx context.Context, state []float64) error {
	answer, err := p.renderer.ask(ctx, p.model, request{State: state})
	if p.shot.Bounds != nil {
		answer.Bounds = answer.Bounds.Union(*p.shot.Bounds)
	}
	p.shot.Bounds = &answer.Bounds
	return err
}

func (p *photographer) take(ctx context.Context, state []float64) (*image.RGBA, error) {
	answer, err := p.renderer.ask(ctx, p.model, request{state, &p.shot})
	if err != nil {
		return nil, err
	}
	p.last = answer.Photo
	p.note(p.last.Sight)
	pixels := image.NewRGBA(image.Rectangle{Max: p.shot.Size})
	for i := range p.shot.Size.X * p.shot.Size.Y {
		rgb := p.last.RGB[3*i : 3*i+3]
		*(*[4]byte)(pixels.Pix[4*i:]) = [4]byte{rgb[0], rgb[1], rgb[2], 0xff}
	}
	return pixels, nil
}

func (p *photographer) note(sight scene.Sight) {
	if sight.Problem != scene.NoProblem && !slices.Contains(p.problems, sight.Problem) {
		p.problems = append(p.problems, sight.Problem)
	}
	const mostNamed = 6
	for _, geom := range sight.Blockers {
		name := "geom " + args.Clip(p.model.Geoms.Names[geom])
		if body := p.model.Geoms.Items[geom].Body; body != 0 {
			name = "body " + args.Clip(p.model.Bodies.Names[body])
		}
		if len(p.blockers) < mostNamed && !slices.Contains(p.blockers, name) {
			p.blockers = append(p.blockers, name)
		}
	}
}

func (p *photographer) warnings() (warnings []string) {
	subject, remedy := "what moves", "give lookat, or change the distance"
	if name := p.options.LookAt.Name; name != "" {
		subject, remedy = fmt.Sprintf("%q", args.Clip(name)), "omit distance"
	}
	hidden := fmt.Sprintf("%s is hidden behind %s", subject, args.List(p.blockers))
	seeThrough := ", drawn see-through here"
	if p.shot.Camera != scene.FreeCamera {
		remedy = "omit camera for a view that frames it"
		seeThrough = "; " + remedy
	}
	wording := map[scene.Problem]string{
		scene.NoShapes:    "the model has no geoms, so there is nothing to draw",
		scene.Transparent: subject + " is not drawn, since its geoms are transparent: their rgba ends in 0",
		scene.OutOfView:   subject + " is outside the camera's view; " + remedy,
		scene.TooSmall:    subject + " is too small to see from this far; " + remedy,
		scene.Blocked:     hidden + seeThrough,
	}
	for _, problem := range p.problems {
		warnings = append(warnings, wording[problem])
	}
	return warnings
}

// develop makes a Picture of what was taken.
func (p *photographer) develop(pixels image.Image) (picture *Picture, err error) {
	picture = &Picture{Size: pixels.Bounds().Size(), Warnings: p.warnings()}
	if p.shot.Camera == scene.FreeCamera {
		picture.Pose = new(p.last.Pose)
	}
	picture.PNG, err = encode(pixels)
	return picture, err
}

func encode(pixels image.Image) ([]byte, error) {
	var encoded bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, pixels)
	return encoded.Bytes(), err
}

// Shrink scales the picture down, if it must, until its PNG has at most so many bytes.
func (p *Picture) Shrink(mostBytes int) error {
	if len(p.PNG) <= mostBytes {
		return nil
	}
	original, err := png.Decode(bytes.NewReader(p.PNG))
	if err != nil {
		return err
	}
	const margin = 0.9 // a smaller picture has more detail in each pixel
	whole, scale := original.Bounds().Size(), 1.0
	for err == nil && len(p.PNG) > mostBytes {
		scale *= margin * math.Sqrt(float64(mostBytes)/float64(len(p.PNG)))
		p.Size = image.Pt(int(scale*float64(whole.X)), int(scale*float64(whole.Y)))
		smaller := image.NewRGBA(image.Rectangle{Max: p.Size})
		draw.ApproxBiLinear.Scale(smaller, smaller.Rect, original, original.Bounds(), draw.Src, nil)
		p.PNG, err = encode(smaller)
	}
	p.Warnings = append(p.Warnings,
		fmt.Sprintf("scaled down from %d×%d pixels, since clients refuse a picture of that many bytes", whole.X, whole.Y))
	return err
}
