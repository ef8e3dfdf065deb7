package viewer

import (
	"context"
	"encoding/binary"
	"image"
	"io"
	"iter"
	"os"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/movie"
)

// Film says how to make a movie.
type Film struct {
	Options
	// Path ends in .gif or, for a video through ffmpeg, in .mp4, .mov, .mkv, .webm or .avi.
	Path string
	FPS  int
	// Progress, if not nil, is told how many frames are drawn.
	Progress func(done, total int64)
}

// Movie is one that was written. Warnings say where its subject cannot be seen.
type Movie struct {
	Frames   int
	Warnings []string
}

// Movie draws each state as one frame of a file. The default camera holds still and frames the whole motion.
//
// states is read once, and may reuse its slice. After an error, the path is as it was.
func (r *Renderer) Movie(
	ctx context.Context, model *engine.Model, states iter.Seq2[[]float64, error], film Film,
) (*Movie, error) {
	shot, err := film.resolve(model)
	if err != nil {
		return nil, err
	}
	output, err := movie.Create(film.Path, film.FPS, movie.FFmpeg{Path: r.env.findProgram("ffmpeg"), Env: r.env})
	if err != nil {
		return nil, err
	}
	defer output.Discard()

	// The camera can be placed only after the last state, so the states wait on disk.
	spool, err := os.CreateTemp("", "mujoco-mcp-states-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = spool.Close() }()
	if err := os.Remove(spool.Name()); err != nil {
		return nil, err
	}
	camera := &photographer{renderer: r, model: model, options: film.Options, shot: shot}
	frames, err := camera.rehearse(ctx, states, spool)
	if err != nil {
		return nil, err
	}

	state := make([]float64, model.StateSize)
	stateBytes, drawn := int64(binary.Size(state)), 0
	err = output.Write(ctx, movie.Clip{Size: shot.Size, Frames: frames, Draw: func(frame int) (*image.RGBA, error) {
		if film.Progress != nil && frame == drawn { // a GIF first draws a few out of turn
			drawn++
			film.Progress(int64(drawn), int64(frames))
		}
		spooled := io.NewSectionReader(spool, int64(frame)*stateBytes, stateBytes)
		if err := binary.Read(spooled, binary.NativeEndian, state); err != nil {
			return nil, err
		}
		return camera.take(ctx, state)
	}})
	return &Movie{frames, camera.warnings()}, err
}
