package study

import (
	"fmt"
	"time"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/stats"
)

// These keep a listing short.
const (
	maxCellBytes   = 200
	maxVariedShown = 8
	cellDecimals   = 3
)

// EntryColumn is one column of a listing, with what writes its JSON.
type EntryColumn struct {
	Name  string
	Write func(*Entry, *reply.Text)
}

// EntryColumns lists them in order.
var EntryColumns = []EntryColumn{
	{"batch", func(e *Entry, t *reply.Text) { writeRun(t, e.Batch) }},
	{"state", func(e *Entry, t *reply.Text) { t.Quote(e.State) }},
	{"name", func(e *Entry, t *reply.Text) { writeShort(t, e.Name) }},
	{"started", (*Entry).writeStarted},
	{"model", func(e *Entry, t *reply.Text) { writeShort(t, e.Model) }},
	{"program_sha256", func(e *Entry, t *reply.Text) { writeShort(t, programs.Hashes(e.Programs)) }},
	{"params", (*Entry).writeParams},
	{"varied", (*Entry).writeVaried},
	{"parent", func(e *Entry, t *reply.Text) { writeRun(t, e.Parent) }},
	{"trials", func(e *Entry, t *reply.Text) { t.Int(int64(e.Summary.Present())) }},
	{"size", func(e *Entry, t *reply.Text) { t.Int(int64(e.Size)) }},
	{"success", (*Entry).writeSuccess},
	{stats.Peak, (*Entry).writePeak},
	{"verdict", func(e *Entry, t *reply.Text) { t.Optional(e.Judgement()) }},
	{"annotations", func(e *Entry, t *reply.Text) { WriteAnnotations(t, e.Annotations) }},
}

func writeShort(t *reply.Text, text string) { t.Optional(args.ClipTo(text, maxCellBytes)) }

func (e *Entry) writeStarted(t *reply.Text) {
	if e.Started.IsZero() {
		t.Raw("null")
	} else {
		t.Quote(e.Started.Format(time.RFC3339))
	}
}

// writeParams gives long ones as a string with their start.
func (e *Entry) writeParams(t *reply.Text) {
	if params := programs.Params(e.Programs); params != "" && len(params) <= maxCellBytes {
		t.Raw(params)
	} else {
		writeShort(t, params)
	}
}

func (e *Entry) writeVaried(t *reply.Text) {
	t.Raw("[")
	for _, place := range e.Varied[:min(len(e.Varied), maxVariedShown)] {
		writeShort(t, place)
	}
	if more := len(e.Varied) - maxVariedShown; more > 0 {
		t.Quote(fmt.Sprintf("and %d more", more))
	}
	t.End(']')
}

func (e *Entry) writeSuccess(t *reply.Text) {
	if e.Success == nil {
		t.Raw("null")
		return
	}
	t.With(cellDecimals, func() {
		t.Raw("{").Key("rate").Rounded(e.Success.Rate).Key("low").Rounded(e.Success.Low).Key("high").Rounded(e.Success.High)
	})
	if e.BestGroup != nil {
		writeShort(t.Key("best_group"), e.BestGroup.String())
	}
	if e.Ties > 0 {
		t.Key("groups_as_good").Int(int64(e.Ties))
	}
	t.End('}')
}

// writePeak gives the highest of any trial.
func (e *Entry) writePeak(t *reply.Text) {
	if e.Summary.Peak == nil {
		t.Raw("null")
	} else {
		t.Exact(reply.Round(e.Summary.Peak.Max, cellDecimals))
	}
}
