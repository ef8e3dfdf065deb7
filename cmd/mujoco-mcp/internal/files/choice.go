package files

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
)

// runChoiceUsage is how a runChoice is written in a command's usage line.
const runChoiceUsage = "(--run N... | --session ID | --batch N... | --all)"

type runChoice struct {
	export.Choice
	all bool
}

func (c *runChoice) addFlags(cmd *cobra.Command) {
	cmd.Flags().Var((*cli.RunsFlag)(&c.Runs), "run", "these runs")
	cmd.Flags().StringVar(&c.Session, "session", "", "the runs of the session with this `ID`")
	cmd.Flags().Var((*cli.RunsFlag)(&c.Batches), "batch", "the trials of these batches")
	cmd.Flags().BoolVar(&c.all, "all", false, "every run, which is the default for bundles")
	cmd.Flags().BoolVar(&c.Empty, "empty", false, "also the runs that ended without a step, which a bundle always has")
	cmd.MarkFlagsMutuallyExclusive("run", "session", "batch", "all")
}

// inputs returns the stores and the bundles, and takes the other arguments as more runs or batches.
func (c *runChoice) inputs(cmd *cobra.Command, arguments []string) ([]string, error) {
	numbers := (*cli.RunsFlag)(&c.Runs)
	if len(c.Batches) > 0 {
		numbers = (*cli.RunsFlag)(&c.Batches)
	}
	paths := numbers.TakeNumbers(arguments)
	// An unset shell variable must not choose everything.
	blank := cmd.Flags().Changed("session") || cmd.Flags().Changed("all")
	onlyBundles := len(paths) > 0 && !slices.ContainsFunc(paths, isFolder)
	if len(*numbers) == 0 && c.Session == "" && !c.all && (blank || !onlyBundles) {
		return nil, errors.New("no run is chosen; give one of " + runChoiceUsage)
	}
	if len(paths) > 0 {
		return paths, nil
	}
	path, err := stores.LogPath(nil)
	return []string{path}, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
