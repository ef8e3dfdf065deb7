package files

import (
	"fmt"
	"log"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/recorded"
)

// ViewCommand returns the command view.
func ViewCommand() *cobra.Command {
	var run cli.RunFlag
	var start recorded.Start
	var film viewer.Film
	cmd := &cobra.Command{
		Use:   "view [PATH] --run N [-o FILE]",
		Short: "Play a run in the window, or write it as a GIF or a video",
		Args:  cobra.MaximumNArgs(1),
	}
	flags := cmd.Flags()
	flags.Var(&run, "run", "the run to show")
	cmd.MarkFlagsOneRequired("run")
	output := cli.OutputFlag(cmd, "write this `FILE`, with no display: .gif, or through ffmpeg .mp4, .mov, .mkv, .webm or .avi")
	flags.Int64Var(&start.Step, "step", 0, "start at this step; the window then opens paused")
	flags.Float64Var(&start.Speed, "speed", 1, "simulated seconds in each second")
	movieFlags := filmFlags(&film)
	flags.AddFlagSet(movieFlags)
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		if err := checkViewFlags(flags, movieFlags, start.Speed); err != nil {
			return err
		}
		input, err := stores.LogPath(arguments)
		if err == nil && flags.Changed("output") {
			film.Path, err = stores.Destination(*output, input)
		}
		if err != nil {
			return err
		}
		start.Paused = flags.Changed("step")
		return stores.WithLog([]string{input}, func(r *replay.Replayer) error {
			cursor, err := r.OpenWhole(cmd.Context(), uint64(run))
			if err != nil {
				return err
			}
			defer cursor.Close()
			defer func() { noteDeviation(cmd, r.Deviation()) }()
			if film.Path == "" {
				title := fmt.Sprintf("run %d of %s - %s", run, cursor.Run.Session, cli.ProgramName)
				if cursor.IsElsewhere() {
					title = "on another engine: " + title
				}
				return recorded.Play(cmd.Context(), cursor, title, start)
			}
			return writeMovie(cmd, cursor, start, film, *output)
		})
	}
	return cmd
}

// filmFlags are those that mean nothing to the window.
func filmFlags(film *viewer.Film) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	optionalNumber := func(target **float64) func(string) error {
		return func(text string) error {
			number, err := strconv.ParseFloat(text, 64)
			*target = &number
			return err
		}
	}
	flags.IntVar(&film.FPS, "fps", recorded.DefaultFPS, "with -o, frames a second")
	flags.StringVar(&film.Camera, "camera", "", "with -o, one of the model's cameras, by `NAME`")
	flags.StringVar(&film.LookAt.Name, "lookat", "", "with -o, the `TARGET` to follow: a body, a site, or X,Y,Z")
	flags.Func("distance", "with -o, the camera's distance in `METRES`", optionalNumber(&film.Distance))
	flags.Func("azimuth", "with -o, its heading in `DEGREES`: 0 looks along +x, 90 along +y", optionalNumber(&film.Azimuth))
	flags.Func("elevation", "with -o, its tilt in `DEGREES`: -90 looks down", optionalNumber(&film.Elevation))
	flags.BoolVar(&film.Contacts, "contacts", false, "with -o, draw contact points and forces")
	flags.IntVar(&film.Width, "width", viewer.DefaultWidth, "with -o, pixels across")
	flags.IntVar(&film.Height, "height", viewer.DefaultHeight, "with -o, pixels down")
	flags.BoolVar(&film.Quality, "quality", false, "with -o, add shadows and smoothing, which are slow")
	return flags
}

func checkViewFlags(all, movieFlags *pflag.FlagSet, speed float64) (err error) {
	const slowest, fastest = 1e-4, 1e4
	if !(speed >= slowest && speed <= fastest) {
		return fmt.Errorf("--speed must be from %g to %g, not %g", slowest, fastest, speed)
	}
	movieFlags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !all.Changed("output") {
			err = fmt.Errorf("--%s is for a movie; add -o FILE", flag.Name)
		}
	})
	return err
}

func writeMovie(cmd *cobra.Command, cursor *replay.Cursor, start recorded.Start, film viewer.Film, name string) error {
	renderer := viewer.NewRenderer(nil)
	defer renderer.Close()
	meter := cli.NewMeter("frames")
	film.Progress = meter.Update
	movie, err := recorded.WriteMovie(cmd.Context(), renderer, cursor, start, film)
	meter.Clear()
	if err != nil {
		return err
	}
	for _, warning := range movie.Warnings {
		log.Print(wording.Printable("warning: " + warning))
	}
	cli.Printf(cmd.OutOrStdout(), "wrote %s: %s\n", name, wording.Count(movie.Frames, "frame"))
	return nil
}
