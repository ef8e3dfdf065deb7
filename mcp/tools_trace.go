package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/mcp/recorder"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/chart"
)

// This file has the tools that re-simulate the past.

// pastRun chooses a run by its number, or as a session's latest.
type pastRun struct {
	Run       int64  `json:"run" min:"1"`
	SessionID string `json:"session_id" doc:"In place of run: its latest."`
}

func (a pastRun) lane() string { return a.SessionID }

func (a pastRun) namedRuns() []int64 { return []int64{a.Run} }

type (
	replayArguments struct {
		SessionID string `json:"session_id" doc:"All its runs."`
		Run       int64  `json:"run" min:"1"`
	}
	traceArguments struct {
		pastRun
		Signals   []string `json:"signals" doc:"qpos, qvel, ctrl, sensor:NAME, body:NAME (pose), load:BODY (force_N), wrench:BODY. Default: the guarded load, else qpos."`
		FromStep  int64    `json:"from_step" min:"0"`
		ToStep    *int64   `json:"to_step" min:"0"`
		MaxPoints *int     `json:"max_points" min:"1" max:"100000" doc:"Rows. Default 100."`
		Plot      bool     `json:"plot" doc:"Add a PNG, with the limit and the trip marked."`
		sized
	}
	forkArguments struct {
		Seq          int64          `json:"seq" min:"1" doc:"The state after this event."`
		Run          int64          `json:"run" min:"1" doc:"With step, in place of seq."`
		Step         *int64         `json:"step" min:"0" doc:"From the run's start. Default: its end."`
		NewSessionID string         `json:"new_session_id" doc:"Generated if omitted."`
		Config       *engine.Recipe `json:"config" brief:"true" doc:"Keys to change from there on, but not start positions."`
	}
	diffArguments struct {
		RunA int64 `json:"run_a" required:"true" min:"1"`
		RunB int64 `json:"run_b" required:"true" min:"1"`
	}
)

func (a replayArguments) lane() string { return a.SessionID }

func (a replayArguments) namedRuns() []int64 { return []int64{a.Run} }

func (a forkArguments) lane() string { return a.NewSessionID }

func (a forkArguments) namedRuns() []int64 { return []int64{a.Run} }

func (a diffArguments) namedRuns() []int64 { return []int64{a.RunA, a.RunB} }

func traceTools() []*tool {
	forkTool := declare("mujoco_fork", adds,
		"Start a new session from any past state, such as 50 steps before a trip, with the same or changed conditions. The original is unchanged.", fork)
	forkTool.Annotations.DestructiveHint = new(true) // it replaces a recoverable session of the same id
	return []*tool{
		declare("mujoco_replay", reads,
			"Re-execute a session or a run and compare it with the record, bit for bit. The verdict is identical, diverged or different_engine.", replayRuns),
		declare("mujoco_get_trace", reads,
			"Any signal of any past run, re-simulated at full physics rate and checked against the record. Rows are thinned, but peaks covers every step.", trace),
		forkTool,
		declare("mujoco_diff", reads,
			"How two runs differ in model, config and calls, and the first step and field at which their states part.",
			func(c *recorder.Call, a *diffArguments) error {
				replayer, err := readLog(c, "")
				if err != nil {
					return err
				}
				diff, err := replayer.Diff(c.Context(), uint64(a.RunA), uint64(a.RunB))
				if err != nil {
					return err
				}
				return replyWith(c, diff)
			}),
	}
}

// readLog begins a call whose reply comes from the log. The session, if one is named, has its playback logged first.
func readLog(c *recorder.Call, sessionID string) (*replay.Replayer, error) {
	c.Derived = true
	if err := c.Sessions().Settle(sessionID); err != nil {
		return nil, err
	}
	return c.Replayer()
}

func (a pastRun) find(c *recorder.Call) (uint64, error) {
	if (a.Run == 0) == (a.SessionID == "") {
		return 0, errors.New(`give either run or session_id; mujoco_get_history with view "runs" lists the runs`)
	}
	if a.Run != 0 {
		return uint64(a.Run), nil
	}
	return c.Sessions().LatestRun(a.SessionID)
}

func replayRuns(c *recorder.Call, a *replayArguments) error {
	replayer, err := readLog(c, a.SessionID)
	if err == nil {
		_, err = pastRun{a.Run, a.SessionID}.find(c)
	}
	if err != nil {
		return err
	}
	others, err := c.Sessions().OthersRuns(a.SessionID)
	if err != nil {
		return err
	}
	result, err := replayer.Replay(c.Context(), replay.Scope{Session: a.SessionID, Run: uint64(a.Run), Except: others}, c.Progress)
	if err != nil {
		return err
	}
	return replyWith(c, result)
}

func fork(c *recorder.Call, a *forkArguments) error {
	if (a.Seq == 0) == (a.Run == 0) || a.Seq != 0 && a.Step != nil {
		return errors.New("give either seq, or run and step; mujoco_get_history lists both")
	}
	s, err := c.Sessions().Fork(recorder.Naming{ID: a.NewSessionID}, a.Config, func(replayer *replay.Replayer) (*replay.Cursor, error) {
		if a.Seq != 0 {
			return replayer.After(c.Context(), uint64(a.Seq))
		}
		return pastState(c, replayer, uint64(a.Run), a.Step)
	})
	if err != nil {
		return err
	}
	return replyWithState(c, s, showing{}, func(t *reply.Text) error {
		if a.Config != nil {
			t.Key("realised").Value(s.Sim.Realised())
			writeWarnings(t, s.Sim)
		}
		return nil
	})
}

// pastState finds a run's state at a step, or for nil, at its end.
func pastState(c *recorder.Call, replayer *replay.Replayer, number uint64, step *int64) (*replay.Cursor, error) {
	if step != nil {
		return replayer.At(c.Context(), number, *step)
	}
	run, err := replayer.Log.Run(number)
	if err != nil {
		return nil, err
	}
	return replayer.After(c.Context(), run.Last)
}

func trace(c *recorder.Call, a *traceArguments) error {
	const mostSignals, mostPlotted, plotResolution, bytesPerNumber = 64, 8, 700, 13
	replayer, err := readLog(c, a.SessionID)
	if err != nil {
		return err
	}
	run, err := a.find(c)
	signals := a.Signals
	if err == nil && len(signals) == 0 {
		signals, err = replayer.GuardedSignals(run, "load")
	}
	if err != nil {
		return err
	}
	if len(signals) == 0 {
		signals = []string{"qpos"}
	}
	rec, err := replayer.Record(c.Context(), run, signals)
	if err != nil {
		return err
	}
	defer rec.Close()
	count := len(rec.Probe.Signals) - 1
	if count > mostSignals || a.Plot && count > mostPlotted {
		return fmt.Errorf("signals: at most %d in one call, or %d with plot, not %d", mostSignals, mostPlotted, count)
	}
	rec.From, rec.To = a.FromStep, orDefault(a.ToStep, rec.To)
	bound := a.bound(a.MaxPoints)
	rows := min(orDefault(a.MaxPoints, 100), bound/(bytesPerNumber*(len(rec.Probe.Columns)+1))+1)
	var figure *chart.Figure
	var tap func(int64, []float64)
	if a.Plot {
		figure = chart.New(rec, plotResolution)
		tap = figure.Add
	}
	thinned, err := rec.Trace(c.Context(), rows, tap)
	if err != nil {
		return err
	}
	if c.Text = traceText(rec, thinned, bound); a.Plot {
		c.PNG, err = figure.PNG(fmt.Sprintf("Run %d, session %s", run, rec.Run.Session))
	}
	return err
}

func traceText(rec *replay.Recording, thinned *replay.Trace, bound int) string {
	const besidesRows, bytesForEachTrip = 220, 800
	mostTrips := bound / bytesForEachTrip
	t := reply.New(engine.TracePrecision).Raw("{").Key("run").Int(int64(rec.Run.Number)).Key("session_id").Quote(rec.Run.Session)
	t.Key("from_step").Int(rec.From).Key("to_step").Int(rec.To)
	t.Key("peaks").Value(thinned.Peaks).Key("trips").Raw("[")
	trips := rec.Trips()
	for _, trip := range trips[:min(len(trips), mostTrips)] {
		t.Raw("{").Key("step").Int(trip.To).Key("body_name").Quote(trip.Body).Key("force_limit").Exact(trip.LimitN).End('}')
	}
	columns := reply.New(0).Value(append([]string{"step"}, rec.Probe.Columns...)).String()
	if t.Len()+len(columns) > bound-besidesRows {
		columns, thinned.Rows = "[]", nil
	}
	if t.End(']'); len(trips) > mostTrips {
		t.Key("trips_omitted").Int(int64(len(trips) - mostTrips))
	}
	t.Key("columns").Raw(columns)
	type row struct {
		step int64
		text string
	}
	var rows []row
	room := bound - besidesRows - t.Len()
	for _, r := range thinned.Rows {
		line := reply.New(engine.TracePrecision).Raw("[").Int(r.Step)
		for _, value := range r.Values {
			line.Rounded(value)
		}
		if room -= line.End(']').Len() + 1; room < 0 {
			break
		}
		rows = append(rows, row{r.Step, line.String()})
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.step, b.step) })
	t.Key("rows").Raw("[")
	for _, r := range rows {
		t.Raw(r.text)
	}
	if t.End(']'); int64(len(rows)) <= rec.To-rec.From {
		t.Key("note").Quote(fmt.Sprintf("%d of %d steps are shown; peaks covers all. For more, narrow from_step and to_step, or raise max_points.", len(rows), rec.To-rec.From+1))
	}
	return t.End('}').String()
}
