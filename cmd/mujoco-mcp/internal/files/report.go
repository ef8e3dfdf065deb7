package files

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/gate"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/prove"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/replay/recording"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/handover"
)

// ReportCommand returns the command report.
func ReportCommand() *cobra.Command {
	var choice runChoice
	var v prove.VerifyFlags
	var criteria gate.Gate
	request := handover.Request{Options: export.Options{Format: export.HTML}}
	cmd := &cobra.Command{
		Use:   "report [PATH...] " + runChoiceUsage + " -o FILE.html",
		Short: "Verify and replay runs or a study, and write one HTML file about them",
		Long: "Writes a self-contained report. Several bundles are read as the shards of one study.\n" +
			"If a check of the record fails, or a study misses its criteria, the report is still written, says so at the top, " +
			"and the exit status is not 0.",
	}
	choice.addFlags(cmd)
	v.AddFlags(cmd)
	criteria.AddRequireFlag(cmd)
	output := cli.OutputFlag(cmd, "the HTML `FILE` to write")
	cmd.Flags().StringArrayVar(&request.Signals, "signal", nil,
		"a `SIGNAL` to plot beside the guarded loads, in place of qpos; may be repeated")
	cmd.Flags().StringVar(&request.View.Camera, "camera", "", "the model's camera, by `NAME`, for the pictures")
	python := cli.PythonFlag(cmd, "check recorded scripts on the MuJoCo of the Python at `PATH`")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		inputs, err := choice.inputs(cmd, arguments)
		if err != nil {
			return err
		}
		kept := append([]string{cmd.Flag("seal").Value.String(), v.SignerPath, criteria.RequirePath}, inputs...)
		path, err := stores.Destination(*output, kept...)
		if err != nil {
			return err
		}
		request.Choice, request.Verifier, request.Require = choice.Choice, v.Verifier, criteria.Require
		if *python != "" {
			player := &recording.Player{Python: *python, Environment: os.Environ()}
			defer player.Close()
			request.PlayEpisode = player.Play
		}
		return handOver(cmd, inputs, *output, path, request)
	}
	return cmd
}
