package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/replay/report"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/recorded"
)

// ExportsFolder lies in the store. No argument has a say in where a file goes.
const ExportsFolder = "exports"

// The formats that package export does not have. Each is its file's extension.
const mp4Format, gifFormat, reportFormat = "mp4", "gif", "html"

type exportArguments struct {
	Format    string         `json:"format" required:"true" enum:"mp4,gif,html,csv,parquet,bundle"`
	Runs      []int64        `json:"runs" min:"1" most:"10000"`
	Batch     int64          `json:"batch" min:"1"`
	SessionID string         `json:"session_id" doc:"Its runs; for a video, the latest."`
	Signals   []string       `json:"signals" doc:"Columns, or a report's plots."`
	PerTrial  bool           `json:"per_trial" doc:"A row for each run, not each step."`
	Speed     float64        `json:"speed" min:"0.0001" max:"10000" doc:"Of a video. Default 1."`
	View      viewer.Options `json:"view" brief:"true" doc:"{camera, lookat, ...} as in mujoco_render."`
}

func (a exportArguments) lane() string { return a.SessionID }

func (a exportArguments) namedRuns() []int64 { return a.Runs[:min(len(a.Runs), 2)] }

type exportReply struct {
	Path   string `json:"path"`
	Bytes  int64  `json:"bytes"`
	Runs   int    `json:"runs"`
	Frames int    `json:"frames,omitzero"`
	// Summary is what the command would print, such as which trials of a study are missing.
	Summary  []string `json:"summary,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func (s *Server) exportTool() *tool {
	return declare("mujoco_export", adds,
		"Write a file for the user, and return its path: a video of one run (mp4, gif), a report (html), "+
			"a table (csv, parquet) or a signed bundle that replays anywhere. Give runs, batch or session_id.", s.export)
}

func (a *exportArguments) isVideo() bool { return a.Format == mp4Format || a.Format == gifFormat }

// check refuses an argument that would have no effect.
func (a *exportArguments) check() error {
	isTable, isReport := a.Format == export.CSV || a.Format == export.Parquet, a.Format == reportFormat
	choices := 0
	for _, given := range []bool{len(a.Runs) > 0, a.Batch != 0, a.SessionID != ""} {
		if given {
			choices++
		}
	}
	switch {
	case choices != 1:
		return errors.New(`give one of runs, batch and session_id; mujoco_get_history with view "runs" lists the runs`)
	case len(a.Signals) > 0 && !isTable && !isReport:
		return errors.New("signals is for csv, parquet and html")
	case a.PerTrial && !isTable:
		return errors.New("per_trial is for csv and parquet")
	case a.Speed != 0 && !a.isVideo():
		return errors.New("speed is for mp4 and gif")
	case !reflect.ValueOf(a.View).IsZero() && !a.isVideo() && !isReport:
		return errors.New("view is for mp4, gif and html")
	}
	return nil
}

func (a *exportArguments) choice(c *recorder.Call) (choice export.Choice, err error) {
	for _, run := range a.Runs {
		if !slices.Contains(choice.Runs, uint64(run)) {
			choice.Runs = append(choice.Runs, uint64(run))
		}
	}
	switch {
	case a.Batch != 0:
		choice.Batches = []uint64{uint64(a.Batch)}
	case a.SessionID != "":
		latest, err := c.Sessions().LatestRun(a.SessionID)
		if err != nil || a.isVideo() {
			return export.Choice{Runs: []uint64{latest}}, err
		}
		choice.Session, choice.Empty = a.SessionID, a.Format == export.Bundle
		choice.Except, err = c.Sessions().OthersRuns(a.SessionID)
		return choice, err
	}
	return choice, nil
}

// exporter makes one file.
type exporter struct {
	*exportArguments
	server *Server
	call   *recorder.Call
	chosen export.Choice
	part   *export.Part
	reply  exportReply
}

func (s *Server) export(c *recorder.Call, a *exportArguments) error {
	if err := a.check(); err != nil {
		return err
	}
	replayer, err := readLog(c, a.SessionID)
	if err != nil {
		return err
	}
	c.Derived = false // the log cannot tell the path again, so it keeps the reply
	e := &exporter{exportArguments: a, server: s, call: c}
	if e.chosen, err = a.choice(c); err != nil {
		return err
	}
	if e.part, err = e.chosen.Find(replayer); err != nil {
		return err
	}
	e.reply.Runs = len(e.part.Runs)
	write := e.writeData
	switch {
	case a.isVideo():
		write = e.writeVideo
	case a.Format == reportFormat:
		write = e.writeReport
	}
	e.reply.Path, e.reply.Bytes, err = writeNew(filepath.Join(s.StoreDir, ExportsFolder), e.stem(), "."+a.Format, write)
	if err != nil {
		return err
	}
	return replyWith(c, e.reply)
}

// stem is made of numbers only, so that no text of a client's reaches a path.
func (e *exporter) stem() string {
	switch runs := e.part.Runs; {
	case e.Batch != 0:
		return fmt.Sprintf("batch-%d", e.Batch)
	case len(runs) == 1:
		return fmt.Sprintf("run-%d", runs[0])
	default:
		return fmt.Sprintf("runs-%d-to-%d", slices.Min(runs), slices.Max(runs))
	}
}

func (e *exporter) writeVideo(path string) error {
	if len(e.part.Runs) != 1 {
		return fmt.Errorf("a video shows one run, not %d; give one in runs, such as a trial's from its batch's table",
			len(e.part.Runs))
	}
	cursor, err := e.part.Open(e.call.Context(), e.part.Runs[0])
	if err != nil {
		return err
	}
	defer cursor.Close()
	if cursor.Run.Steps == 0 {
		return fmt.Errorf("run %d has no steps to show. A reset or a new config starts a new run, "+
			"and a failed call adds no steps. "+
			`mujoco_get_history with view "runs" lists the others`, cursor.Run.Number)
	}
	film := viewer.Film{Path: path, FPS: recorded.DefaultFPS, Options: e.View, Progress: e.call.Progress}
	start := recorded.Start{Speed: cmp.Or(e.Speed, 1)}
	movie, err := recorded.WriteMovie(e.call.Context(), e.server.renderer, cursor, start, film)
	if err != nil {
		return err
	}
	e.reply.Frames, e.reply.Warnings = movie.Frames, movie.Warnings
	return nil
}

func (e *exporter) writeReport(path string) error {
	page, err := report.Make(e.call.Context(), []*replay.Replayer{e.part.Replayer}, report.Options{
		Choice: e.chosen, Signals: e.Signals, Progress: e.call.Progress,
		Camera: e.View.Camera, Draw: recorded.ReportPictures(e.server.renderer, e.View),
	})
	if err != nil {
		return err
	}
	e.reply.Summary = append([]string{page.Headline()}, page.Remarks()...)
	if page.NoFrames != "" {
		e.reply.Warnings = []string{"some pictures are missing: " + page.NoFrames}
	}
	return export.WriteWhole(path, page.Write)
}

func (e *exporter) writeData(path string) error {
	return export.WriteWhole(path, func(w io.Writer) error {
		written, err := export.Write(e.call.Context(), w, []*replay.Replayer{e.part.Replayer}, export.Options{
			Choice: e.chosen, Format: e.Format, Signals: e.Signals, PerTrial: e.PerTrial,
			Key: e.server.SigningKey, Progress: e.call.Progress,
		})
		if err != nil {
			return err
		}
		for _, study := range written.Studies {
			e.reply.Summary = append(e.reply.Summary, study.String())
		}
		return nil
	})
}
