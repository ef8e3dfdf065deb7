package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
)

const bundleFormat, csvFormat, parquetFormat, modelFormat = "bundle", "csv", "parquet", "model"

var exportFormats = []string{bundleFormat, csvFormat, parquetFormat, modelFormat}

type exporter struct {
	runChoice
	format  string
	signals []string
}

func exportCommand() *cobra.Command {
	var e exporter
	cmd := &cobra.Command{
		Use:   "export [PATH] " + runChoiceUsage + " -o FILE",
		Short: "Write runs as a signed bundle, their signals at every step as CSV or Parquet, or their model's files",
	}
	e.addFlags(cmd)
	output := outputFlag(cmd, "the `FILE` to write; for the format model, a new folder")
	choiceFlag(cmd, &e.format, "format", "", "by default, FILE's extension", exportFormats...)
	cmd.Flags().StringArrayVar(&e.signals, "signal", nil, "a `SIGNAL` for the table: qpos, qvel, ctrl, sensors, sensor:NAME, body:NAME, load:BODY or wrench:BODY;\n"+
		"may be repeated (default: the first four, and each guarded body's load and wrench)")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		input, err := e.input(arguments)
		if err != nil {
			return err
		}
		if e.format == modelFormat {
			return e.exportModels(cmd, input, *output)
		}
		path, err := destination(*output, input)
		if err == nil {
			err = e.settleFormat(*output)
		}
		if err != nil {
			return err
		}
		return withSalvaged(cmd.Context(), input, func(r *replay.Replayer) error {
			runs, err := e.find(r.Log)
			if err == nil {
				err = writeWhole(path, func(w io.Writer) error { return e.write(cmd.Context(), w, r, runs) })
			}
			if err == nil {
				printf(cmd.OutOrStdout(), "wrote %s: %s\n", *output, count(len(runs), "run"))
			}
			return err
		})
	}
	return cmd
}

// withSalvaged is withLog for a store that may be damaged, since its sound runs should still come out.
// use may be called a second time, after it has met damage.
func withSalvaged(ctx context.Context, path string, use func(*replay.Replayer) error) error {
	if err := withLog([]string{path}, use); !errors.As(err, new(*eventlog.Damage)) {
		return err
	}
	settings, err := readSettings()
	if err != nil {
		return err
	}
	salvaged, err := eventlog.Salvage(ctx, path)
	if err != nil {
		return err
	}
	defer salvaged.Close()
	if damage := salvaged.Damage(); damage != nil {
		log.Print(printable(fmt.Sprintf("warning: %v; a run that was still open may lack its last events", damage)))
	}
	return use(&replay.Replayer{Log: salvaged, Models: compiler.NewLibrary(settings.Compiler)})
}

func (e *exporter) exportModels(cmd *cobra.Command, input, dir string) error {
	switch {
	case dir == "" || dir == "-":
		return errors.New("-o needs the name of a new folder")
	case len(e.signals) > 0:
		return errors.New("--signal is for csv and parquet")
	case eventlog.IsStore(filepath.Dir(filepath.Clean(dir))):
		return fmt.Errorf("cannot write %s: its folder is a store; choose a place outside it", dir)
	}
	e.empty = true // a run has its model before its first step
	return withSalvaged(cmd.Context(), input, func(r *replay.Replayer) error {
		runs, err := e.find(r.Log)
		if err != nil {
			return err
		}
		models, programs, err := export.WriteModels(cmd.Context(), r, runs, dir)
		if err == nil {
			printf(cmd.OutOrStdout(), "wrote %s: %s and %s. %s says how to load each\n",
				dir, count(models, "model"), count(programs, "program"), export.GuideName)
		}
		return err
	})
}

func (e *exporter) settleFormat(output string) error {
	if e.format == "" {
		e.format = strings.ToLower(strings.TrimPrefix(filepath.Ext(output), "."))
	}
	if !slices.Contains(exportFormats, e.format) || e.format == modelFormat {
		return fmt.Errorf("cannot tell a format from %q; give --format with one of %s", output, strings.Join(exportFormats, ", "))
	}
	if e.format == bundleFormat && len(e.signals) > 0 {
		return errors.New("--signal is for csv and parquet; any signal can be exported from a bundle later")
	}
	e.empty = e.empty || e.format == bundleFormat // a fork may start from one
	return nil
}

func (e *exporter) write(ctx context.Context, w io.Writer, r *replay.Replayer, runs []uint64) error {
	if e.format == bundleFormat {
		key, err := signingKey()
		if err != nil {
			return err
		}
		return r.Log.WriteBundle(ctx, w, runs, key)
	}
	table, err := export.Plan(ctx, r, runs, e.signals)
	if err != nil {
		return err
	}
	meter := newMeter("rows")
	defer meter.clear()
	if table.Progress = meter.update; e.format == csvFormat {
		return table.WriteCSV(ctx, w)
	}
	return table.WriteParquet(ctx, w)
}
