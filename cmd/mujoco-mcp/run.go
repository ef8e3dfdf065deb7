package main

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

	"github.com/mujoco-mcp/mujoco-mcp/engine/compiler"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/mcp"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/plan"
)

type studyRunner struct {
	store  string
	shard  shardFlag
	output *string
	asJSON *bool
}

func runCommand() *cobra.Command {
	var r studyRunner
	cmd := &cobra.Command{
		Use:   "run STUDY.json",
		Short: "Run a study with no client, or carry on with it, and print its summary",
		Args:  cobra.ExactArgs(1),
	}
	r.asJSON = jsonFlag(cmd)
	cmd.Flags().StringVar(&r.store, "store", "",
		"`DIR` for the log (default "+storeSetting+", else one for this study and shard)")
	cmd.Flags().Var(&r.shard, "shard", "run every Nth trial; give each of N tasks another I, counted from 0 or from 1")
	r.output = outputFlag(cmd, "also write the trials as a signed `BUNDLE`")
	cmd.RunE = func(cmd *cobra.Command, arguments []string) error {
		file, err := plan.ReadFile(arguments[0])
		if err != nil {
			return err
		}
		dir, err := r.storeFor(arguments[0])
		if err != nil {
			return err
		}
		run := func(offline *mcp.Offline, store *eventlog.Store) error { return r.run(cmd, offline, store, file) }
		return withOffline(cmd.Context(), dir, eventlog.SyncAlways, run)
	}
	return cmd
}

func (r *studyRunner) storeFor(studyPath string) (string, error) {
	if named := cmp.Or(r.store, os.Getenv(storeSetting)); named != "" {
		return compiler.AbsolutePath(named)
	}
	name := "study-" + strings.TrimSuffix(filepath.Base(studyPath), filepath.Ext(studyPath))
	if r.shard.Count > 0 {
		name += fmt.Sprintf("-%d-of-%d", r.shard.Index, r.shard.Count)
	}
	group, err := makeWorkingGroup()
	return filepath.Join(group, name), err
}

// withOffline opens a store for calls that have no client, and so no time limit.
func withOffline(
	ctx context.Context, dir string, sync eventlog.SyncMode, use func(*mcp.Offline, *eventlog.Store) error,
) (err error) {
	own, err := readSettings()
	if err != nil {
		return err
	}
	s, err := openService(ctx, dir, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.store.Close()) }()
	models := compiler.NewLibrary(own.Compiler)
	defer models.Close()
	own.Recorder.Sync, own.Recorder.MaxCallTime = sync, math.MaxInt64
	client := s.recorder.Connect(models, own.Recorder)
	defer func() { err = errors.Join(err, client.Close()) }()
	meter := newMeter("trials")
	return use(&mcp.Offline{Recorder: client, Progress: meter.update, Finished: meter.clear}, s.store)
}

func (r *studyRunner) run(cmd *cobra.Command, offline *mcp.Offline, store *eventlog.Store, file *plan.File) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	var writeBundle bundleWriter
	if cmd.Flags().Changed("output") {
		var err error
		if writeBundle, err = r.prepareBundle(append(file.Paths(), cmd.Flags().Arg(0))); err != nil {
			return err
		}
		offline.CheckSources = func(sources *content.Sources) error { return export.CheckNotSource(*r.output, sources) }
	}
	log.Printf("recording to %s", store.Dir())
	worked, err := offline.RunStudy(ctx, store.Committed(), file, plan.Shard(r.shard), func(done *eventlog.Tally) {
		log.Printf("carrying on with batch %d, which has %d of its %d trials",
			done.Batch, done.Finished(), done.Study.Share())
	})
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted; the finished trials are kept, and the same command carries on")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", cmd.Flags().Arg(0), err)
	}
	if err := r.print(ctx, out, worked); err != nil || writeBundle == nil {
		return err
	}
	current, err := store.Read()
	if err == nil {
		err = writeBundle(ctx, current, worked.Batch)
	}
	if err == nil {
		log.Printf("wrote %s", *r.output)
	}
	return err
}

func (r *studyRunner) print(ctx context.Context, out io.Writer, worked *recorder.Worked) error {
	if !*r.asJSON {
		return printSummary(out, worked)
	}
	everything := study.View{History: true, Warnings: worked.Warnings, Query: study.Query{MaxBytes: new(math.MaxInt32)}}
	text, err := worked.Batch.Reply(ctx, nil, everything)
	if err == nil {
		printf(out, "%s\n", text)
	}
	return err
}

type bundleWriter func(context.Context, *eventlog.Log, *study.Batch) error

// prepareBundle finds what would stop the bundle from being written, before the trials run.
func (r *studyRunner) prepareBundle(inputs []string) (bundleWriter, error) {
	path, err := destination(*r.output, inputs...)
	if err != nil {
		return nil, err
	}
	key, err := signingKey()
	return func(ctx context.Context, from *eventlog.Log, batch *study.Batch) error {
		return export.WriteWhole(path, func(w io.Writer) error {
			return from.WriteBundle(ctx, w, batch.Runs(), key, batch.Number)
		})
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
