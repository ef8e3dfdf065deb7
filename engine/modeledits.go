package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco/variant"
	"github.com/mujoco-mcp/mujoco-mcp/eventlog/content"
)

// What a recorded script has edited in its model is a part of the state, so checkpoints, forks and snapshots carry it.

// modelEdits has the edits by the name of their field.
type modelEdits = map[string]mujoco.FieldEdit

// appendEdits lists each field in order of name: the lengths of its name and its edit, the name's bytes, and the edit.
func appendEdits(values []float64, edits modelEdits) []float64 {
	if len(edits) == 0 {
		return values
	}
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		values = append(values, float64(len(name)), float64(len(edits[name])))
		for _, letter := range []byte(name) {
			values = append(values, float64(letter))
		}
		values = append(values, edits[name]...)
	}
	return values
}

// parseEdits reads what appendEdits wrote. The edits share its memory, and are not checked.
func parseEdits(values []float64) (edits modelEdits, isWhole bool) {
	for len(values) > 2 {
		letters, numbers, rest := values[0], values[1], values[2:]
		if !(letters >= 1 && numbers >= 1 && letters+numbers <= float64(len(rest))) {
			return nil, false
		}
		name := make([]byte, int(letters))
		for i := range name {
			name[i] = byte(rest[i])
		}
		if edits == nil {
			edits = modelEdits{}
		}
		rest = rest[len(name):]
		edits[string(name)], values = rest[:int(numbers)], rest[int(numbers):]
	}
	return edits, len(values) == 0
}

func saveEdits(s *Sim, values []float64) []float64 { return appendEdits(values, s.mj.Edits()) }

func restoreEdits(s *Sim, values []float64) bool {
	edits, isWhole := parseEdits(values)
	return isWhole && (len(edits)+len(s.mj.Edits()) == 0 || s.mj.SetEdits(edits) == nil)
}

// withEdits is a model as the present state has edited it. It lasts until it is asked for under other edits.
func (s *Sim) withEdits(model *Model) *Model {
	edits := saveEdits(s, nil)
	if len(edits) == 0 {
		return model
	}
	hash := content.Sum(appendReals(fmt.Append(nil, model.Hash), edits))
	if s.copied.Hash != hash {
		s.copied.Close()
		s.copied = Model{variant.NewOriginal(s.mj.CopyModel()), hash}
	}
	return new(s.copied)
}
