package engine

import (
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// statePart is a part of the state beyond MuJoCo's own, ctrl, the step count and the latch.
// It is a list of numbers, and is saved, hashed, compared, put in snapshots and restored by this
// declaration alone. While it is empty it leaves no trace, so adding one changes no recorded hash.
type statePart struct {
	name string
	// endsWithRun marks what does not affect the physics and ends with the run. No hash or snapshot has it.
	endsWithRun bool
	save        func(s *Sim, values []float64) []float64
	// restore is called after MuJoCo's state is set. It reports whether the values fit the model.
	restore func(s *Sim, values []float64) bool
}

const editsPart, statePartCount = 2, 3

var stateParts = [statePartCount]statePart{
	{name: "weld anchors", save: saveAnchors, restore: restoreAnchors},
	{name: "watched bodies", endsWithRun: true, save: saveWatched, restore: restoreWatched},
	editsPart: {name: "model edits", save: saveEdits, restore: restoreEdits},
}

// saveAnchors lists each weld that was switched on: its id, then its anchor.
func saveAnchors(s *Sim, values []float64) []float64 {
	for weld := range s.Model.Equalities.Items {
		if anchor, replaced := s.mj.Anchor(weld); replaced {
			values = append(append(values, float64(weld)), anchor...)
		}
	}
	return values
}

func restoreAnchors(s *Sim, values []float64) bool {
	const width = 1 + mujoco.AnchorWidth
	for entry := range slices.Chunk(values, width) {
		weld, known := idIn(&s.Model.Equalities, entry[0])
		if len(entry) != width || !known || s.Model.Equalities.Items[weld].Type != "weld" {
			return false
		}
		s.mj.SetAnchor(weld, [mujoco.AnchorWidth]float64(entry[1:]))
	}
	return true
}

func saveWatched(s *Sim, values []float64) []float64 {
	for _, body := range s.watched {
		values = append(values, float64(body))
	}
	return values
}

func restoreWatched(s *Sim, values []float64) bool {
	s.watched = s.watched[:0]
	for _, value := range values {
		body, known := idIn(&s.Model.Bodies, value)
		if !known {
			return false
		}
		s.watched = append(s.watched, body)
	}
	return true
}

func idIn[T any](table *mujoco.Table[T], value float64) (id int, known bool) {
	return int(value), value >= 0 && value < float64(len(table.Items))
}

// packedPart is a part's stored form: little-endian doubles.
type packedPart struct {
	Name   string `msgpack:"name"`
	Values []byte `msgpack:"values"`
}

// packParts lists the parts that are not empty, or only those that the hash covers.
func (s *State) packParts(onlyHashed bool) (packed []packedPart) {
	for i, part := range stateParts {
		if len(s.parts[i]) > 0 && (!onlyHashed || !part.endsWithRun) {
			packed = append(packed, packedPart{part.name, appendReals(nil, s.parts[i])})
		}
	}
	return packed
}

func (s *State) unpackParts(packed []packedPart) error {
	for _, part := range packed {
		i := slices.IndexFunc(stateParts[:], func(known statePart) bool { return known.name == part.Name })
		if i < 0 {
			return fmt.Errorf("its state has a part %q, %w", args.Clip(part.Name), ErrNewer)
		}
		s.parts[i] = parseReals(part.Values)
	}
	return nil
}

// forNewRun empties the parts that end with a run.
func (s *State) forNewRun() *State {
	for i, part := range stateParts {
		if part.endsWithRun {
			s.parts[i] = nil
		}
	}
	return s
}
