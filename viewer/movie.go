package viewer

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"iter"
	"os"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/movie"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/scene"
)

// Movie draws each state as one frame of a file: a GIF for .gif, or through ffmpeg a video for
// .mp4, .mov, .mkv, .webm or .avi. The default camera holds still and frames the whole motion.
//
// states is read once, and may reuse its slice. After an error, path is as it was.
func (r *Renderer) Movie(ctx context.Context, path string, model *engine.Model, fps int, states iter.Seq2[[]float64, error], options Options) error {
	v, err := options.resolve(model)
	if err != nil {
		return err
	}
	output, err := movie.Create(path, fps)
	if err != nil {
		return err
	}
	defer output.Discard()

	// The camera can be placed only after the last state, so the states wait on disk.
	spool, err := os.CreateTemp("", "mujoco-mcp-states-")
	if err != nil {
		return err
	}
	defer func() { _ = spool.Close() }()
	if err := os.Remove(spool.Name()); err != nil {
		return err
	}
	frames, bounds := 0, scene.NoBox
	for state, err := range states {
		if err != nil {
			return err
		}
		answer, err := r.ask(ctx, model, request{State: state})
		if err == nil {
			err = binary.Write(spool, binary.NativeEndian, state)
		}
		if err != nil {
			return fmt.Errorf("frame %d: %w", frames, err)
		}
		frames, bounds = frames+1, bounds.Union(answer.Bounds)
	}
	if frames == 0 {
		return errors.New("there are no states to make a movie of")
	}

	v.Bounds = &bounds
	state := make([]float64, model.StateSize)
	stateBytes := int64(binary.Size(state))
	return output.Write(ctx, movie.Clip{Size: v.Size, Frames: frames, Draw: func(frame int) (*image.RGBA, error) {
		if err := binary.Read(io.NewSectionReader(spool, int64(frame)*stateBytes, stateBytes), binary.NativeEndian, state); err != nil {
			return nil, err
		}
		return r.draw(ctx, model, state, v)
	}})
}
