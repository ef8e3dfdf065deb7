package listing

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/programs"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study"
	"github.com/mujoco-mcp/mujoco-mcp/replay/study/search"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

func (l *lister) batches(r *replay.Replayer) error {
	const header = "BATCH\tSTARTED (UTC)\tSTATE\tNAME\tTRIALS\tSUCCESS\tPEAK N\tVERDICT\tMODEL\tPROGRAM\tPARAMS\tVARIED\tPARENT\tANNOTATIONS"
	numbers, err := study.Find(r.Log, l.query)
	if err != nil {
		return err
	}
	for _, batch := range numbers {
		e, err := search.Describe(l.ctx, r.Log, r, batch)
		if err != nil {
			return err
		}
		object := reply.New(0).Raw("{")
		for _, column := range study.EntryColumns {
			column.Write(e, object.Key(column.Name))
		}
		if err := l.row(jsontext.Value(object.End('}').Bytes()), header, batchCells(e)...); err != nil {
			return err
		}
	}
	return nil
}

func batchCells(e *study.Entry) []string {
	var started, success, peakN, model, parent string
	if !e.Started.IsZero() {
		started = e.Started.Format(time.DateTime)
	}
	if rate := e.Success; rate != nil {
		success = fmt.Sprintf("%.1f%% (%.1f to %.1f)", 100*rate.Rate, 100*rate.Low, 100*rate.High)
	}
	if e.BestGroup != nil {
		success += " at best, with " + args.Clip(e.BestGroup.String())
	}
	if e.Ties > 0 {
		success += " and " + wording.Count(e.Ties, "other")
	}
	if e.Summary.Peak != nil {
		peakN = fmt.Sprintf("%.3f", e.Summary.Peak.Max)
	}
	if e.Model != "" {
		model = filepath.Base(e.Model)
	}
	if e.Parent != 0 {
		parent = number(e.Parent)
	}
	return []string{
		number(e.Batch), started, e.State, e.Name, fmt.Sprintf("%d of %d", e.Summary.Present(), e.Size), success, peakN, e.Judgement(), model,
		programsCell(e.Programs), args.Clip(programs.Params(e.Programs)), args.Clip(strings.Join(e.Varied, " ")), parent,
		annotationsCell(e.Annotations),
	}
}

// programsCell has the start of each program_sha256.
func programsCell(called []programs.Invocation) string {
	const digits = 12
	hashes := strings.Fields(programs.Hashes(called))
	for i, hash := range hashes {
		hashes[i] = hash[:digits]
	}
	return args.Clip(strings.Join(hashes, " "))
}
