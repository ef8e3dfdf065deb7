// Package conditions says which of the start positions in a run's config truly hold for it.
package conditions

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mujoco-mcp/mujoco-mcp/engine"
	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/configs"
	"github.com/mujoco-mcp/mujoco-mcp/engine/lookup"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog"
	"github.com/mujoco-mcp/mujoco-mcp/replay"
	"github.com/mujoco-mcp/mujoco-mcp/replay/internal/memo"
	"github.com/mujoco-mcp/mujoco-mcp/replay/record"
)

// Start is what can truly be said of a run's conditions.
type Start struct {
	// Unchecked says why the log does not account for the start state, or is empty.
	Unchecked string
	// Holding is the config without the start positions that are Lapsed.
	Holding configs.Config
	Lapsed  []Lapse
}

// Lapse is a start position that the config states, and that does not hold for the run or cannot be shown to.
type Lapse struct {
	// Key is as in configs.Compare.
	Key    string         `json:"key"`
	Value  jsontext.Value `json:"-"`
	Reason string         `json:"reason"`
}

// Note says in one line what is unchecked and what has lapsed. It is empty if nothing is.
func (s *Start) Note() string {
	const mostLapses = 3
	var clauses []string
	if s.Unchecked != "" {
		clauses = append(clauses, "the start state is unchecked: "+s.Unchecked)
	}
	for _, lapse := range s.Lapsed[:min(len(s.Lapsed), mostLapses)] {
		clauses = append(clauses, fmt.Sprintf("%s is no condition: %s", args.Clip(lapse.Key), lapse.Reason))
	}
	if more := len(s.Lapsed) - mostLapses; more > 0 {
		clauses = append(clauses, fmt.Sprintf("nor are %d more", more))
	}
	return strings.Join(clauses, "; ")
}

// Reader reads the conditions of one log's runs. It is safe for concurrent use.
type Reader struct {
	*replay.Replayer
	// pasts has those of the runs that others go on from.
	pasts memo.Map[uint64, *past]
}

// NewReader uses r only to read the log and to compile models.
func NewReader(r *replay.Replayer) *Reader { return &Reader{Replayer: r} }

// StartOf reads a run and those that it goes on from. It takes no step, and needs the model only if the config's set places a body.
func (r *Reader) StartOf(ctx context.Context, run uint64) (*Start, error) {
	first, err := r.Log.Event(run)
	if err != nil {
		return nil, err
	}
	if first.Start == nil {
		return nil, fmt.Errorf("run %d is %w", run, eventlog.ErrNotFound)
	}
	start := &Start{}
	if start.Holding, err = record.RunConfig(first.Start); err != nil {
		return nil, err
	}
	if record.KindOf(first).TakesOverState {
		if start.Unchecked, err = r.UncheckedStart(run); err != nil {
			return nil, err
		}
	}
	if len(start.Holding.Placements()) == 0 && !start.Holding.SetsPoses() {
		return start, nil
	}
	past, err := r.readPast(first)
	if err != nil {
		return nil, err
	}
	placements, err := r.placements(ctx, first, start.Holding, past.keyframe)
	for _, placement := range placements {
		if reason := past.whyLapsed(placement, start); reason != "" {
			start.Lapsed = append(start.Lapsed, Lapse{placement.Key, placement.Value, reason})
			start.Holding = start.Holding.Without(placement)
		}
	}
	return start, err
}

func (r *Reader) placements(
	ctx context.Context, first *eventlog.Event, config configs.Config, keyframe *lookup.Keyframe,
) ([]configs.Placement, error) {
	if !config.SetsPoses() {
		return config.Placements(), nil
	}
	model, err := r.Model(ctx, first)
	if err != nil {
		return nil, err
	}
	defer model.Release()
	rules, _ := engine.RulesOf(first.Start.Rules) // Claims has read them
	return append(config.Placements(), config.PlacementsOfSet(model.Under(rules).Model, keyframe)...), nil
}

// past is how a run's state came to be, from the last fresh start that the log has.
type past struct {
	// keyframe is the one that the reset at that start asked for, or nil. dropsShifts says that it had no offsets or noise.
	keyframe    *lookup.Keyframe
	dropsShifts bool
	// moves has the first event to place each part anew, in order.
	moves []move
}

type move struct {
	part string
	seq  uint64
	step int64
}

func (p *past) whyLapsed(placement configs.Placement, start *Start) string {
	switch {
	case start.Unchecked != "":
		return "nothing shows that it still held at the start"
	case placement.Overruled:
		return "a keyframe or the config's mocap places it"
	case placement.IsKeyframe() && p.keyframe != nil && !p.keyframe.Equal(start.Holding.Keyframe):
		return "the reset went to another keyframe"
	case placement.IsShift() && p.dropsShifts:
		return "under format 1's rules, a reset to a keyframe drops it"
	}
	for _, m := range p.moves {
		if placement.Places(m.part) {
			return fmt.Sprintf("event %d moved it, at step %d of its run", m.seq, m.step)
		}
	}
	return ""
}

func (r *Reader) readPast(first *eventlog.Event) (*past, error) {
	p, err := r.pastBefore(first)
	if err != nil {
		return nil, err
	}
	for e, err := range r.Log.Events(eventlog.EventQuery{Run: first.Seq, Range: eventlog.Range{From: first.Seq + 1}}) {
		var parts []string
		if err == nil {
			parts, err = r.movedBy(e)
		}
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			if !slices.ContainsFunc(p.moves, func(m move) bool { return m.part == part }) {
				p.moves = append(p.moves, move{part, e.Seq, e.Step})
			}
		}
	}
	return p, nil
}

func (r *Reader) pastBefore(first *eventlog.Event) (*past, error) {
	if record.KindOf(first) == record.Reset {
		command, err := record.Command(r.Log, first)
		if err != nil {
			return nil, err
		}
		rules, err := record.RulesOf(first)
		keyframe := command.(*engine.Reset).Keyframe
		return &past{keyframe: keyframe, dropsShifts: keyframe != nil && !rules.KeyframeKeepsShifts}, err
	}
	origin, _, err := r.OriginOf(first)
	if origin == nil {
		return &past{}, err
	}
	whole, err := r.pasts.Get(origin.Run, func() (*past, error) {
		parent, err := r.Log.Event(origin.Run)
		if err != nil {
			return nil, err
		}
		return r.readPast(parent)
	})
	if err != nil {
		return nil, err
	}
	p := *whole
	p.moves = slices.DeleteFunc(slices.Clone(p.moves), func(m move) bool { return m.seq > origin.Seq })
	return &p, nil
}

// movedBy names the parts that an event placed, as engine.Moved does.
func (r *Reader) movedBy(e *eventlog.Event) ([]string, error) {
	switch {
	case e.IsError:
		return nil, nil
	case e.Program != nil:
		return e.Program.Moved, nil
	case record.KindOf(e) != record.SetState:
		// Any other call can place only a mocap body, so most need no decoding. An escape could spell any name.
		text, err := r.Log.Arguments(e)
		if !bytes.Contains(text, []byte("mocap")) && !bytes.Contains(text, []byte(`\u`)) {
			return nil, err
		}
	}
	command, err := record.Command(r.Log, e)
	return engine.Moved(nil, command), err
}

// HasLapsed reports whether a place in the config, such as "mocap.socket.pos[0]", is part of a Lapse.
func (s *Start) HasLapsed(place string) bool {
	return slices.ContainsFunc(s.Lapsed, func(lapse Lapse) bool {
		rest, within := strings.CutPrefix(place, lapse.Key)
		return within && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}
