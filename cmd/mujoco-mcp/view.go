package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/recorded"
)

func viewCommand() *cobra.Command {
	var run runFlag
	var start recorded.Start
	var options viewer.Options
	cmd := &cobra.Command{Use: "view [PATH] --run N [-o FILE]", Short: "Play a run in the window, or write it as a GIF or a video", Args: cobra.MaximumNArgs(1)}
	flags := cmd.Flags()
	flags.Var(&run, "run", "the run to show")
	cmd.MarkFlagsOneRequired("run")
	output := outputFlag(cmd, "write this `FILE`, with no display: .gif, or through ffmpeg .mp4, .mov, .mkv, .webm or .avi")
	flags.Int64Var(&start.Step, "step", 0, "start at this step; the window then opens paused")
	flags.Float64Var(&start.Speed, "speed", 1, "simulated seconds in each second")
	fps := flags.Int("fps", 25, "with -o, frames a second")
	flags.StringVar(&options.Camera, "camera", "", "with -o, one of the model's cameras, by `NAME`")
	flags.IntVar(&options.Width, "width", viewer.DefaultWidth, "with -o, pixels across")
	flags.IntVar(&options.Height, "height", viewer.DefaultHeight, "with -o, pixels down")
	flags.BoolVar(&options.Quality, "quality", false, "with -o, add shadows and smoothing, which are slow")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		if err := checkViewFlags(cmd, start.Speed); err != nil {
			return err
		}
		var path string
		input, err := logPath(arguments)
		if err == nil && flags.Changed("output") {
			path, err = destination(*output, input)
		}
		if err != nil {
			return err
		}
		return withLog([]string{input}, func(r *replay.Replayer) error {
			cursor, err := r.Open(cmd.Context(), uint64(run))
			if err != nil {
				return err
			}
			defer cursor.Close()
			if start.Paused = flags.Changed("step"); path == "" {
				return recorded.Play(cmd.Context(), cursor, fmt.Sprintf("run %d of %s - %s", run, cursor.Run.Session, programName), start)
			}
			frames, err := recorded.WriteMovie(cmd.Context(), cursor, path, start, *fps, options)
			if err == nil {
				printf(cmd.OutOrStdout(), "wrote %s: %s\n", *output, count(frames, "frame"))
			}
			return err
		})
	}
	return cmd
}

func checkViewFlags(cmd *cobra.Command, speed float64) error {
	const slowest, fastest = 1e-4, 1e4
	if !(speed >= slowest && speed <= fastest) {
		return fmt.Errorf("--speed must be from %g to %g, not %g", slowest, fastest, speed)
	}
	for _, name := range []string{"fps", "camera", "width", "height", "quality"} {
		if cmd.Flags().Changed(name) && !cmd.Flags().Changed("output") {
			return fmt.Errorf("--%s is for a movie; add -o FILE", name)
		}
	}
	return nil
}
