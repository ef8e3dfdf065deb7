package main

import "github.com/spf13/cobra"

func evidenceCommands() []*cobra.Command {
	return []*cobra.Command{sealCommand(), diffCommand(), pruneCommand()}
}
