package report

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// findings is what one batch, or the shards of one study, came to.
type findings struct {
	*study.Batch
	name string
	// place counts the report's studies from 1.
	place        int
	completeness *study.Completeness
	summary      study.Summary
	// runOf lacks the trials that could not start.
	runOf map[*study.Trial]*run
	// goal is the ending that the others are told from: success or ok, or if no trial had those, the most common.
	goal string
	// common has the settings that all trials share, by key.
	common map[string]string
	// places has those that vary, and conditions ranks them.
	places     []string
	conditions []*condition
	traits     traits
	// modelChanges has the parameters in which the model differs from the first study's, whose values are the As.
	modelChanges []configs.Change
	// problems has the errors of the first few trials that ended in one.
	problems []problem
	design   design
	others   tries
	// verdict is nil without criteria.
	verdict *stats.Verdict
	// groups is empty unless the study is a grid.
	groups []*group
	// search is nil unless the study is the confirmation of one's answer.
	search *searched
}

type problem struct {
	trial *study.Trial
	text  string
}

func (r *Report) addStudies(batches []*study.Batch) {
	type key struct {
		log *eventlog.Log
		run uint64
	}
	runs := map[key]*run{}
	for _, run := range r.runs {
		runs[key{run.log(), run.Number}] = run
	}
	for _, batch := range batches {
		s := &findings{Batch: batch, name: batch.Name(), place: len(r.studies) + 1, runOf: map[*study.Trial]*run{}}
		if s.search = r.searches[batch]; s.search != nil {
			s.name = s.search.Label()
		}
		for _, trial := range batch.Trials {
			if run := runs[key{trial.Log, trial.Run}]; run != nil {
				run.study, s.runOf[trial] = s, run
			}
		}
		for _, record := range r.records {
			if logs := batch.Logs(); record.place > 0 && record.replayer != nil && len(logs) == 1 && logs[0] == record.replayer.Log {
				s.name += " in " + record.name
			}
		}
		s.sumUp()
		s.traits, s.groups = s.readTraits(), s.splitIntoGroups()
		r.studies = append(r.studies, s)
	}
	r.comparisons = compareAll(r.studies)
}

// examineStudies reads how each study was designed, and judges it. Verifying has told of any damage that it meets.
func (r *Report) examineStudies(ctx context.Context) error {
	simulators := func(log *eventlog.Log) study.Simulator { return r.recordOf(log).replayer }
	if len(r.options.Require) > 0 && len(r.studies) == 0 && r.verifies() {
		return errors.New("--require: there is no batch to judge")
	}
	for _, s := range r.studies {
		if err := cmp.Or(s.judge(ctx, simulators, r.options.Require), s.readDesign()); err != nil && r.Verdict() != replay.Diverged {
			return err
		}
		if s.search != nil {
			s.readSearchDesign()
		}
		if s.place <= maxStudies {
			s.others.unread = r.findTries(s)
		}
	}
	return context.Cause(ctx)
}

func (r *Report) recordOf(log *eventlog.Log) *checkedLog {
	return r.records[slices.IndexFunc(r.records, func(own *checkedLog) bool { return own.replayer != nil && own.replayer.Log == log })]
}

func (s *findings) sumUp() {
	const maxProblems = 5
	if s.completeness, s.summary = s.Completeness(), s.Summary(); s.search != nil {
		s.completeness = s.search.Completeness()
	}
	var peaks []float64
	for _, trial := range s.Trials {
		if run := s.runOf[trial]; run != nil && run.Guard != nil {
			peaks = append(peaks, run.peakN)
		}
		if trial.Status == eventlog.StatusError && len(s.problems) < maxProblems {
			words, _ := trial.Problem() // verifying tells of damage
			s.problems = append(s.problems, problem{trial, words})
		}
	}
	if len(peaks) > 0 {
		s.summary.Peak = new(stats.SpreadOf(peakName, peaks))
	}
	for _, ending := range slices.Backward(s.summary.Endings) {
		if s.goal != study.Success && (s.goal != eventlog.StatusOK || ending.Name == study.Success) {
			s.goal = ending.Name
		}
	}
	s.common, s.places = s.commonSettings(), firstOf(s.Places(), maxConditions)
	s.conditions = s.rankConditions()
}

// config is nil for a trial that could not start, or cannot be read.
func (s *findings) config(trial *study.Trial) *configs.Config {
	if run := s.runOf[trial]; run != nil && run.start != nil {
		return &run.start.Holding
	}
	return nil
}

func settingsOf(config *configs.Config) []configs.Change {
	return configs.Compare(configs.Config{}, *config)
}

func (s *findings) commonSettings() (common map[string]string) {
	for _, trial := range s.Trials {
		config := s.config(trial)
		if config == nil {
			continue
		}
		own := map[string]string{}
		for _, setting := range settingsOf(config) {
			own[setting.Key] = setting.B.String()
		}
		if common == nil {
			common = own
		}
		maps.DeleteFunc(common, func(key, value string) bool { return own[key] != value })
	}
	return common
}

// runs lists the trials' runs in the study's order.
func (s *findings) runs() (runs []*run) {
	for _, trial := range s.Trials {
		if run := s.runOf[trial]; run != nil {
			runs = append(runs, run)
		}
	}
	return runs
}

// terminated counts the recorded episodes that their environment ended, as it does when a walker falls.
func (s *findings) terminated() (count int) {
	for _, trial := range s.Trials {
		if value, _ := trial.Metric(record.TerminatedMetric); value > 0 && s.Study.Open {
			count++
		}
	}
	return count
}

// reached counts the trials that ended in a way.
func (s *findings) reached(ending string) int {
	for _, count := range s.summary.Endings {
		if count.Name == ending {
			return count.Trials
		}
	}
	return 0
}

// aim is the ending of a trial that went well: success or, without outcomes, no trip and no error.
func (s *findings) aim() string {
	if s.summary.HasOutcomes() || s.IsGrid() && len(s.summary.Outcomes) > 0 {
		return study.Success
	}
	return eventlog.StatusOK
}

// rate is that of the aim. A grid has none.
func (s *findings) rate() (ending string, rate stats.Rate) {
	if s.summary.HasOutcomes() {
		return study.Success, *s.summary.Success
	}
	return eventlog.StatusOK, s.RateOf(eventlog.StatusOK)
}
