// Package handover writes runs in any of export's formats, for both the command line and mujoco_export.
// It lies above package export because reports and videos need the renderer.
package handover

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"io"

	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/replay/report"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
	"github.com/mujoco-mcp/mujoco-mcp/replay/verify"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/recorded"
)

// Request says what to write. The caller has checked with Format.CheckOption that each option applies.
type Request struct {
	export.Options
	// Speed is a video's, in simulated seconds a second. 0 means 1.
	Speed float64
	// View is the camera of a video, or of a report's pictures.
	View     viewer.Options
	Renderer *viewer.Renderer
	// Verifier checks the record for a report. Unopened has the verdicts on logs that were too damaged to open.
	Verifier verify.Verifier
	Unopened []*verify.Verdict
	// Require, if not empty, is what a report judges by, in place of the recorded criteria.
	Require stats.Require
	// PlayEpisode, if not nil, checks recorded scripts for a report.
	PlayEpisode replay.EpisodePlayer
}

// Written says what went into a file.
type Written struct {
	// Headline is as in "3 runs". Remarks are further lines, such as which trials of a study are missing.
	Headline          string
	Remarks, Warnings []string
	// Frames counts a video's.
	Frames int
	// Verdict is a report's, on its record. Other formats have none.
	Verdict string
	// Judged has a report's verdicts on the studies' criteria.
	Judged []report.Judged
	// Deviation is nil unless it shows steps that another engine recorded.
	Deviation *replay.Deviation
}

// Write writes the chosen runs of one log, or of several, such as a study's shards. A file appears whole or not at all.
func Write(ctx context.Context, logs []*replay.Replayer, path string, r Request) (*Written, error) {
	if r.Format == export.HTML {
		return r.writeReport(ctx, logs, path) // which says itself how far it is from the record
	}
	written, err := r.writeRuns(ctx, logs, path)
	if err != nil {
		return nil, err
	}
	for _, log := range logs {
		written.Deviation = written.Deviation.Add(log.Deviation())
	}
	return written, nil
}

func (r Request) writeRuns(ctx context.Context, logs []*replay.Replayer, path string) (*Written, error) {
	switch {
	case r.Format != export.Model && !r.Format.IsVideo():
		return r.writeData(ctx, logs, path)
	case len(logs) > 1:
		return nil, fmt.Errorf("the format %s takes one store or bundle, such as any one shard of a study", r.Format)
	case r.Format == export.Model:
		return r.writeModels(ctx, logs[0], path)
	}
	return r.writeVideo(ctx, logs[0], path)
}

func (r Request) writeData(ctx context.Context, logs []*replay.Replayer, path string) (*Written, error) {
	var data *export.Written
	err := export.WriteWhole(path, func(w io.Writer) (err error) {
		data, err = export.Write(ctx, w, logs, r.Options)
		return err
	})
	if err != nil {
		return nil, err
	}
	written := &Written{Headline: wording.Count(data.Runs, "run")}
	for _, study := range data.Studies {
		written.Remarks = append(written.Remarks, study.String())
	}
	return written, nil
}

func (r Request) writeModels(ctx context.Context, log *replay.Replayer, dir string) (*Written, error) {
	r.Empty = true // a run has its model before its first step
	part, err := r.Find(log)
	if err != nil {
		return nil, err
	}
	models, programs, err := export.WriteModels(ctx, log, part.Runs, dir)
	return &Written{Headline: fmt.Sprintf("%s and %s. %s says how to load each",
		wording.Count(models, "model"), wording.Count(programs, "program"), export.GuideName)}, err
}

func (r Request) writeReport(ctx context.Context, logs []*replay.Replayer, path string) (*Written, error) {
	page, err := report.Make(ctx, logs, report.Options{
		Choice: r.Choice, Signals: r.Signals, Progress: r.Progress, Verifier: r.Verifier, Unopened: r.Unopened,
		Camera: r.View.Camera, Film: r.film, Require: r.Require, PlayEpisode: r.PlayEpisode,
	})
	if err != nil {
		return nil, err
	}
	written := &Written{Headline: page.Headline(), Remarks: page.Remarks(), Verdict: page.Verdict(), Judged: page.Judged()}
	if page.NoFrames() != "" {
		written.Warnings = []string{"some pictures are missing: " + page.NoFrames()}
	}
	return written, export.WriteWhole(path, page.Write)
}

// film draws a clip for a report. A view that the caller chose takes the place of the close one.
func (r Request) film(ctx context.Context, take report.Take) ([]*image.RGBA, []byte, error) {
	view := r.View
	view.Width, view.Height = take.Size.X, take.Size.Y
	if take.Body != "" && view.Camera == "" && view.LookAt.Name == "" && view.LookAt.Point == nil {
		view.LookAt.Name = "body:" + take.Body
	}
	// Gymnasium draws through a camera of this name. A walker goes too far for one that holds still.
	const following = "track"
	isAimed := view.Camera != "" || view.LookAt.Name != "" || view.LookAt.Point != nil || cmp.Or(view.Distance, view.Azimuth, view.Elevation) != nil
	if _, hasIt := take.Model.Cameras.ID(following); hasIt && !isAimed {
		view.Camera = following
	}
	stills := make([]viewer.Still, len(take.Stills))
	for i, still := range take.Stills {
		stills[i] = viewer.Still(still)
	}
	return r.Renderer.Clip(ctx, take.Model, stills, view, take.AimBytes)
}

func (r Request) writeVideo(ctx context.Context, log *replay.Replayer, path string) (*Written, error) {
	if export.FormatOf(path) != r.Format {
		return nil, fmt.Errorf("the name of this video must end in .%s", r.Format) // the renderer goes by the name
	}
	part, err := r.Find(log)
	if err != nil {
		return nil, err
	}
	if len(part.Runs) != 1 {
		return nil, fmt.Errorf("a video shows one run, not %d; choose one by its number, such as a trial's", len(part.Runs))
	}
	cursor, err := log.OpenWhole(ctx, part.Runs[0])
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	if cursor.Run.Steps == 0 {
		return nil, fmt.Errorf("run %d has no steps to show. A reset or a new config starts a new run, "+
			`and a failed call adds no steps. mujoco_get_history with view "runs", or log --runs, lists the others`, cursor.Run.Number)
	}
	film := viewer.Film{Path: path, FPS: recorded.DefaultFPS, Options: r.View, Progress: r.Progress}
	movie, err := recorded.WriteMovie(ctx, r.Renderer, cursor, recorded.Start{Speed: cmp.Or(r.Speed, 1)}, film)
	if err != nil {
		return nil, err
	}
	return &Written{Headline: wording.Count(movie.Frames, "frame"), Frames: movie.Frames, Warnings: movie.Warnings}, nil
}
