package report

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/jpeg"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// Take asks for a clip.
type Take struct {
	// Model lasts only during the call.
	Model *engine.Model
	// Body is what to show from close by. If it is empty, that is the whole model.
	Body   string
	Size   image.Point
	Stills []Still
	// AimBytes is what the GIF should stay under.
	AimBytes int
}

// Still is a state to be drawn, and the words to put on it.
type Still struct {
	State []float64
	Label string
}

// FilmFunc draws each still, and returns the pictures with a GIF of them. It is called on several goroutines.
type FilmFunc func(context.Context, Take) (frames []*image.RGBA, gif []byte, err error)

// allowance is what each section may take of the page's bytes and of the time to write it.
type allowance struct {
	frames, clipBytes int
	size              image.Point
	// plotShares is the number of parts into which a plot divides the steps.
	plotShares int
}

// allowanceOf keeps a page of maxSections within 10 MB, and its frames to about 600.
func allowanceOf(sections int) allowance {
	const framesInAll, clipBytesInAll, fewest, most, roomy = 600, 4_200_000, 6, 24, 30
	sections = max(sections, 1)
	frames, clipBytes := min(max(framesInAll/sections, fewest), most), clipBytesInAll/sections
	if sections <= roomy {
		return allowance{frames, clipBytes, image.Pt(400, 300), 300}
	}
	return allowance{frames, clipBytes, image.Pt(320, 240), 100}
}

// picture is a clip or a still.
type picture struct {
	caption string
	size    image.Point
	// source is a data URL.
	source string
}

func (r *Report) canFilm() bool { return r.options.Film != nil && r.noFrames.Load() == nil }

// gatherStills has a sampler keep, by step, the evenly spread states that it passes while it measures.
func (r *Report) gatherStills(rec *trace.Sampler) map[int64]Still {
	passed := map[int64]Still{}
	if r.canFilm() {
		rec.Stops = spreadSteps(rec.Run.Steps, 0, r.allowance.frames)
		rec.AtStop = func(step int64) { passed[step] = stillOf(rec) }
	}
	return passed
}

// film gives a run's clip, and two of its frames for a closer look and for paper: the end, and the first trip or else
// the highest load. body is the guarded one, if any. A failure to draw is noted in the report, and is no error.
func (r *Report) film(ctx context.Context, rec *trace.Sampler, passed map[int64]Still, d *illustration, body string) error {
	if !r.canFilm() {
		return nil
	}
	keyName, keyStep := "Start", int64(0)
	if len(d.trips) > 0 {
		keyName, keyStep, body = "Trip", d.trips[0].To, d.trips[0].Body
	} else if d.highestLoadN > 0 {
		keyName, keyStep = "Peak force", d.highestLoadStep
	}
	steps := spreadSteps(rec.Run.Steps, keyStep, r.allowance.frames)
	take := Take{Body: body, Size: r.allowance.size, AimBytes: r.allowance.clipBytes}
	for _, step := range steps {
		// The measurements have proven these states. A key step is shown as the run reached it, and any other as the run left it.
		leaving := step != keyStep || step == 0 || step == rec.Run.Steps && len(d.trips) == 0
		still, wasPassed := passed[step]
		if !wasPassed || !leaving {
			if err := seekStill(ctx, rec, step, leaving); err != nil {
				return err
			}
			still = stillOf(rec)
		}
		take.Stills = append(take.Stills, still)
	}
	take.Model = rec.Sim.Pictured()
	frames, gif, err := r.options.Film(ctx, take)
	if err != nil {
		r.noFrames.CompareAndSwap(nil, new(err.Error()))
		return nil
	}
	if len(steps) > 1 {
		caption := fmt.Sprintf("The motion, %s s in all", wording.Number(float64(rec.Run.Steps)*rec.Sim.Timestep()))
		d.pictures = []picture{{caption, take.Size, dataURL("gif", gif)}}
	}
	addStill := func(name string, step int64) {
		var encoded bytes.Buffer
		_ = jpeg.Encode(&encoded, frames[slices.Index(steps, step)], &jpeg.Options{Quality: 80}) // a buffer cannot fail
		d.pictures = append(d.pictures, picture{fmt.Sprintf("%s: step %d", name, step), take.Size, dataURL("jpeg", encoded.Bytes())})
	}
	if keyStep == rec.Run.Steps && keyStep > 0 {
		addStill("Start", 0)
		keyName += " and end"
	}
	if addStill(keyName, keyStep); keyStep < rec.Run.Steps {
		addStill("End", rec.Run.Steps)
	}
	return nil
}

// spreadSteps chooses up to count steps evenly from 0 to last. key takes the place of the nearest, other than those two.
func spreadSteps(last, key int64, count int) []int64 {
	gaps := int64(count - 1)
	var steps []int64
	for i := range gaps + 1 {
		steps = append(steps, i*last/gaps)
	}
	if key > 0 && key < last {
		nearest := (key*gaps + last/2) / last
		steps[min(max(nearest, 1), gaps-1)] = key
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

func seekStill(ctx context.Context, rec *trace.Sampler, step int64, leaving bool) error {
	err := rec.JumpBefore(step)
	if err == nil {
		err = rec.Forward(ctx, step)
	}
	if err == nil && leaving {
		err = rec.Linger(ctx)
	}
	return err
}

func stillOf(rec *trace.Sampler) Still {
	label := wording.Number(rec.Sim.Time()) + " s"
	if phase := rec.Phase(); phase != "" {
		label += ", " + phase
	}
	return Still{slices.Clone(rec.Sim.State().Physics.Integration), label}
}

func dataURL(format string, data []byte) string {
	return "data:image/" + format + ";base64," + base64.StdEncoding.EncodeToString(data)
}

// NoFrames says why pictures are missing, if some are.
func (r *Report) NoFrames() string {
	if cause := r.noFrames.Load(); cause != nil {
		return *cause
	}
	return ""
}
