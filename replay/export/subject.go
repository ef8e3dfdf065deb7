package export

import (
	"context"

	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/conditions"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/trace"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// subject is what has been read about an entry.
type subject struct {
	*entry
	// result is the trial, or the run described as one.
	result *study.Trial
	// These are zero for a trial that could not start.
	first    *eventlog.Event
	start    *conditions.Start
	build    *record.Build
	programs []programs.Invocation
	// These are read for a table of trials only. final has the signals' last values, by column.
	peakN, problem any
	remarks        []study.Annotation
	final          map[string]float64
}

// cells gives an entry's facts.
func (t *table) cells(ctx context.Context, e *entry) ([]any, error) {
	s := &subject{entry: e, result: e.trial}
	err := s.readRun(ctx)
	if err == nil && t.PerTrial {
		err = s.readResult(ctx)
	}
	if err != nil {
		return nil, err
	}
	cells := make([]any, len(t.facts))
	for i, fact := range t.facts {
		cells[i] = fact.of(s)
		if words, isText := cells[i].(string); isText {
			cells[i] = wording.Printable(words)
		}
	}
	return cells, nil
}

func (s *subject) readRun(ctx context.Context) (err error) {
	if s.run == nil {
		return nil
	}
	log := s.part.Log
	if s.first, err = eventlog.First(log.RunEvents(s.run, nil)); err != nil {
		return err
	}
	if s.result == nil {
		s.result = study.OfRun(log, s.run, s.first)
	}
	if len(s.run.FailedMetrics) > 0 {
		s.result = new(*s.result)
		s.result.Metrics = s.run.AllMetrics()
	}
	if s.build, err = record.RecordedBuild(log, s.first.Build); err != nil {
		return err
	}
	if s.programs, err = s.part.Programs(s.first, s.run.Last); err != nil {
		return err
	}
	s.start, err = s.part.starts.StartOf(ctx, s.run.Number)
	return err
}

func (s *subject) readResult(ctx context.Context) error {
	if s.trial != nil {
		problem, err := s.trial.Problem()
		if s.problem = orNil(problem); err != nil || s.run == nil {
			return err
		}
	}
	peak, err := trace.PeakLoad(ctx, s.part.Replayer, s.run)
	if err != nil {
		return err
	}
	if peak != nil {
		s.peakN = *peak
	}
	if s.remarks, err = study.Annotations(s.part.Log, s.run.Number); err != nil || len(s.signals) == 0 {
		return err
	}
	return s.measureEnd(ctx)
}

func (s *subject) measureEnd(ctx context.Context) error {
	rec, err := trace.Open(ctx, s.part.Replayer, s.run.Number, s.signals)
	if err != nil {
		return err
	}
	defer rec.Close()
	rec.From, s.final = rec.To, map[string]float64{}
	return rec.Steps(ctx, func(_ int64, row []float64) error {
		for i, name := range rec.Probe.Columns() {
			s.final[name] = row[i]
		}
		return nil
	})
}
