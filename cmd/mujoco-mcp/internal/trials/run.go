// Package trials has the commands that run trials: run and rerun.
package trials

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/gate"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/settings"
	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/stores"
	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/run"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

type studyRunner struct {
	store  string
	shard  shardFlag
	output *string
	asJSON *bool
	gate   gate.Gate
}

// RunCommand returns the command run.
func RunCommand() *cobra.Command {
	var r studyRunner
	cmd := &cobra.Command{
		Use:   "run STUDY.json",
		Short: "Run a study with no client, or carry on with it, and print its summary",
		Long: "Runs a study, or carries on with it. The exit status is 1 if it misses its criteria, " +
			"or if it has none and a trial ends in an error.",
		Args: cobra.ExactArgs(1),
	}
	r.asJSON = cli.JSONFlag(cmd)
	r.gate.AddFlags(cmd)
	cmd.Flags().StringVar(&r.store, "store", "",
		"`DIR` for the log (default "+settings.StoreVariable+", else one for this study and shard)")
	cmd.Flags().Var(&r.shard, "shard", "run every Nth trial; give each of N tasks another I, counted from 0 or from 1")
	r.output = cli.OutputFlag(cmd, "also write the trials as a signed `BUNDLE`")
	python := cli.PythonFlag(cmd, "run the program under the real Python at `PATH`, whichever the study names")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		file, err := plan.ReadFile(arguments[0], *python)
		if err != nil {
			return err
		}
		dir, err := r.storeFor(arguments[0])
		if err != nil {
			return err
		}
		return withStandalone(cmd.Context(), dir, file.Python, func(runner *run.Standalone) error { return r.run(cmd, runner, file) })
	}
	return cmd
}

func (r *studyRunner) storeFor(studyPath string) (string, error) {
	if named := cmp.Or(r.store, os.Getenv(settings.StoreVariable)); named != "" {
		return compiler.AbsolutePath(named)
	}
	name := "study-" + strings.TrimSuffix(filepath.Base(studyPath), filepath.Ext(studyPath))
	if r.shard.Count > 0 {
		name += fmt.Sprintf("-%d-of-%d", r.shard.Index, r.shard.Count)
	}
	group, err := stores.MakeWorkingGroup()
	return filepath.Join(group, name), err
}

// withStandalone opens a store in which to run trials, for the time of use. python is the real one to allow, if any.
func withStandalone(ctx context.Context, dir, python string, use func(*run.Standalone) error) (err error) {
	own, err := settings.Read()
	if err == nil {
		err = own.AllowPython(python)
	}
	if err != nil {
		return err
	}
	store, err := stores.OpenForWriting(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	models := compiler.NewLibrary(own.Compiler)
	defer models.Close()
	runner := &run.Standalone{Store: store, Models: models, Python: programs.NewPython(own.Recorder.Python)}
	defer runner.Python.Close()
	return use(runner)
}

func (r *studyRunner) run(cmd *cobra.Command, runner *run.Standalone, file *plan.File) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	inputs := append(file.Paths(), cmd.Flags().Arg(0), r.gate.RequirePath)
	if err := r.gate.Prepare(append(inputs, *r.output)...); err != nil {
		return err
	}
	var writeBundle bundleWriter
	if cmd.Flags().Changed("output") {
		var err error
		if writeBundle, err = prepareBundle(*r.output, inputs); err != nil {
			return err
		}
		runner.CheckSources = func(sources *content.Sources) error { return export.CheckNotSource(*r.output, sources) }
	}
	log.Printf("recording to %s", runner.Store.Dir())
	meter := cli.NewMeter("trials")
	runner.Progress = meter.Update
	result, err := runner.Study(ctx, file, plan.Shard(r.shard), func(what string) { log.Printf("carrying on with %s", what) })
	meter.Clear()
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted; the finished trials are kept, and the same command carries on")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", cmd.Flags().Arg(0), err)
	}
	current, err := runner.Store.Read()
	if err != nil {
		return err
	}
	if writeBundle != nil {
		if err := writeBundle(ctx, current, result); err != nil {
			return err
		}
		log.Printf("wrote %s", *r.output)
	}
	if result.Search != nil {
		return r.concludeSearch(ctx, out, result, replay.New(current, runner.Models))
	}
	return r.conclude(ctx, out, result, replay.New(current, runner.Models))
}

// conclude prints what the batch came to, and holds it to its criteria.
func (r *studyRunner) conclude(ctx context.Context, out io.Writer, result *run.Result, simulator study.Simulator) error {
	if err := r.print(ctx, out, result, simulator); err != nil {
		return err
	}
	if *r.asJSON {
		out = io.Discard
	}
	batch := result.Batch
	verdict, err := batch.Judge(ctx, func(*eventlog.Log) study.Simulator { return simulator }, r.gate.Require)
	switch {
	case err != nil:
		return err
	case verdict == nil:
		failed := batch.Summary().Statuses[eventlog.StatusError]
		problem := fmt.Sprintf("%d of %s ended in an error", failed, wording.Count(len(batch.Trials), "trial"))
		r.gate.CheckAloud(out, batch.Name(), "no trial ends in an error", failed == 0, problem)
	case batch.Study.Shards > 1 && len(r.gate.Require) == 0:
		cli.Printf(out, "the verdict needs every shard: give their bundles to %s verify\n", cli.ProgramName)
	default:
		r.gate.Judge(batch.Name(), verdict)
		if err := gate.Print(out, batch.Name(), verdict); err != nil {
			return err
		}
	}
	return r.gate.Conclude()
}

func (r *studyRunner) print(ctx context.Context, out io.Writer, result *run.Result, simulator study.Simulator) (err error) {
	if !*r.asJSON {
		var groups *study.Groups
		if result.Batch.IsGrid() {
			groups, err = result.Batch.JudgeGroups(ctx, func(*eventlog.Log) study.Simulator { return simulator }, r.gate.Require)
		}
		if err != nil {
			return err
		}
		return printSummary(out, result, groups)
	}
	everything := study.View{History: true, Warnings: result.Warnings, Require: r.gate.Require}
	everything.MaxBytes = new(math.MaxInt32)
	text, err := result.Batch.Reply(ctx, simulator, everything)
	if err == nil {
		cli.Printf(out, "%s\n", text)
	}
	return err
}

type bundleWriter func(context.Context, *eventlog.Log, *run.Result) error

// prepareBundle checks the bundle's path and loads the key before any trial runs, and returns what writes it afterwards.
func prepareBundle(output string, inputs []string) (bundleWriter, error) {
	path, err := stores.Destination(output, inputs...)
	if err != nil {
		return nil, err
	}
	key, err := settings.SigningKey()
	return func(ctx context.Context, from *eventlog.Log, result *run.Result) error {
		batches, whole := []*study.Batch{result.Batch}, []uint64(nil)
		if search := result.Search; search != nil {
			batches, whole = search.Batches(), []uint64{search.Event.Seq}
		}
		var runs []uint64
		for _, batch := range batches {
			runs, whole = append(runs, batch.Runs()...), append(whole, batch.Number)
		}
		return export.WriteWhole(path, func(w io.Writer) error { return from.WriteBundle(ctx, w, runs, key, whole...) })
	}, err
}

// shardFlag is --shard I/N. Shard N is shard 0, so tasks may be counted from either.
type shardFlag plan.Shard

func (s *shardFlag) String() string { return "" }

func (s *shardFlag) Type() string { return "I/N" }

func (s *shardFlag) Set(text string) error {
	before, after, _ := strings.Cut(text, "/")
	index, indexErr := strconv.ParseUint(before, 10, 20)
	shards, shardsErr := strconv.ParseUint(after, 10, 20)
	if indexErr != nil || shardsErr != nil || shards == 0 || index > shards {
		return errors.New("write it as 2/8, with I from 0 to N-1, or from 1 to N")
	}
	*s = shardFlag{Index: int(index % shards), Count: int(shards)}
	return nil
}
