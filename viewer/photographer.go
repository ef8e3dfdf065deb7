package viewer

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"iter"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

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
	answer, err := p.renderer.ask(ctx, p.model, request{State: state, Subject: p.shot.Target})
	if p.shot.Bounds != nil {
		answer.Bounds = answer.Bounds.Union(*p.shot.Bounds)
	}
	p.shot.Bounds = &answer.Bounds
	return err
}

func (p *photographer) take(ctx context.Context, state []float64) (*image.RGBA, error) {
	answer, err := p.renderer.ask(ctx, p.model, request{State: state, Shot: &p.shot})
	if err != nil {
		return nil, err
	}
	p.last = answer.Photo
	p.note(p.last.Sight)
	pixels := image.NewRGBA(image.Rectangle{Max: p.shot.Size})
	y := p.shot.Size.Y
	for row := range slices.Chunk(p.last.RGB, 3*p.shot.Size.X) {
		y--
		into := pixels.Pix[y*pixels.Stride:]
		for x := range p.shot.Size.X {
			*(*[4]byte)(into[4*x:]) = [4]byte{row[3*x], row[3*x+1], row[3*x+2], 0xff}
		}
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

// rehearse includes each state in the view and writes it to spool. It returns their number.
func (p *photographer) rehearse(
	ctx context.Context, states iter.Seq2[[]float64, error], spool io.Writer,
) (frames int, err error) {
	for state, err := range states {
		if err != nil {
			return 0, err
		}
		if err := errors.Join(p.include(ctx, state), binary.Write(spool, binary.NativeEndian, state)); err != nil {
			return 0, fmt.Errorf("frame %d: %w", frames, err)
		}
		frames++
	}
	if frames == 0 {
		return 0, errors.New("there are no states to make a movie of")
	}
	return frames, nil
}
