package mcp

import (
	"cmp"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/viewer"
)

type (
	renderArguments struct {
		SessionID string `json:"session_id"`
		Run       int64  `json:"run" min:"1" doc:"With step, in place of session_id."`
		Step      *int64 `json:"step" min:"0" doc:"Default: the run's end."`
		Camera    string `json:"camera" doc:"Default: one that frames the model."`
		Width     int    `json:"width" min:"16" max:"4096" doc:"Default 640."`
		Height    int    `json:"height" min:"16" max:"4096" doc:"Default 480."`
		Quality   bool   `json:"quality" doc:"Shadows and smoothing. Slower."`
	}
)

func (a renderArguments) lane() string { return a.SessionID }

func (a renderArguments) namedRuns() []int64 { return []int64{a.Run} }

func (s *Server) viewerTools() []*tool {
	return []*tool{
		declare("mujoco_render", reads, "A PNG of a live session, or of any past step. Needs no display.", s.render),
	}
}

func (s *Server) render(c *recorder.Call, a *renderArguments) error {
	c.Derived = true
	t := reply.New(engine.DefaultPrecision).Raw("{")
	var sim *engine.Sim
	if a.SessionID != "" && a.Run == 0 && a.Step == nil {
		session, err := c.Sessions().Use(a.SessionID)
		if err != nil {
			return err
		}
		sim = session.Sim
		t.Key("session_id").Quote(session.ID)
	} else {
		replayer, err := readLog(c, a.SessionID)
		if err != nil {
			return err
		}
		run, err := pastRun{a.Run, a.SessionID}.find(c)
		if err != nil {
			return err
		}
		cursor, err := pastState(c, replayer, run, a.Step)
		if err != nil {
			return err
		}
		defer cursor.Close()
		sim = cursor.Sim
		t.Key("run").Int(int64(run)).Key("step").Int(cursor.Step())
	}
	options := viewer.Options{Camera: a.Camera, Width: cmp.Or(a.Width, viewer.DefaultWidth), Height: cmp.Or(a.Height, viewer.DefaultHeight), Quality: a.Quality}
	c.Text = t.Key("time").Rounded(sim.Time()).Key("width").Int(int64(options.Width)).Key("height").Int(int64(options.Height)).End('}').String()
	var err error
	c.PNG, err = s.renderer.PNG(c.Context(), sim.Actual(), sim.State().Physics.Integration, options)
	return err
}
