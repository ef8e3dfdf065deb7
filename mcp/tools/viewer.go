package tools

import (
	"errors"
	"fmt"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/calls"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
	"github.com/mujoco-mcp/mujoco-mcp/viewer/recorded"
)

// maxPictureBytes keeps a PNG under 3.5 MB as it travels, in base64. Clients drop the connection over a large one.
const maxPictureBytes = 2_600_000

type renderArguments struct {
	pastRun
	Seq    int64  `json:"seq" min:"1" doc:"In place of run: one call. If it failed, up to its last good step."`
	Step   *int64 `json:"step" min:"0" doc:"From the run's start. Default: the end."`
	Frames int    `json:"frames" min:"1" max:"36" doc:"So many pictures of the motion up to step, on one labelled sheet."`
	viewer.Options
}

func (s *Set) viewerTools() []*tool {
	return []*tool{
		declare(record.Render.Name, reads,
			"A PNG of a live session or any past step, or a sheet of a run's motion. Needs no display.", s.render),
		s.exportTool(),
	}
}

func (s *Set) render(c *recorder.Call, a *renderArguments) error {
	c.Derived = true
	draw := s.renderPast
	if a.SessionID != "" && a.Run == 0 && a.Seq == 0 && a.Step == nil && a.Frames <= 1 {
		draw = s.renderLive
	}
	t := reply.New(reply.DefaultPrecision).Raw("{")
	picture, err := draw(c, a, t)
	if err == nil {
		err = picture.Shrink(maxPictureBytes)
	}
	if err != nil {
		return err
	}
	t.Key("width").Int(int64(picture.Size.X)).Key("height").Int(int64(picture.Size.Y))
	if pose := picture.Pose; pose != nil {
		t.Key("lookat").Vector(pose.LookAt[:]).Key("distance").Rounded(pose.Distance)
		t.Key("azimuth").Rounded(pose.Azimuth).Key("elevation").Rounded(pose.Elevation)
	}
	if a.Contacts && a.Frames <= 1 {
		t.Key("longest_arrow_N").Rounded(picture.LongestArrowN)
	}
	calls.WriteWarnings(t, picture.Warnings)
	c.Text, c.PNG = t.End('}').String(), picture.PNG
	return addDeviation(c)
}

func (s *Set) renderLive(c *recorder.Call, a *renderArguments, t *reply.Text) (*viewer.Picture, error) {
	session, err := c.Sessions().Use(a.SessionID)
	if err != nil {
		return nil, err
	}
	t.Key("session_id").Quote(session.ID)
	return s.renderState(c, a, t, session.Sim)
}

func (s *Set) renderState(
	c *recorder.Call, a *renderArguments, t *reply.Text, sim *engine.Sim,
) (*viewer.Picture, error) {
	t.Key("time").Rounded(sim.Time())
	return s.renderer.Picture(c.Context(), sim.Actual(), sim.State().Physics.Integration, a.Options)
}

func (s *Set) renderPast(c *recorder.Call, a *renderArguments, t *reply.Text) (*viewer.Picture, error) {
	cursor, firstStep, err := a.open(c)
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	t.Key("run").Int(int64(cursor.Run.Number)).Key("step").Int(cursor.Step())
	end := cursor.Event()
	var picture *viewer.Picture
	if a.Frames > 1 {
		picture, err = s.renderSheet(c, a, t, cursor, firstStep)
	} else {
		picture, err = s.renderState(c, a, t, cursor.Sim)
	}
	if err == nil && a.Seq == 0 && end.Failure && cursor.Run.Batch == 0 {
		picture.Warnings = append(picture.Warnings,
			fmt.Sprintf("the run ends with a call that failed, whose steps are not part of it; "+
				"to see them, give seq %d", end.Seq))
	}
	return picture, err
}

func (s *Set) renderSheet(
	c *recorder.Call, a *renderArguments, t *reply.Text, cursor *replay.Cursor, from int64,
) (*viewer.Picture, error) {
	stills, steps, err := recorded.Stills(c.Context(), cursor, from, cursor.Step(), a.Frames)
	if err != nil {
		return nil, err
	}
	t.Key("time").Rounded(cursor.Sim.Time()).Key("steps").Value(steps)
	return s.renderer.Sheet(c.Context(), cursor.Sim.Actual(), stills, a.Options)
}

// shownState is pastState, but goes on through the call in which a trial failed.
func shownState(c *recorder.Call, replayer *replay.Replayer, number uint64, step *int64) (*replay.Cursor, error) {
	if run, err := replayer.Log.Run(number); err != nil || run.Batch == 0 || !run.Failed {
		return pastState(c, replayer, number, step)
	}
	cursor, err := replayer.OpenWhole(c.Context(), number)
	if err != nil || step == nil {
		return cursor, err
	}
	if err := cursor.Seek(c.Context(), *step); err != nil {
		cursor.Close()
		return nil, err
	}
	return cursor, nil
}

// open returns a cursor at the step to be shown, and the step at which its run or its call began.
func (a *renderArguments) open(c *recorder.Call) (cursor *replay.Cursor, firstStep int64, err error) {
	replayer, err := readLog(c, a.SessionID)
	if err != nil {
		return nil, 0, err
	}
	if a.Seq == 0 {
		run, err := a.find(c)
		if err != nil {
			return nil, 0, err
		}
		cursor, err = shownState(c, replayer, run, a.Step)
		return cursor, 0, err
	}
	if a.Run != 0 {
		return nil, 0, errors.New("give either seq or run")
	}
	cursor, firstStep, err = replayer.OpenCall(c.Context(), uint64(a.Seq))
	if err != nil || a.Step == nil {
		return cursor, firstStep, err
	}
	if *a.Step < firstStep || *a.Step > cursor.Step() {
		err = fmt.Errorf("step %d is outside call %d, which has steps %d to %d of its run",
			*a.Step, a.Seq, firstStep, cursor.Step())
	} else {
		err = cursor.Seek(c.Context(), *a.Step)
	}
	if err != nil {
		cursor.Close()
		return nil, 0, err
	}
	return cursor, firstStep, nil
}
