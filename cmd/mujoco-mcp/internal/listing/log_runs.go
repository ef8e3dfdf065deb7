package listing

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/cmd/mujoco-mcp/internal/cli"
	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/conditions"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

type runDescription struct {
	Run         uint64             `json:"run"`
	SessionID   string             `json:"session_id"`
	Status      string             `json:"status"`
	Outcome     *string            `json:"outcome"`
	Metrics     jsontext.Value     `json:"metrics"`
	Steps       int64              `json:"steps"`
	PeakForceN  *float64           `json:"peak_force_N"`
	Metadata    jsontext.Value     `json:"metadata"`
	Open        bool               `json:"open"`
	Events      uint64             `json:"events"`
	Started     time.Time          `json:"started"`
	Tool        string             `json:"tool"`
	Source      string             `json:"source"`
	Batch       uint64             `json:"batch,omitzero"`
	Program     string             `json:"program_sha256,omitempty"`
	Annotations []study.Annotation `json:"annotations,omitempty"`

	StartUnchecked string             `json:"start_unchecked,omitempty"`
	Lapsed         []conditions.Lapse `json:"lapsed_start_positions,omitempty"`
}

func describeRun(run *eventlog.Run) runDescription {
	d := runDescription{
		Run: run.Number, SessionID: run.Session, Status: run.Status(), Metrics: eventlog.MetricsJSON(run.Metrics),
		Steps: run.StepsTaken(), Metadata: jsontext.Value(cmp.Or(run.Metadata, "{}")), Open: !run.Ended, Events: run.Events,
		Started: run.Started(), Tool: run.Tool, Source: run.Source, Batch: run.Batch,
	}
	if run.Outcome != "" {
		d.Outcome = &run.Outcome
	}
	if run.Guard != nil {
		d.PeakForceN = &run.Guard.PeakN
	}
	return d
}

func (l *lister) runs(r *replay.Replayer) error {
	header := "RUN\tSTARTED (UTC)\tSESSION\tSTATUS\tSTEPS\tPEAK N\tEVENTS\tOPEN\tMODEL\tMETRICS\tMETADATA\tPROGRAM\tSTART"
	if len(l.annotations) > 0 {
		header += "\tANNOTATIONS"
	}
	starts := conditions.NewReader(r)
	for run, err := range r.Log.Runs(l.query) {
		if err != nil {
			return err
		}
		start, err := starts.StartOf(l.ctx, run.Number)
		if errors.Is(err, engine.ErrNewer) {
			start = &conditions.Start{Unchecked: err.Error()}
		} else if err != nil {
			return err
		}
		called, err := r.ProgramsOf(run)
		if err != nil {
			return err
		}
		d := describeRun(run)
		d.Program = programs.Hashes(called)
		d.StartUnchecked, d.Lapsed = start.Unchecked, start.Lapsed
		d.Annotations = l.annotations[run.Number]
		cells := []string{
			number(run.Number), run.Started().Format(time.DateTime), run.Session,
			cli.WithOutcome(run.Status(), run.Outcome), number(run.StepsTaken()), peak(run.Guard), number(run.Events),
			yesOrNo(!run.Ended), filepath.Base(run.Source), metricsCell(run.Metrics), args.Clip(run.Metadata),
			programsCell(called), start.Note(),
		}
		if len(l.annotations) > 0 {
			cells = append(cells, annotationsCell(d.Annotations))
		}
		if err := l.row(d, header, cells...); err != nil {
			return err
		}
	}
	return nil
}

func metricsCell(metrics []eventlog.Metric) string {
	pairs := make([]string, len(metrics))
	for i, metric := range metrics {
		pairs[i] = fmt.Sprintf("%s=%.6g", metric.Name, metric.Value)
	}
	return args.Clip(strings.Join(pairs, " "))
}

func annotationsCell(annotations []study.Annotation) string {
	const mostBytes = 200
	texts := make([]string, len(annotations))
	for i, a := range annotations {
		texts[i] = args.ClipTo(a.String(), mostBytes)
	}
	return strings.Join(texts, "; ")
}
