package viewer

import (
	"context"
	"image"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/movie"
)

// Clip draws a few states, each under its label, and returns them with a GIF that plays them in a loop.
// The free camera holds still, and frames the whole motion of what it looks at.
// To keep the GIF under aimBytes, it leaves out more and more of the slight changes in shading.
func (r *Renderer) Clip(
	ctx context.Context, model *engine.Model, stills []Still, options Options, aimBytes int,
) (frames []*image.RGBA, gif []byte, err error) {
	// However many frames there are, a loop takes about this long, and then rests on the last.
	const playSeconds, restCentiseconds = 2, 100
	if frames, err = r.drawSteadily(ctx, model, stills, options); err != nil {
		return nil, nil, err
	}
	size := frames[0].Rect.Size()
	face, err := labelFace(size.X)
	if err != nil {
		return nil, nil, err
	}
	for i, frame := range frames {
		label(frame, face, stills[i].Label)
	}
	gif, err = movie.SmallGIF(max(len(frames)/playSeconds, 1), movie.Clip{
		Size: size, Frames: len(frames), RestCentiseconds: restCentiseconds,
		Draw: func(frame int) (*image.RGBA, error) { return frames[frame], nil },
	}, aimBytes)
	return frames, gif, err
}

func (r *Renderer) drawSteadily(ctx context.Context, model *engine.Model, stills []Still, options Options) ([]*image.RGBA, error) {
	shot, err := options.resolve(model)
	if err != nil {
		return nil, err
	}
	shot.Steady = true
	camera := &photographer{renderer: r, model: model, options: options, shot: shot}
	r.filming.Lock()
	defer r.filming.Unlock()
	for _, still := range stills {
		if err := camera.include(ctx, still.State); err != nil {
			return nil, err
		}
	}
	frames := make([]*image.RGBA, len(stills))
	for i, still := range stills {
		if frames[i], err = camera.take(ctx, still.State); err != nil {
			return nil, err
		}
	}
	return frames, nil
}
