package movie

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// FFmpeg is the program that encodes videos, and the environment to run it in. Path is empty if there is none.
type FFmpeg struct {
	Path string
	Env  []string
}

// writeVideo runs ffmpeg in the file's folder, so that it sees no part of a path that the user chose.
func (f FFmpeg) writeVideo(ctx context.Context, file *os.File, fps int, clip Clip) error {
	command := exec.CommandContext(ctx, f.Path, "-loglevel", "error", "-y",
		"-f", "rawvideo", "-pixel_format", "rgba", "-video_size", fmt.Sprintf("%dx%d", clip.Size.X, clip.Size.Y),
		"-framerate", strconv.Itoa(fps), "-i", "pipe:0",
		"-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p", // what every player reads, and it needs even sides
		"file:"+filepath.Base(file.Name()))
	command.Env = f.Env
	var said bytes.Buffer
	command.Dir, command.Stderr = filepath.Dir(file.Name()), &said
	input, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return fmt.Errorf("starting ffmpeg: %w", err)
	}
	var drawErr error
	for frame := 0; frame < clip.Frames && err == nil; frame++ {
		var picture *image.RGBA
		if picture, drawErr = clip.Draw(frame); drawErr != nil {
			break
		}
		_, err = input.Write(picture.Pix)
	}
	_ = input.Close() // Wait reports whatever went wrong
	switch exit := command.Wait(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case drawErr != nil:
		return drawErr
	case exit != nil:
		return fmt.Errorf("ffmpeg failed (%w): %s", exit, bytes.TrimSpace(said.Bytes()))
	}
	return err
}
