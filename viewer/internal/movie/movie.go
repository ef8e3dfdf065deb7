// Package movie writes pictures as a GIF or a video, holding only a few of them in memory.
package movie

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mujoco-mcp/mujoco-mcp/viewer/internal/advice"
)

const (
	// maxGIFRate is the rate above which browsers slow a GIF down.
	maxGIFRate   = 50
	maxVideoRate = 240
)

var videoExtensions = []string{".mp4", ".mov", ".mkv", ".webm", ".avi"}

// Clip is a sequence of pictures of one size, which can be drawn in any order.
type Clip struct {
	Size   image.Point
	Frames int
	Draw   func(frame int) (*image.RGBA, error)
	// RestCentiseconds is how much longer a GIF shows its last frame.
	RestCentiseconds int
}

// Output is a movie that is not written yet. It is drafted beside its path, and renamed when whole.
type Output struct {
	path   string
	draft  *os.File
	fps    int
	encode func(ctx context.Context, file *os.File, fps int, clip Clip) error
}

// Create checks that a movie can be written at path, in the format that its extension names.
func Create(path string, fps int, ffmpeg FFmpeg) (*Output, error) {
	output, maxRate := &Output{path: path, fps: fps, encode: writeGIFFile}, maxGIFRate
	extension := strings.ToLower(filepath.Ext(path))
	if extension != ".gif" {
		if !slices.Contains(videoExtensions, extension) {
			return nil, fmt.Errorf("cannot tell a movie format from %q; end it with .gif or one of %s",
				path, strings.Join(videoExtensions, ", "))
		}
		if ffmpeg.Path == "" {
			return nil, fmt.Errorf("writing %s needs ffmpeg, which is not on PATH. %s, or write a .gif", extension, advice.FFmpeg)
		}
		output.encode, maxRate = ffmpeg.writeVideo, maxVideoRate
	}
	if fps < 1 || fps > maxRate {
		return nil, fmt.Errorf("a %s file takes 1 to %d frames a second, not %d", extension, maxRate, fps)
	}
	var err error
	if output.draft, err = os.CreateTemp(filepath.Dir(path), ".draft-*"+extension); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return output, nil
}

// Write encodes the clip and puts the file in place.
func (o *Output) Write(ctx context.Context, clip Clip) error {
	if err := errors.Join(o.encode(ctx, o.draft, o.fps, clip), o.draft.Close()); err != nil {
		return err
	}
	return os.Rename(o.draft.Name(), o.path)
}

// Discard removes the draft, if Write has not put it in place.
func (o *Output) Discard() {
	_ = o.draft.Close()
	_ = os.Remove(o.draft.Name())
}
