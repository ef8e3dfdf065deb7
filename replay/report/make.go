package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/conditions"
	"github.com/mujoco-mcp/mujoco-mcp/replay/errata"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
)

// Options say what a report is about.
type Options struct {
	export.Choice
	Verifier verify.Verifier
	// Unopened has the verdicts on further logs, which were too damaged to open.
	Unopened []*verify.Verdict
	// Require, if not empty, has the reader's own criteria, which take the place of the recorded ones.
	Require stats.Require
	// Signals are plotted beside the guarded loads, in place of qpos.
	Signals []string
	// Film, if not nil, makes the pictures. Camera is the one that it uses, if any, which the models must have.
	Film   FilmFunc
	Camera string
	// PlayEpisode, if not nil, checks recorded scripts in place of this engine.
	PlayEpisode replay.EpisodePlayer
	// Progress, if not nil, is told how many runs are done, from several goroutines.
	Progress func(done, total int64)
}

// Make verifies logs, and replays and describes the chosen runs. What is wrong with the record goes into
// the report, and is no error. The report needs the logs no more.
func Make(ctx context.Context, logs []*replay.Replayer, o Options) (*Report, error) {
	if err := o.Check(len(logs) + len(o.Unopened)); err != nil {
		return nil, err
	}
	o.Verifier.Only = o.Runs
	r := &Report{options: o, searches: map[*study.Batch]*searched{}}
	var parts []*export.Part
	for _, log := range logs {
		log.PlayEpisode = o.PlayEpisode
		part, err := r.addRecord(ctx, log)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if err := export.CheckDistinct(parts); err != nil {
		return nil, err
	}
	for _, verdict := range o.Unopened {
		r.records = append(r.records, &checkedLog{Verdict: verdict})
	}
	var verdicts []*verify.Verdict
	for i, record := range r.records {
		verdicts = append(verdicts, record.Verdict)
		record.name = r.nameOf(record)
		if len(r.records) > 1 {
			record.place = i + 1
		}
	}
	if joined := verify.JoinShards(verdicts); joined != nil {
		r.strangers = joined.Strangers
	}
	if err := r.checkNames(ctx); err != nil {
		return nil, err
	}
	expected := 0
	if !slices.ContainsFunc(parts, func(part *export.Part) bool { return len(part.Searches) > 0 }) { // few of those trials are shown
		expected = r.expectSections()
	}
	r.allowance = allowanceOf(expected)
	if err := r.inParallel(ctx, r.runs, r.judge); err != nil {
		return nil, err
	}
	if err := r.findErrata(ctx); err != nil {
		return nil, err
	}
	for _, part := range parts {
		if err := r.foldSearches(ctx, part); err != nil {
			return nil, err
		}
	}
	r.addStudies(export.Studies(parts))
	if err := r.resimulate(ctx); err != nil {
		return nil, err
	}
	if err := r.examineStudies(ctx); err != nil {
		return nil, err
	}
	r.compareModels(ctx)
	sections := r.chooseSections()
	if r.allowance = allowanceOf(len(sections)); len(sections) > expected {
		for _, run := range sections {
			run.early = nil // it may have taken more than its share
		}
	}
	return r, r.inParallel(ctx, sections, r.describe)
}

// findErrata looks at the runs that could be read.
func (r *Report) findErrata(ctx context.Context) error {
	for _, record := range r.records {
		var numbers []uint64
		for _, run := range r.runs {
			if run.record == record && run.isReadable() {
				numbers = append(numbers, run.Number)
			}
		}
		notices, err := errata.Find(ctx, record.replayer, numbers)
		if err != nil {
			return err
		}
		for _, notice := range notices {
			r.errata = append(r.errata, record.about(notice.String()))
		}
	}
	return nil
}

// nameOf is the file's name, or its whole path if another has that name.
func (r *Report) nameOf(own *checkedLog) string {
	name := filepath.Base(own.Path)
	isNamesake := func(other *checkedLog) bool { return other.Path != own.Path && filepath.Base(other.Path) == name }
	if slices.ContainsFunc(r.records, isNamesake) {
		return own.Path
	}
	return name
}

func (r *Report) addRecord(ctx context.Context, log *replay.Replayer) (*export.Part, error) {
	verdict, err := r.options.Verifier.Verify(ctx, log)
	if err != nil {
		return nil, err
	}
	part, unfound := r.options.Find(log)
	ends, unended := study.Ends(log.Log)
	remarks, unremarked := study.AnnotationsBySubject(log.Log)
	for _, err := range []error{unfound, unended, unremarked} {
		damage, damaged := errors.AsType[*eventlog.Damage](err)
		if err != nil && !damaged {
			return nil, err
		}
		if damaged && verdict.OK {
			verdict.OK, verdict.Problem = false, damage.Error()
		}
	}
	own := &checkedLog{Verdict: verdict, replayer: log, starts: conditions.NewReader(log)}
	own.batches = sync.OnceValues(func() ([]*try, error) { return readTries(ctx, log) })
	r.records = append(r.records, own)
	for _, number := range part.Runs {
		summary, unread := log.Log.Run(number)
		summary = cmp.Or(summary, &eventlog.Run{Number: number})
		r.runs = append(r.runs, &run{Run: summary, unread: unread, record: own, end: ends[number], remarks: remarks[number]})
	}
	return part, nil
}

// checkNames refuses a signal or a camera that one of the models lacks, or a record that no run has, before any long work.
func (r *Report) checkNames(ctx context.Context) error {
	if len(r.options.Signals) == 0 && r.options.Camera == "" {
		return nil
	}
	checked := map[content.Hash]bool{}
	var records trace.RecordCheck
	for _, run := range r.runs {
		first, err := run.log().Event(run.Number)
		if err != nil || first.Start == nil || checked[first.Start.Model] && records.Err() == nil {
			continue // the replay tells of damage
		}
		checked[first.Start.Model] = true
		if err := r.options.checkRun(ctx, run, &records); err != nil {
			return fmt.Errorf("run %s: %w", run.label(), err)
		}
	}
	return records.Err()
}

func (o *Options) checkRun(ctx context.Context, run *run, records *trace.RecordCheck) error {
	c, unopened := run.record.replayer.Open(ctx, run.Number)
	if unopened != nil {
		return context.Cause(ctx)
	}
	rec, err := trace.OnCursor(c, o.Signals)
	if err != nil {
		return err
	}
	defer rec.Close()
	records.Add(rec)
	cameras := &c.Model.Cameras
	if _, found := cameras.ID(o.Camera); !found && o.Camera != "" {
		return fmt.Errorf("unknown camera %q%s", args.Clip(o.Camera), args.Suggest(o.Camera, cameras.Names))
	}
	return nil
}
