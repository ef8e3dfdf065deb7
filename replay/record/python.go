package record

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/cpython"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// UnderRealPython yields the events of some runs whose programs ran under real Python.
func (r *Reader) UnderRealPython(runs []*eventlog.Run) iter.Seq2[*eventlog.Event, error] {
	return func(yield func(*eventlog.Event, error) bool) {
		for _, run := range runs {
			for e, err := range r.Log.Events(eventlog.EventQuery{Run: run.Number, Tool: Program.Name, Range: eventlog.Range{To: run.Last}}) {
				if (err != nil || !e.Python.IsZero()) && !yield(e, err) || err != nil {
					return
				}
			}
		}
	}
}

// ReportedPrograms says what a check that runs no real Python leaves open about some programs.
func ReportedPrograms(count int) string {
	return fmt.Sprintf("%s ran under real Python, so outcomes and metrics are as reported, not checked: "+
		"replay --python PATH runs the code again", wording.Count(count, "program"))
}

// ReportedResult is what an event says that its program concluded, as the program would give it, less what it printed.
func ReportedResult(e *eventlog.Event) *engine.Result {
	reported := &engine.Result{Outcome: e.Program.Outcome, Metrics: e.Program.Metrics, Guarded: e.Program.Guarded, Marks: e.Program.Marks}
	reported.Marks = reported.MarksFrom(-TapeStart(e))
	return reported
}

// checkPythonForm checks that an event names an interpreter and the code of its call if that ran under real Python, and only then.
func checkPythonForm(e *eventlog.Event, call engine.Command, ran bool) error {
	isReal := ran && programs.Real(call) != nil
	var code []content.Hash
	if isReal {
		code = programs.CodeOf(call)
	}
	if isReal == e.Python.IsZero() || isReal && (e.Tape == nil || len(code) == 0) || e.Start == nil && !slices.Equal(e.Code, code) {
		return Altered(e, "its tape, its code or its Python is not as its call asks")
	}
	return nil
}

// CheckCode checks the files of an event's program against its call, if that ran under real Python. The event's form must be sound.
func (r *Reader) CheckCode(e *eventlog.Event, call engine.Command) error {
	if e.Python.IsZero() {
		return nil
	}
	text, err := r.programs.Get(e.Code[0], func() (content.Hash, error) {
		listing, err := r.Log.Sources(e.Code[0])
		if err == nil {
			err = cmp.Or(cpython.CheckListing(listing), r.Log.CheckSources(e.Code[0]))
		}
		if err != nil {
			return content.Hash{}, err
		}
		return listing.Files[0].Hash, nil
	})
	if err != nil {
		return Altered(e, "its program's files cannot be read (%v)", err)
	}
	if shown := programs.Real(call).Source; shown != "" && content.Sum([]byte(shown)) != text {
		return Altered(e, "its arguments show another program than they name")
	}
	return nil
}
