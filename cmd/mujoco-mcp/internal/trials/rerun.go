package trials

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/gate"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cpython"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/run"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search"
)

type rerunner struct {
	request                run.RerunRequest
	model, program, config string
	python                 *string
	asJSON                 *bool
	gate                   gate.Gate
}

// RerunCommand returns the command rerun.
func RerunCommand() *cobra.Command {
	var r rerunner
	cmd := &cobra.Command{
		Use:   "rerun [PATH] (--batch N | --run N)",
		Short: "Repeat recorded trials with another model, program, config or build, and exit with 1 if any changed",
		Long: "Repeats trials under their own drawn conditions, and lists those with another outcome or status, " +
			"or a peak force over a quarter higher.\n" +
			"It fails on any such trial, on a missing one, and on the study's criteria. With --require, only those criteria decide.\n" +
			"It writes nothing to the store or the bundle.",
		Args: cobra.MaximumNArgs(1),
	}
	r.asJSON = cli.JSONFlag(cmd)
	r.gate.AddFlags(cmd)
	cmd.Flags().Var((*cli.RunFlag)(&r.request.Batch), "batch", "the trials of this batch, or of this search's answer (default: the only one)")
	cmd.Flags().Var((*cli.RunFlag)(&r.request.Run), "run", "this run")
	cmd.Flags().StringVar(&r.model, "model", "", "a model `FILE` in place of the recorded one")
	cmd.Flags().StringVar(&r.program, "program", "", "a Python `FILE` in place of the recorded program")
	cmd.Flags().StringVar(&r.config, "config", "", "a JSON `FILE` with a config to merge over each trial's")
	r.python = cli.PythonFlag(cmd, "run the program, recorded or new, under the real Python at `PATH`; it can do all that you can")
	cmd.MarkFlagsMutuallyExclusive("batch", "run")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		// An unset shell variable must not turn the test into one that cannot fail.
		for _, name := range []string{"model", "program", "config"} {
			if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
				return fmt.Errorf("--%s is empty; give a file", name)
			}
		}
		return stores.WithLog(arguments, func(old *replay.Replayer) error {
			if err := r.gate.Prepare(old.Log.Path(), r.model, r.program, r.config); err != nil {
				return err
			}
			if err := r.complete(old.Log); err != nil {
				return err
			}
			if err := r.findAnswer(cmd.Context(), old); err != nil {
				return err
			}
			return r.run(cmd.Context(), cmd.OutOrStdout(), old)
		})
	}
	return cmd
}

// findAnswer has a search stand for the batch that confirmed its answer.
func (r *rerunner) findAnswer(ctx context.Context, old *replay.Replayer) error {
	_, isSearch, err := old.Log.RoundsOf(r.request.Batch)
	if err != nil || !isSearch {
		return err
	}
	found, err := search.Read(ctx, old.Log, old, r.request.Batch)
	if err != nil {
		return err
	}
	if found.Answer == nil {
		return fmt.Errorf("search %d has no answer to rerun", r.request.Batch)
	}
	r.request.Batch = found.Answer.Batch.Number
	return nil
}

// complete fills in the request from the flags' files and from the log.
func (r *rerunner) complete(log *eventlog.Log) (err error) {
	if r.request.Batch == 0 && r.request.Run == 0 {
		batches, err := study.FoldRounds(log)
		if err != nil {
			return err
		}
		if len(batches) == 0 {
			return fmt.Errorf("%s has no batch, so give --run N; %s log --runs lists the runs", log.Path(), cli.ProgramName)
		}
		if len(batches) > 1 {
			return fmt.Errorf("give --batch N or --run N; the batches of %s are %v", log.Path(), batches)
		}
		r.request.Batch = batches[0]
	}
	if r.request.Python = *r.python != ""; r.program != "" && !r.request.Python {
		source, err := plan.ReadProgram(r.program)
		if err != nil {
			return err
		}
		r.request.Program = &source
	}
	if r.config != "" {
		if r.request.Config, err = plan.ReadJSON(r.config); err != nil {
			return err
		}
	}
	if r.model != "" {
		r.request.Model = new(plan.ModelNamed(r.model))
		return r.loadAsBefore(log, r.request.Model)
	}
	return nil
}

// captureProgram reads a new program for real Python. Beside it are also taken the files that the old one had, such as its data.
func (r *rerunner) captureProgram(ctx context.Context, old *replay.Replayer, python *programs.Python) error {
	if r.program == "" || !r.request.Python {
		return nil
	}
	runs, err := eventlog.Collect(old.Log.Runs(eventlog.RunQuery{Run: r.request.Run, Batch: r.request.Batch}))
	if err != nil {
		return err
	}
	at := cpython.Location{Path: r.program}
	for e, err := range old.UnderRealPython(runs) {
		if err == nil && len(e.Code) > 0 {
			at.Earlier, err = old.Log.Sources(e.Code[0])
		}
		if err != nil {
			return err
		}
		break //nolint:staticcheck // the trials have one program
	}
	r.request.Hash, err = python.Capture(ctx, at)
	return err
}

// loadAsBefore gives a new URDF the options with which the old one was loaded.
func (r *rerunner) loadAsBefore(log *eventlog.Log, load *calls.LoadArguments) error {
	query := eventlog.RunQuery{Run: r.request.Run, Batch: r.request.Batch}
	run, err := eventlog.First(log.Runs(query))
	if run == nil {
		return err // the rerun says what the number is
	}
	first, err := log.Event(run.Number)
	if err != nil {
		return err
	}
	sources, err := log.Sources(first.Start.Sources)
	if err != nil {
		return err
	}
	if len(sources.Recipe.Attachments) > 0 {
		cli.Printf(os.Stderr, "warning: the recorded model had parts attached, and --model stands for the whole of it\n")
	}
	if strings.EqualFold(filepath.Ext(load.FilePath), ".urdf") {
		load.Actuators, load.FloatingBase = sources.Recipe.Actuators, sources.Recipe.FloatingBase
		load.PlainURDF = sources.Recipe.URDFRules == 0 && strings.EqualFold(filepath.Ext(run.Source), ".urdf")
	}
	return nil
}

// run records in a store that is thrown away, since trials are only ever run into one.
func (r *rerunner) run(ctx context.Context, out io.Writer, old *replay.Replayer) error {
	scratch, err := os.MkdirTemp("", cli.ProgramName+"-rerun-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	return withStandalone(ctx, scratch, *r.python, func(runner *run.Standalone) error {
		if err := r.captureProgram(ctx, old, runner.Python); err != nil {
			return err
		}
		meter := cli.NewMeter("trials")
		runner.Progress = meter.Update
		result, err := runner.Rerun(ctx, old, r.request)
		meter.Clear()
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			return err
		}
		if s := result.Batch.Study; s.Shards > 1 {
			warning := fmt.Sprintf("this is only shard %d/%d of a study of %d trials", s.Shard, s.Shards, s.Size)
			result.Warnings = append(result.Warnings, warning)
		}
		simulator, err := runner.Simulator(old.Log, result.Batch)
		if err != nil {
			return err
		}
		found, err := r.compare(ctx, old.Log, result, simulator)
		if err != nil {
			return err
		}
		return r.conclude(out, found)
	})
}
