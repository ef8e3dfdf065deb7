package report

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image/jpeg"
	"image/png"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/chart"
)

// The size of a picture, in pixels.
const (
	FrameWidth  = 400
	FrameHeight = 300
)

// What one run's section lists at most.
const (
	maxFiles       = 100
	maxSettings    = 100
	maxEngines     = 10
	maxLoads       = 4
	plotResolution = 300
)

// Detail is a run's section.
type Detail struct {
	Start *eventlog.RunStart
	// Builds has the program that began the run, and each that took it over.
	Builds    []RecordedBy
	Files     []content.SourceFile
	FileCount int
	// Settings has each value of the config in B.
	Settings     []engine.ConfigChange
	SettingCount int
	Timeline     []Call
	// TimelineWhole is false if damage cut it short. Failure is the reply to the last call whose physics failed.
	TimelineWhole bool
	Failure       string

	Trips     []replay.GuardSpan
	TripCount int
	// HighestLoadN is over all steps, guarded or not, of the plotted bodies.
	HighestLoadN float64
	// Plots is an svg element.
	Plots  []byte
	Frames []Frame
}

// RecordedBy is the program that recorded a run from an event on.
type RecordedBy struct {
	Seq uint64
	*replay.Build
}

// Frame is a picture of the run.
type Frame struct {
	Caption string
	// Source is a data URL.
	Source string
}

func (d *Detail) readProvenance(log *eventlog.Log, number uint64) error {
	first, err := log.Event(number)
	if err != nil {
		return err
	}
	if d.Start = first.Start; d.Start == nil {
		return &eventlog.Damage{Seq: number, Problem: "it does not start a run"}
	}
	config, err := replay.RunConfig(d.Start)
	if err != nil {
		return err
	}
	settings := engine.ConfigChanges(engine.Config{}, config)
	d.Settings, d.SettingCount = settings[:min(len(settings), maxSettings)], len(settings)
	sources, err := log.Sources(d.Start.Sources)
	if err != nil {
		return err
	}
	d.FileCount = len(sources.Files)
	for _, file := range sources.Files[:min(d.FileCount, maxFiles)] {
		file.Path = sources.Label(file)
		d.Files = append(d.Files, file)
	}
	// Each event that names an engine has a checkpoint.
	for e, err := range log.Events(eventlog.EventQuery{Run: number, WithCheckpoint: true}) {
		if err != nil {
			return err
		}
		if !e.Engine.IsZero() {
			build, err := replay.RecordedBuild(log, e.Engine)
			if err != nil {
				return err
			}
			d.Builds = append(d.Builds[:min(len(d.Builds), maxEngines-1)], RecordedBy{e.Seq, build})
		}
	}
	return nil
}

// illustrate plots the guarded loads and the joints, and draws the start, the first trip and the end.
func (d *Detail) illustrate(ctx context.Context, replayer *replay.Replayer, number uint64, draw DrawFunc) error {
	const maxTrips = 10
	loads, err := replayer.GuardedSignals(number, "load")
	if err != nil {
		return err
	}
	loads = loads[:min(len(loads), maxLoads)]
	rec, err := replayer.Record(ctx, number, append(loads, "qpos"))
	if err != nil {
		return err
	}
	defer rec.Close()
	figure := chart.New(rec, plotResolution)
	err = rec.Measurements(ctx, func(step int64, m *engine.Measurement) error {
		figure.Add(step, m.Row)
		for _, load := range m.Row[1 : 1+len(loads)] { // time comes first
			d.HighestLoadN = max(d.HighestLoadN, load)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if rec.Run.Steps > 0 {
		d.Plots = figure.SVG()
	}
	trips := rec.Trips()
	d.Trips, d.TripCount = slices.Clone(trips[:min(len(trips), maxTrips)]), len(trips)
	err = d.addFrame(ctx, rec.Cursor, "Start", 0, true, draw)
	if err == nil && len(trips) > 0 {
		err = d.addFrame(ctx, rec.Cursor, "Trip", trips[0].To, false, draw)
	}
	if err != nil {
		return err
	}
	return d.addFrame(ctx, rec.Cursor, "End", rec.Run.Steps, true, draw)
}

// addFrame draws the state in which the run reached a step or, with leaving, the one in which it left.
func (d *Detail) addFrame(ctx context.Context, c *replay.Cursor, name string, step int64, leaving bool, draw DrawFunc) error {
	err := c.Seek(ctx, step)
	if err == nil && leaving {
		err = c.Linger(ctx)
	}
	if err != nil {
		return err
	}
	drawn, err := draw(ctx, c.Model.Model, c.Sim.State().Physics.Integration)
	if err != nil || drawn == nil {
		return err
	}
	picture, err := png.Decode(bytes.NewReader(drawn))
	if err != nil {
		return err
	}
	var small bytes.Buffer
	err = jpeg.Encode(&small, picture, &jpeg.Options{Quality: 85})
	source := "data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(small.Bytes())
	d.Frames = append(d.Frames, Frame{fmt.Sprintf("%s: step %d, %.6g s", name, step, c.Sim.Time()), source})
	return err
}
