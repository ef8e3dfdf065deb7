package export

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
)

// kind is the type of a column's cells: string, int64, float64 or bool. A missing cell is nil.
type kind int

const (
	text kind = iota
	integer
	float
	truth
)

type column struct {
	name string
	kind kind
	// of is set for a fact, which holds for a whole run.
	of func(*subject) any
}

// ofRun is a fact that a trial which could not start lacks.
func ofRun(name string, k kind, of func(*subject) any) column {
	return column{name, k, func(s *subject) any {
		if s.run == nil {
			return nil
		}
		return of(s)
	}}
}

// ofTrial is a number that a run outside a batch lacks.
func ofTrial(name string, of func(*subject) int) column {
	return column{name, integer, func(s *subject) any {
		if s.trial == nil {
			return nil
		}
		return int64(of(s))
	}}
}

var provenanceColumns = []column{
	ofRun("session_id", text, func(s *subject) any { return s.run.Session }),
	ofRun("source", text, func(*subject) any { return "sim" }),
	ofRun("metadata", text, func(s *subject) any { return cmp.Or(s.first.Start.Metadata, "{}") }),
	ofRun("config", text, (*subject).conditions),
	ofRun("model_sha256", text, func(s *subject) any { return s.first.Start.Model.String() }),
	ofRun("config_sha256", text, func(s *subject) any { return s.first.Start.ConfigHash.String() }),
	ofRun("program_sha256", text, func(s *subject) any { return orNil(programs.Hashes(s.programs)) }),
	ofRun("params_sha256", text, func(s *subject) any {
		if len(s.programs) == 0 {
			return nil
		}
		return content.Sum([]byte(programs.Params(s.programs))).String()
	}),
	ofRun("code_sha256", text, func(s *subject) any { return s.build.Code.String() }),
	ofRun("engine", text, func(s *subject) any {
		return "MuJoCo " + s.build.Engine.MuJoCoVersion + " " + s.build.Engine.Platform
	}),
	ofRun("last_event_sha256", text, func(s *subject) any { return s.run.LastHash.String() }),
	ofRun("start_note", text, func(s *subject) any { return orNil(s.start.Note()) }),
}

var resultColumns = []column{
	ofTrial("batch", func(s *subject) int { return int(s.study.Number) }),
	ofTrial("trial", func(s *subject) int { return s.trial.Index }),
	{"study_size", integer, func(s *subject) any {
		if s.trial == nil {
			return nil
		}
		return orNil(int64(s.study.Study.Size))
	}},
	{"status", text, func(s *subject) any { return s.result.Status }},
	{"outcome", text, func(s *subject) any { return orNil(s.result.Outcome) }},
}

var trialColumns = []column{
	{"success", truth, func(s *subject) any {
		isJudged := s.trial != nil && s.study.Study.Program && !s.study.Study.Open // a script need not give outcomes
		if s.result.Outcome == "" && !isJudged || s.trial != nil && !s.study.Counts(s.result) {
			return nil
		}
		return s.result.Succeeded()
	}},
	ofRun("steps", integer, func(s *subject) any { return s.run.StepsTaken() }),
	{"peak_force_N", float, func(s *subject) any { return s.peakN }},
}

// setupColumns are too long to repeat for each step, or are in config there.
var setupColumns = []column{
	ofRun("seed", integer, func(s *subject) any {
		if s.run.Tool == record.Episode.Name { // a script does its own seeding
			return nil
		}
		return s.start.Holding.Seed
	}),
	ofRun("params", text, func(s *subject) any {
		const mostBytes = 32_000 // a spreadsheet's cell holds little more
		return orNil(args.ClipTo(programs.Params(s.programs), mostBytes))
	}),
}

var remarkColumns = []column{
	{"error", text, func(s *subject) any { return s.problem }},
	{"annotations", text, func(s *subject) any {
		var lines []string
		for _, remark := range s.remarks {
			lines = append(lines, remark.String())
		}
		return orNil(strings.Join(lines, "; "))
	}},
}

func orNil[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// conditions is the config without the start positions that do not hold.
func (s *subject) conditions() any {
	if len(s.start.Lapsed) == 0 {
		return s.first.Start.Config
	}
	holding := s.start.Holding
	holding.Metadata = nil
	return string(holding.JSON())
}

func (t *table) factColumns() []column {
	provenance := provenanceColumns
	if len(t.parts) > 1 {
		record := column{"record", text, func(s *subject) any { return filepath.Base(s.part.Log.Path()) }}
		provenance = append(slices.Clip(provenance), record)
	}
	if !t.PerTrial {
		fixed := slices.Concat(provenance, resultColumns)
		return append(fixed, t.metricColumns(slices.Concat(t.columns(), fixed))...)
	}
	run := ofRun("run", integer, func(s *subject) any { return int64(s.run.Number) })
	before := slices.Concat([]column{run}, resultColumns, trialColumns)
	after := slices.Concat(t.conditionColumns(), setupColumns, t.finalColumns(), remarkColumns, provenance)
	return slices.Concat(before, t.metricColumns(slices.Concat(before, after)), after)
}

func (t *table) finalColumns() (columns []column) {
	for _, name := range t.signals {
		columns = append(columns, column{name, float, func(s *subject) any {
			if value, measured := s.final[name]; measured {
				return value
			}
			return nil
		}})
	}
	return columns
}

// conditionColumns gives each place that varies the narrowest kind that holds all its values.
func (t *table) conditionColumns() (columns []column) {
	seen := map[string]bool{}
	for _, batch := range t.studies {
		for _, place := range batch.Places() {
			if seen[place] {
				continue
			}
			seen[place] = true
			k := t.kindAt(place)
			columns = append(columns, column{place, k, func(s *subject) any {
				value := s.result.Condition(place)
				if value == nil || s.start != nil && s.start.HasLapsed(place) {
					return nil
				}
				return k.cellOf(value)
			}})
		}
	}
	return columns
}

func (t *table) kindAt(place string) (widest kind) {
	isFirst := true
	for _, e := range t.entries {
		value := cmp.Or(e.trial, &study.Trial{}).Condition(place)
		if value == nil {
			continue
		}
		switch own := kindOf(value); {
		case isFirst:
			widest, isFirst = own, false
		case min(widest, own) == integer && max(widest, own) == float:
			widest = float
		case widest != own:
			widest = text
		}
	}
	return widest
}

func kindOf(value jsontext.Value) kind {
	switch value.Kind() {
	case 't', 'f':
		return truth
	case '0':
		if _, err := strconv.ParseInt(string(value), 10, 64); err == nil {
			return integer
		}
		return float
	}
	return text
}

// cellOf takes a value that the kind can hold.
func (k kind) cellOf(value jsontext.Value) any {
	switch k {
	case integer:
		number, _ := strconv.ParseInt(string(value), 10, 64)
		return number
	case float:
		number, _ := strconv.ParseFloat(string(value), 64)
		return number
	case truth:
		return value.Kind() == 't'
	}
	var word string
	if value.Kind() == '"' && json.Unmarshal(value, &word) == nil {
		return word
	}
	return string(value)
}
