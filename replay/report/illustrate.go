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
	"github.com/mujoco-mcp/mujoco-mcp/replay/chart"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
)

// The size of a picture, in pixels.
const (
	FrameWidth  = 400
	FrameHeight = 300
)

const maxLoads, plotResolution = 4, 300

// frame is a picture of the run.
type frame struct {
	caption string
	state   []float64
	// source is a data URL.
	source string
}

// illustrate plots the guarded loads and the chosen signals, and draws the start, the first trip and the end.
func (r *Report) illustrate(ctx context.Context, run *run) error {
	replayer, signals := run.record.replayer, r.options.Signals
	if len(signals) == 0 {
		signals = []string{"qpos"}
	}
	cursor, err := replayer.OpenWhole(ctx, run.Number)
	if err != nil {
		return err
	}
	loads, err := trace.GuardedLoads(replayer, cursor)
	if err != nil {
		cursor.Close()
		return err
	}
	loads = firstOf(loads, maxLoads)
	rec, err := trace.OnCursor(cursor, slices.Concat(loads, signals))
	if err != nil {
		return err
	}
	defer rec.Close()
	if len(r.runs) == 1 {
		rec.UseAllCores(replayer)
	}
	figure := chart.New(rec, plotResolution)
	err = rec.Measurements(ctx, func(step int64, m *engine.Measurement) error {
		figure.Add(step, m.Row)
		for _, load := range m.Row[1 : 1+len(loads)] { // time comes first
			run.detail.highestLoadN = max(run.detail.highestLoadN, load)
		}
		return nil
	})
	if err != nil {
		return err
	}
	d, trips := run.detail, rec.Trips()
	if rec.Run.Steps > 0 {
		d.plots = figure.SVG()
	}
	d.trips, d.tripCount = slices.Clone(firstOf(trips, maxTrips)), len(trips)
	d.marks, d.markCount = slices.Clone(firstOf(rec.Marks, maxMarks)), len(rec.Marks)
	if !r.canDraw() {
		return nil
	}
	frames, err := stills(ctx, rec, trips)
	if err == nil {
		d.frames = r.draw(ctx, rec.Sim.Actual(), frames)
	}
	return err
}

// stills finds the states to draw. Of a trip it takes the one in which
// the run reached the step, and otherwise the one in which it left.
func stills(ctx context.Context, rec *trace.Sampler, trips []trace.GuardSpan) (frames []frame, err error) {
	add := func(name string, step int64, leaving bool) {
		if err == nil {
			err = rec.Seek(ctx, step)
		}
		if err == nil && leaving {
			err = rec.Linger(ctx)
		}
		caption := fmt.Sprintf("%s: step %d, %.6g s", name, step, rec.Sim.Time())
		frames = append(frames, frame{caption: caption, state: slices.Clone(rec.Sim.State().Physics.Integration)})
	}
	add("Start", 0, true)
	if len(trips) > 0 {
		add("Trip", trips[0].To, false)
	}
	add("End", rec.Run.Steps, true)
	return frames, err
}

func (r *Report) canDraw() bool {
	r.drawing.Lock()
	defer r.drawing.Unlock()
	return r.options.Draw != nil && r.NoFrames == ""
}

// draw takes a run's frames together, since a renderer keeps only its last model. It notes the first failure.
func (r *Report) draw(ctx context.Context, model *engine.Model, frames []frame) []frame {
	r.drawing.Lock()
	defer r.drawing.Unlock()
	for i := 0; i < len(frames) && r.NoFrames == ""; i++ {
		picture, err := r.options.Draw(ctx, model, frames[i].state)
		if err == nil {
			frames[i].source, err = asSmallURL(picture)
		}
		if err != nil {
			r.NoFrames = err.Error()
		}
	}
	if r.NoFrames != "" {
		return nil
	}
	return frames
}

func asSmallURL(encoded []byte) (string, error) {
	picture, err := png.Decode(bytes.NewReader(encoded))
	if err != nil {
		return "", err
	}
	var small bytes.Buffer
	err = jpeg.Encode(&small, picture, &jpeg.Options{Quality: 85})
	return "data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(small.Bytes()), err
}
