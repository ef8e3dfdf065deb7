package tools

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/run"
)

type searchArguments struct{ study.SearchArguments }

func (a searchArguments) lane() string { return a.SessionID }

func searchTool() *tool {
	t := declareJob(record.SearchTool,
		"Tune gains, fit a model, find the worst case, or find where it breaks, in one call. "+
			"Takes a study as mujoco_run_trials does, with vary, budget, and maximize or minimize subject to require, or limit. "+
			"Gives best, and its confirmation on fresh seeds beside the starting values.",
		runSearch)
	t.unfinished = func(intent *eventlog.Event) error {
		return fmt.Errorf("the server stopped during this search. %s, under a new key", run.SearchAdvice(run.BatchOf(intent)))
	}
	return t
}

func runSearch(c *recorder.Call, a *searchArguments) (*run.Result, error) {
	c.KeepOutOfRun()
	if a.Resume != 0 {
		if !reflect.DeepEqual(a.SearchArguments, study.SearchArguments{SessionID: a.SessionID, Resume: a.Resume, MaxSeconds: a.MaxSeconds}) {
			return nil, errors.New("resume: a search keeps its own study and question, so give only max_seconds with it")
		}
		return c.NewJob().ResumeSearch(c.Context(), uint64(a.Resume), a.MaxSeconds)
	}
	if a.SessionID == "" {
		return nil, errors.New("session_id: is required, unless resume is given")
	}
	s, err := c.Sessions().Use(a.SessionID)
	if err != nil {
		return nil, err
	}
	if err := resolvePrograms(c, a.Calls); err != nil {
		return nil, err
	}
	return c.NewJob().Search(c.Context(), &s.Writer, a.MaxSeconds)
}
