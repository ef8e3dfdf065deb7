// Package lookup turns the names in a call into a model's ids, and explains those that it lacks.
// It also has the small values that commands and configs both give by name: inputs, poses and keyframes.
package lookup

import (
	"fmt"
	"slices"

	"github.com/mujoco-mcp/mujoco-mcp/engine/args"
	"github.com/mujoco-mcp/mujoco-mcp/engine/mujoco"
)

// ID looks a name up, and explains a miss.
func ID[T any](table *mujoco.Table[T], name string) (int, error) {
	id, found := table.ID(name)
	if !found {
		return 0, fmt.Errorf("unknown %s %q%s", table.Kind, args.Clip(name), args.Suggest(name, table.Names))
	}
	return id, nil
}

// ByID gives the values by their objects' ids, in place of their names.
func ByID[T, V any](table *mujoco.Table[T], named map[string]V) (map[int]V, error) {
	resolved := make(map[int]V, len(named))
	return resolved, InOrder(named, func(name string, value V) error {
		id, err := ID(table, name)
		if err == nil {
			resolved[id] = value
		}
		return err
	})
}

// InOrder visits a map by sorted key, so that equal calls get equal errors.
func InOrder[V any](items map[string]V, visit func(name string, item V) error) error {
	if len(items) <= 1 {
		for name, item := range items {
			return visit(name, item)
		}
		return nil
	}
	// A program names its actuators at every step, so a few names are sorted without an allocation.
	names := make([]string, 0, 16)
	for name := range items {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		if err := visit(name, items[name]); err != nil {
			return err
		}
	}
	return nil
}

// Orders is a set of the orders in which a model lists its objects. A whole vector, such as ctrl or qpos,
// means what its writer meant only in a model that has the same order.
type Orders uint8

// The orders that vectors follow.
const (
	ActuatorOrder Orders = 1 << iota
	JointOrder
)
