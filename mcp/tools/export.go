package tools

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/export"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/handover"
)

// ExportsFolder lies in the store. No argument has a say in where a file goes.
const ExportsFolder = "exports"

const exportName = "mujoco_export"

type exportArguments struct {
	Format    export.Format  `json:"format" required:"true"`
	Runs      []int64        `json:"runs" min:"1" most:"10000"`
	Batches   []int64        `json:"batch" min:"1" most:"1000" doc:"One or several."`
	SessionID string         `json:"session_id" doc:"Its runs; for a video, the latest."`
	Signals   []string       `json:"signals" doc:"Columns, or a report's plots."`
	PerTrial  bool           `json:"per_trial" doc:"A row for each run, not each step."`
	Speed     float64        `json:"speed" min:"0.0001" max:"10000" doc:"Of a video. Default 1."`
	View      viewer.Options `json:"view" brief:"true" doc:"{camera, lookat, ...} as in mujoco_render."`
}

func (a exportArguments) lane() string { return a.SessionID }

func (a exportArguments) namedRuns() []int64 { return a.Runs[:min(len(a.Runs), 2)] }

type exportReply struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	// URI and Hash are for reading it as a resource. A large export has neither.
	URI    string       `json:"uri,omitempty"`
	Hash   content.Hash `json:"sha256,omitzero"`
	Runs   int          `json:"runs"`
	Frames int          `json:"frames,omitzero"`
	// Summary is what the command would print, such as which trials of a study are missing.
	Summary  []string `json:"summary,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func (s *Set) exportTool() *tool {
	return declare(exportName, adds,
		"Write a file for the user, and return its path and a link: a video of one run (mp4, gif), a report (html), "+
			"a table (csv, parquet), a signed bundle that replays anywhere, or the model's files. Give runs, batch or session_id.", s.export)
}

// check refuses an argument that would have no effect.
func (a *exportArguments) check() error {
	choices := 0
	for _, given := range []bool{len(a.Runs) > 0, len(a.Batches) > 0, a.SessionID != ""} {
		if given {
			choices++
		}
	}
	if choices != 1 {
		return errors.New(`give one of runs, batch and session_id; mujoco_get_history with view "runs" lists the runs`)
	}
	return cmp.Or(
		a.Format.CheckOption(export.Signals, "signals", len(a.Signals) > 0),
		a.Format.CheckOption(export.PerTrial, "per_trial", a.PerTrial),
		a.Format.CheckOption(export.Speed, "speed", a.Speed != 0),
		a.Format.CheckOption(export.View, "view", !reflect.ValueOf(a.View).IsZero()))
}

func (a *exportArguments) choice(c *recorder.Call) (choice export.Choice, err error) {
	choice.Runs, choice.Batches = eachOnce(a.Runs), eachOnce(a.Batches)
	if a.SessionID != "" {
		latest, err := c.Sessions().LatestRun(a.SessionID)
		if err != nil || a.Format.IsVideo() {
			return export.Choice{Runs: []uint64{latest}}, err
		}
		choice.Session, choice.Empty = a.SessionID, a.Format == export.Bundle || a.Format == export.Model
		choice.Except, err = c.Sessions().OthersRuns(a.SessionID)
		return choice, err
	}
	return choice, nil
}

func eachOnce(given []int64) (numbers []uint64) {
	for _, number := range given {
		if !slices.Contains(numbers, uint64(number)) {
			numbers = append(numbers, uint64(number))
		}
	}
	return numbers
}

func (s *Set) export(c *recorder.Call, a *exportArguments) error {
	if err := a.check(); err != nil {
		return err
	}
	replayer, err := readLog(c, a.SessionID)
	if err != nil {
		return err
	}
	c.Derived = false // the log cannot tell the path again, so it keeps the reply
	choice, err := a.choice(c)
	if err != nil {
		return err
	}
	part, err := choice.Find(replayer)
	if err != nil {
		return err
	}
	request := handover.Request{
		Options: export.Options{
			Choice: choice, Format: a.Format, Signals: a.Signals, PerTrial: a.PerTrial, Key: s.SigningKey, Progress: c.Progress,
		},
		Speed: a.Speed, View: a.View, Renderer: s.renderer,
	}
	var written *handover.Written
	path, size, err := writeNew(filepath.Join(s.StoreDir, ExportsFolder), stem(part.Runs, choice.Batches), "."+string(a.Format),
		func(path string) (err error) {
			written, err = handover.Write(c.Context(), []*replay.Replayer{replayer}, path, request)
			return err
		})
	if err != nil {
		return err
	}
	summary := written.Remarks
	if a.Format == export.HTML || a.Format == export.Model { // the other headlines only count runs or frames
		summary = append([]string{written.Headline}, summary...)
	}
	made := &exportReply{Path: path, Bytes: size, Runs: len(part.Runs), Frames: written.Frames, Summary: summary, Warnings: written.Warnings}
	if err := s.addLink(made); err != nil {
		return err
	}
	return cmp.Or(replyWith(c, made), addDeviation(c))
}

// stem is made of numbers only, so that no text of a client's reaches a path.
func stem(runs, batches []uint64) string {
	switch {
	case len(batches) == 1:
		return fmt.Sprintf("batch-%d", batches[0])
	case len(batches) > 1:
		return fmt.Sprintf("batches-%d-to-%d", slices.Min(batches), slices.Max(batches))
	case len(runs) == 1:
		return fmt.Sprintf("run-%d", runs[0])
	}
	return fmt.Sprintf("runs-%d-to-%d", slices.Min(runs), slices.Max(runs))
}
