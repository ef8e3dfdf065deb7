package calls

import (
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/reply"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// WritePhases lists the marks that a program made itself.
func WritePhases(t *reply.Text, marks []content.Mark) {
	writeMarks(t, marks, content.PhaseMark, func(mark content.Mark) { t.Key("label").Quote(mark.Label) })
}

// WriteAcknowledgements lists those among the marks.
func WriteAcknowledgements(t *reply.Text, marks []content.Mark) {
	const reasonBytes = 200
	writeMarks(t, marks, content.AcknowledgeMark, func(mark content.Mark) {
		t.Key("reason").Quote(args.ClipTo(mark.Label, reasonBytes))
	})
}

// writeTrips lists those among the marks.
func writeTrips(t *reply.Text, marks []content.Mark) {
	writeMarks(t, marks, content.TripMark, func(mark content.Mark) {
		t.Key("body_name").Quote(mark.Label).Key("force_limit").Exact(mark.LimitN).Key("force_N").Exact(mark.ForceN)
	})
}

func writeMarks(t *reply.Text, marks []content.Mark, kind content.MarkKind, writeMembers func(content.Mark)) {
	t.Raw("[")
	for _, mark := range marks {
		if mark.Kind == kind {
			t.Raw("{").Key("step").Int(mark.Step)
			writeMembers(mark)
			t.End('}')
		}
	}
	t.End(']')
}
