package errata

import (
	"bytes"
	"context"
	"regexp"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

var forceErrata = []erratum{
	{
		says: "a force on a body without mass acted at twice the body's offset from its parent",
		met: func(ctx context.Context, s *subject) (bool, error) {
			return s.usesStrayCenter(ctx, (*variant.Model).HasStrayCenter, s.pushes)
		},
	},
	{
		says: "body:NAME.com of a body without mass lay at twice the body's offset from its parent",
		met: func(ctx context.Context, s *subject) (bool, error) {
			return s.usesStrayCenter(ctx, (*variant.Model).HasStraySubtreeCenter, readsCenter)
		},
	},
}

// usesStrayCenter reports whether any call of the run that succeeded uses a body whose centre is stray.
func (s *subject) usesStrayCenter(
	ctx context.Context, isStray func(*variant.Model, int) bool, uses func(e *eventlog.Event, arguments []byte, body string) bool,
) (bool, error) {
	if s.rules.MasslessCenterIsOrigin {
		return false, nil
	}
	model, err := s.model(ctx)
	if err != nil {
		return false, err
	}
	var strays []string
	for body, name := range model.Bodies.Names {
		if isStray(model.Model.Model, body) {
			strays = append(strays, name)
		}
	}
	if len(strays) == 0 {
		return false, nil
	}
	for e, err := range s.Log.RunEvents(s.run, nil) {
		if err != nil {
			return false, err
		}
		arguments, err := s.Log.Arguments(e)
		if err != nil {
			return false, err
		}
		if !e.IsError && slices.ContainsFunc(strays, func(body string) bool { return uses(e, arguments, body) }) {
			return true, nil
		}
	}
	return false, nil
}

func readsCenter(_ *eventlog.Event, arguments []byte, body string) bool {
	return bytes.Contains(arguments, []byte("body:"+body+".com"))
}

// pushes reports whether a call puts a force on a body. A program counts if it has forces, and it or its params name the body.
func (s *subject) pushes(e *eventlog.Event, arguments []byte, body string) bool {
	if !bytes.Contains(arguments, []byte("forces")) && !bytes.Contains(arguments, []byte(`"push"`)) {
		return false
	}
	isForce := func(wrench []float64) bool { return len(wrench) >= 3 && [3]float64(wrench) != [3]float64{} }
	inMotion := func(forces engine.Forces, segments []engine.Segment) bool {
		return isForce(forces[body]) || slices.ContainsFunc(segments, func(s engine.Segment) bool { return isForce(s.Forces[body]) })
	}
	command, _ := record.Command(s.Log, e) // replay reports arguments that cannot be read
	switch c := command.(type) {
	case *engine.Step:
		return inMotion(c.Forces, c.Segments)
	case *engine.StepGuarded:
		return inMotion(c.Forces, c.Segments)
	case *engine.Playback:
		return slices.ContainsFunc(c.Spans, func(span engine.PlaybackSpan) bool {
			return span.Push != nil && span.Push.Body == body && isForce(span.Push.Wrench[:])
		})
	case *engine.Script:
		quoted := regexp.MustCompile(`["']` + regexp.QuoteMeta(body) + `\\?["']`)
		return quoted.Match(arguments) || quoted.Match(s.config.Params)
	}
	return false
}
