package report

import (
	"context"
	"fmt"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/wording"
)

// compareModels finds how each study's model differs from the first one's. The replay tells of one that does not load.
func (r *Report) compareModels(ctx context.Context) {
	var first *replay.Cursor
	for _, s := range firstOf(r.studies, maxStudies) {
		if s.model() == r.studies[0].model() {
			continue
		}
		if first == nil {
			if first = r.studies[0].open(ctx); first == nil {
				return
			}
			defer first.Close()
		}
		if own := s.open(ctx); own != nil {
			s.modelChanges = configs.CompareModels(first.Sim.Model.Model, own.Sim.Model.Model)
			own.Close()
		}
	}
}

// open returns a cursor in the first trial, or nil.
func (s *findings) open(ctx context.Context) *replay.Cursor {
	runs := s.runs()
	if len(runs) == 0 {
		return nil
	}
	cursor, err := runs[0].record.replayer.Open(ctx, runs[0].Number)
	if err != nil {
		return nil
	}
	return cursor
}

func (s *findings) modelChangeLines() g.Node {
	const most = 12
	lines := g.Map(firstOf(s.modelChanges, most), func(change configs.Change) g.Node {
		before, after := args.Clip(change.A.String()), args.Clip(change.B.String())
		return h.Div(code(fmt.Sprintf("%s: %s → %s", args.Clip(change.Key), before, after)))
	})
	if more := len(s.modelChanges) - most; more > 0 {
		lines = append(lines, h.Div(soft, text("and "+wording.Count(more, "more parameter"))))
	}
	return lines
}
