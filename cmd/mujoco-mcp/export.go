package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

const modelFormat = "model"

type exporter struct {
	choice  runChoice
	options export.Options
}

func exportCommand() *cobra.Command {
	var e exporter
	cmd := &cobra.Command{
		Use:   "export [PATH...] " + runChoiceUsage + " -o FILE",
		Short: "Write runs as a signed bundle, a CSV or Parquet table of their steps or results, or their model's files",
	}
	e.choice.addFlags(cmd)
	output := outputFlag(cmd, "the `FILE` to write; for the format model, a new folder")
	choiceFlag(cmd, &e.options.Format, "format", "", "by default, FILE's extension",
		export.Bundle, export.CSV, export.Parquet, modelFormat)
	cmd.Flags().StringArrayVar(&e.options.Signals, "signal", nil,
		"a `SIGNAL` for the table, such as qpos, site:tip.pos or load:peg; may be repeated\n"+
			"(default: qpos, qvel, ctrl, sensors, and each guarded body's load and wrench)")
	cmd.Flags().BoolVar(&e.options.PerTrial, "per-trial", false,
		"one row for each trial or other run: its outcome, metrics, drawn conditions and any signal's last value")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		inputs, err := e.choice.inputs(cmd, arguments)
		if err != nil {
			return err
		}
		e.options.Choice = e.choice.Choice
		if e.options.Format == modelFormat {
			return e.exportModels(cmd, inputs, *output)
		}
		return e.exportFile(cmd, inputs, *output)
	}
	return cmd
}

func (e *exporter) exportFile(cmd *cobra.Command, inputs []string, output string) error {
	path, err := destination(output, inputs...)
	if err != nil {
		return err
	}
	e.options.Format = cmp.Or(e.options.Format, export.FormatOf(output))
	if e.options.Format == "" {
		return fmt.Errorf("cannot tell a format from %q; give --format with one of bundle, csv, parquet, model", output)
	}
	meter := newMeter("rows")
	e.options.Key, e.options.Progress = signingKey, meter.update
	var written *export.Written
	err = withSalvaged(cmd.Context(), inputs, func(logs []*replay.Replayer) error {
		return export.WriteWhole(path, func(w io.Writer) (err error) {
			written, err = export.Write(cmd.Context(), w, logs, e.options)
			return err
		})
	})
	meter.clear()
	if err != nil {
		return err
	}
	printf(cmd.OutOrStdout(), "wrote %s: %s\n", output, wording.Count(written.Runs, "run"))
	for _, study := range written.Studies {
		printf(cmd.OutOrStdout(), "  %s\n", study)
	}
	return nil
}

func (e *exporter) exportModels(cmd *cobra.Command, inputs []string, dir string) error {
	switch {
	case dir == "" || dir == "-":
		return errors.New("-o needs the name of a new folder")
	case len(e.options.Signals) > 0 || e.options.PerTrial:
		return errors.New("--signal and --per-trial are for csv and parquet")
	case len(inputs) > 1:
		return errors.New("give one store or bundle; each shard of a study has its model and its program")
	case eventlog.IsStore(filepath.Dir(filepath.Clean(dir))):
		return fmt.Errorf("cannot write %s: its folder is a store; choose a place outside it", dir)
	}
	e.options.Empty = true // a run has its model before its first step
	return withSalvaged(cmd.Context(), inputs, func(logs []*replay.Replayer) error {
		part, err := e.options.Find(logs[0])
		if err != nil {
			return err
		}
		models, programs, err := export.WriteModels(cmd.Context(), logs[0], part.Runs, dir)
		if err == nil {
			printf(cmd.OutOrStdout(), "wrote %s: %s and %s. %s says how to load each\n",
				dir, wording.Count(models, "model"), wording.Count(programs, "program"), export.GuideName)
		}
		return err
	})
}
