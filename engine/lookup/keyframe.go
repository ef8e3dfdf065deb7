package lookup

import (
	"fmt"
	"strconv"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"

	"github.com/go-json-experiment/json"
)

// Keyframe chooses one of the model's keyframes.
type Keyframe struct {
	args.OneOf
	Name  string
	Index *int
}

// Find gives the keyframe's id, or -1 if k is nil. A name that no keyframe has may be an index, as "2".
func (k *Keyframe) Find(model *mujoco.Layout) (int, error) {
	if k == nil {
		return -1, nil
	}
	names, index := model.Keyframes.Names, k.Index
	if index == nil {
		id, err := ID(&model.Keyframes, k.Name)
		number, notNumber := strconv.Atoi(k.Name)
		if err == nil || notNumber != nil {
			return id, err
		}
		index = &number
	}
	if *index < 0 || *index >= len(names) {
		return 0, fmt.Errorf("keyframe %d does not exist; the model has %d, counted from 0: %s",
			*index, len(names), args.List(names))
	}
	return *index, nil
}

// MarshalJSON writes the name or the index, whichever was given.
func (k Keyframe) MarshalJSON() ([]byte, error) {
	if k.Index != nil {
		return json.Marshal(*k.Index)
	}
	return json.Marshal(k.Name)
}

// Equal reports whether two keyframes are given by the same name or index. other may be nil.
func (k *Keyframe) Equal(other *Keyframe) bool {
	if other == nil || (k.Index == nil) != (other.Index == nil) {
		return false
	}
	return k.Name == other.Name && (k.Index == nil || *k.Index == *other.Index)
}
